import subprocess
import sys
from pathlib import Path

from PIL import Image

SCRIPTS = Path(__file__).parents[2] / "scripts"


def run(name, *arguments):
    return subprocess.check_output([sys.executable, SCRIPTS / name, *arguments], text=True)


def rows(markdown):
    return [
        [cell.strip() for cell in line.strip("|").split("|")] for line in markdown.splitlines() if line.startswith("|")
    ]


def test_the_papers_tables_are_reproduced_for_the_images_at_hand(tmp_path):
    run("draw_sample.py", tmp_path / "sample.png")
    with Image.open(tmp_path / "sample.png") as sample:
        sample.crop((190, 0, 280, 90)).save(tmp_path / "Hat.bmp")
    table = {row[0]: row[1:] for row in rows(run("reproduce_papers.py", tmp_path, "--table", "bevilacqua-x3"))}
    assert table["PSNR in dB"][:2] == ["hat", "mean"]
    assert table["paper-linear-mapping, published"][0] == "30.11"
    for preset in ("paper-linear-mapping", "paper-single-pyramid", "paper-neighbour-embedding"):
        assert float(table[f"{preset}, measured"][0]) > float(table["bicubic, measured"][0]) + 1


def test_the_benchmark_measures_every_way_of_calling():
    _, _, *table = rows(run("benchmark.py", "commands", "--input", "icon", "-c", "fast", "--repeats", "1"))
    assert [row[1] for row in table] == ["upscale", "python-files", "python-arrays", "degrade", "evaluate", "compare"]
    assert all(float(row[-2]) > 20 for row in table)  # megabytes: NumPy alone takes that
