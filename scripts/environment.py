"""Make or reuse the checkout's .venv. Needs nothing but Python, and stays readable by versions that are too old."""

import hashlib
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
CONSTRAINTS = "constraints.txt"
OLDEST_PYTHON = (3, 11)


def run(*arguments):
    """Run the environment's Python in the checkout, and stop with its status if it fails."""
    status = subprocess.call([str(PYTHON), *map(str, arguments)], cwd=ROOT)
    if status:
        sys.exit(status)


def prepare(extras=""):
    """Install the checkout, editable, with `extras` such as "[dev]", and the tested versions, unless that is done."""
    if not _works("-c", "import pip"):
        _create()
    recipe = b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", CONSTRAINTS))
    wanted = hashlib.sha256(recipe + os.fsencode(ROOT)).hexdigest()
    stamp = VENV / f"selfsr{extras}.installed"
    if not stamp.exists() or stamp.read_text() != wanted:
        print(f"Installing selfsr{extras} into {VENV}", file=sys.stderr, flush=True)
        run("-m", "pip", "install", "--quiet", "--disable-pip-version-check", "-c", CONSTRAINTS, "-e", f".{extras}")
        stamp.write_text(wanted)


def _works(*arguments):
    return PYTHON.exists() and not subprocess.run([str(PYTHON), *arguments], capture_output=True).returncode


def _create():
    if sys.version_info < OLDEST_PYTHON:
        sys.exit("selfsr needs Python {}.{} or newer, and this is {}.{}.".format(*OLDEST_PYTHON, *sys.version_info))
    if subprocess.call([sys.executable, "-m", "venv", str(VENV)]):
        sys.exit(f"Could not make {VENV}. On Debian and Ubuntu, install python3-venv first.")
    for stamp in VENV.glob("selfsr*.installed"):
        stamp.unlink()
