import pytest
from skimage import data

import selfsr_cli


@pytest.mark.parametrize("unit", [1e-30, 1e-6, 4e9, 3e38])
def test_float_colour_comes_out_the_same_in_any_unit(unit):
    photo = data.chelsea()[100:140, 150:200] / 255 - 0.5
    result = selfsr_cli.upscale(photo * unit, 2, "fast") / unit
    # Rounding may change a neighbour here and there; unmixed channels are off by 0.1 or more.
    assert abs(result - selfsr_cli.upscale(photo, 2, "fast")).mean() < 1e-3
