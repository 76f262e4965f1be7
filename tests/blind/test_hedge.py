import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from selfsr_cli.core.blind.degradation import Degradation
from selfsr_cli.core.blind.hedge import hedged
from selfsr_cli.core.evidence import Evidence
from selfsr_cli.core.grid import grid_of, scaled
from selfsr_cli.core.resample import resample

X = np.arange(40, dtype=np.float32)
EDGE, RAMP, WEAVE = (np.tile(row, (24, 1)) for row in (50 + 100 * (X >= 20).astype("f4"), 50 + X, 100 + 50 * (X % 2)))


def lanczos(low, scale=2):
    return resample(low, grid_of(low), scaled(grid_of(low), scale), "lanczos")


def hedge(result, low, scale=2, **degradation):
    return hedged(result, Evidence(low, scale, Degradation(**degradation)), scaled(grid_of(low), scale))


def kept(low, change, column, **degradation):
    """The share of a `change` to Lanczos's result that is left of it at a column."""
    changed, unchanged = (hedge(lanczos(low) + each, low, trust=0.3, **degradation) for each in (change, 0))
    return (changed - unchanged)[24, column] / change


@given(size=st.tuples(st.integers(1, 30), st.integers(1, 30)), scale=st.floats(1.01, 5))
def test_trust_runs_from_lanczos_to_the_whole_result(size, scale):
    rng = np.random.default_rng(0)
    low = rng.uniform(0, 255, size).astype(np.float32)
    plain = lanczos(low, scale)
    result = rng.uniform(0, 255, plain.shape).astype(np.float32)
    np.testing.assert_allclose(hedge(result, low, scale, trust=0), plain, atol=1e-3)
    np.testing.assert_allclose(hedge(result, low, scale, trust=1), result, atol=1e-3)


def test_an_edge_keeps_the_change_and_a_smooth_ramp_or_a_weave_does_not():
    assert 0.8 < kept(EDGE, 1, 40) <= 1
    assert abs(kept(RAMP, 1, 40)) < 0.05
    assert abs(kept(WEAVE, 1, 40)) < 0.05


def test_less_is_kept_of_a_halo_than_of_a_sharper_edge():
    assert kept(EDGE, 200, 40) < 0.9 * kept(EDGE, 10, 40)
    assert kept(EDGE + RAMP, 200, 40, resample="area") < 0.8 * kept(EDGE + RAMP, 200, 40)


@pytest.mark.parametrize(
    ("resample", "blur", "is_aliased"),
    [("point", 0.4, True), ("area", 0, True), ("point", 1, False), ("bicubic", 0, False)],
)
def test_the_finest_detail_is_faded_without_trust_only_where_the_kernel_lets_aliases_through(
    resample, blur, is_aliased
):
    contrast = hedge(lanczos(WEAVE), WEAVE, resample=resample, blur=blur, trust=0)[:, 20:60].std()
    assert contrast / lanczos(WEAVE)[:, 20:60].std() == pytest.approx(0.86 if is_aliased else 1, abs=0.01)


def test_a_flat_fill_gets_no_rim_but_a_thin_line_may_deepen():
    low = EDGE.copy()
    low[:, 30] = 100
    sharpened = lanczos(low) + 2 * (lanczos(low) - lanczos(cv2.blur(low, (3, 3))))
    result = hedge(sharpened, low, resample="area", trust=0.5)
    assert (result[:, 36:44].min(), result[:, 36:44].max()) == (50, 150)
    assert result[:, 56:66].min() < 90
