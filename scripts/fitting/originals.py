"""Fetch and open the pictures that originals.yaml lists."""

import re
import subprocess
import zlib
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import yaml
from PIL import Image

MANIFEST = Path(__file__).with_name("originals.yaml")
_LONGEST = 1600  # pixels that are kept of a side
_WEBP = re.compile(rb"RIFF(....)WEBP", re.DOTALL)


class Original(NamedTuple):
    name: str
    image: Image.Image


def files_of(entry: dict[str, Any], cache: Path) -> list[Path]:
    """The package is downloaded and unpacked once. It is not installed."""
    folder = cache / entry["package"]
    if not folder.exists():
        cache.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=cache) as work:
            subprocess.run(["apt-get", "download", f"{entry['package']}={entry['version']}"], cwd=work, check=True)
            subprocess.run(["dpkg-deb", "-x", next(Path(work).glob("*.deb")), "files"], cwd=work, check=True)
            Path(work, "files").rename(folder)
    found = {path for pattern in entry["files"] for path in (folder / "usr/share").glob(pattern)}
    return sorted(path for path in found if not path.is_symlink())


def fonts(cache: Path) -> list[Path]:
    return [path for entry in yaml.safe_load(MANIFEST.read_text())["fonts"] for path in files_of(entry, cache)]


def originals(group: str, cache: Path) -> Iterator[Original]:
    """Sprites keep their alpha. The others are laid over white."""
    for entry in yaml.safe_load(MANIFEST.read_text())[group]:
        for path in files_of(entry, cache):
            for number, data in enumerate(_pictures_in(path)):
                image = Image.open(BytesIO(data))
                if min(image.size) < entry.get("least", 480) or (path.suffix == ".rcc" and image.mode != "RGB"):
                    continue
                image = image.convert("RGBA")
                if group != "sprites":
                    image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB")
                    factor = max(entry["reduce"], max(image.size) / _LONGEST)
                    image = image.resize([round(side / factor) for side in image.size], Image.Resampling.LANCZOS)
                if np.ptp(image):
                    yield Original(f"{path.relative_to(cache)}#{number}", image)


def is_held_out(original: Original, one_in: int) -> bool:
    """By its name, without the `_2` of another shot of the same scene."""
    return zlib.crc32(re.sub(r"_\d\.", ".", original.name).encode()) % one_in == 0


def _pictures_in(path: Path) -> list[bytes]:
    data = path.read_bytes()
    if path.suffix != ".rcc":
        return [data]
    return [data[found.start() :][: 8 + int.from_bytes(found[1], "little")] for found in _WEBP.finditer(data)]
