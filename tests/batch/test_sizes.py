import pytest
from batch.folders import draw, pixels
from hypothesis import given
from hypothesis import strategies as st

from selfsr_cli.batch.sizes import Sizing

SIDES = st.integers(1, 5000)


@pytest.mark.parametrize(
    ("flags", "size"),
    [
        ("-s 1.5", (15, 23)),
        ("-s 1.15", (12, 17)),  # 11.5 rounds up, though 10 * 1.15 is below it in floating point
        ("--width 45", (30, 45)),
        ("--height 25", (25, 38)),
        ("--fit 300x20", (20, 30)),
        ("--width 30 --height 100", (20, 30)),
    ],
)
def test_sizes(upscale, flags, size):
    draw("a.png", size=(10, 15))
    upscale("a.png", "-o", "b.png", *flags.split())
    assert pixels("b.png").shape[:2] == size


@given(SIDES, SIDES, st.floats(1, 16), st.floats(1, 40))
def test_a_fit_touches_the_box_and_keeps_the_aspect(height, width, across, down):
    box = int(height * down), int(width * across)
    result = Sizing(width=box[1], height=box[0]).of((height, width))
    assert result[0] <= box[0] and result[1] <= box[1] and (result[0] == box[0] or result[1] == box[1])
    assert abs(result[0] * width - result[1] * height) <= max(height, width) / 2


def test_an_image_that_is_large_enough_arrives_as_it_is(upscale):
    draw("a.png")
    upscale("a.png", "-o", "b.png", "--width", 8, "-m", "linear-mapping")
    assert (pixels("b.png") == pixels("a.png")).all()


@pytest.mark.parametrize(("flags", "word"), [("--width 257", "16.06"), ("--max-megapixels 0.0001", "--max-megapixels")])
def test_past_a_limit_the_file_fails(invoke, flags, word):
    draw("a.png")
    assert word in invoke("a.png", *flags.split(), status=1).stderr
