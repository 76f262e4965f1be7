"""The presets that ship with selfsr. Light enough for help and shell completion."""

from pathlib import Path

FOLDER = Path(__file__).parent.parent / "configs"
DEFAULT = "balanced"  # also the root: it states every setting, and the others extend it


def presets() -> dict[str, Path]:
    """Each preset's file by name, those for everyday use before the papers'."""
    paths = sorted(FOLDER.glob("*.yaml"), key=lambda path: (path.stem.startswith("paper-"), path.stem))
    return {path.stem: path for path in paths}


def summary(preset: Path) -> str:
    """The comment on a preset's first line."""
    return preset.read_text(encoding="utf-8").partition("\n")[0].lstrip("# ")
