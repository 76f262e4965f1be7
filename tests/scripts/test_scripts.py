import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
import settings_page
from PIL import Image
from skimage import color, data

SCRIPTS = Path(__file__).parents[2] / "scripts"


def run(name, *arguments):
    return subprocess.check_output([sys.executable, SCRIPTS / name, *arguments], text=True)


def rows(markdown):
    return [
        [cell.strip() for cell in line.strip("|").split("|")] for line in markdown.splitlines() if line.startswith("|")
    ]


def test_the_papers_script_follows_their_protocol(tmp_path):
    """The papers' own images may not be shipped, so another photo goes by the name of one."""
    Image.fromarray(photo := data.astronaut()[60:180, 160:280]).save(tmp_path / "Hat.bmp")
    table = {row[0]: row[1] for row in rows(run("reproduce_papers.py", tmp_path, "--table", "wang-1"))}
    luma = Image.fromarray(np.uint8(color.rgb2ycbcr(photo)[..., 0] + 0.5))
    bicubic = luma.resize((40, 40), Image.Resampling.BICUBIC).resize((120, 120), Image.Resampling.BICUBIC)
    # Pillow has the same cubic, but another rule at the border.
    assert float(table["bicubic, measured"]) == pytest.approx(cv2.PSNR(np.array(luma), np.array(bicubic)), abs=0.1)
    assert float(table["paper-lrmr, measured"]) > float(table["bicubic, measured"]) + 0.5


def test_the_page_of_settings_is_current():
    assert settings_page.PAGE.read_text() == settings_page.page(), "run scripts/settings_page.py"


def test_the_benchmark_measures_every_way_of_calling():
    _, _, *table = rows(run("benchmarks/speed.py", "commands", "--input", "icon", "-c", "fast", "--repeats", "1"))
    assert [row[1] for row in table] == ["upscale", "python-files", "python-arrays", "degrade", "evaluate", "compare"]
    assert all(float(row[-2]) > 20 for row in table)  # megabytes: NumPy alone takes that
