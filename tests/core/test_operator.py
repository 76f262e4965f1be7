import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy import ndimage

from selfsr_cli.core.degradation.degrade import degrade
from selfsr_cli.core.degradation.kernels import Kernel, banded
from selfsr_cli.core.degradation.model import Degradation
from selfsr_cli.core.degradation.operator import ForwardOperator
from selfsr_cli.core.degradation.sharpening import masked, unmasked
from selfsr_cli.core.frame import Frame
from selfsr_cli.core.grid import grid_of, resized, scaled

KINDS = ["bicubic", "lanczos", "area", "point"]
SIDES = st.integers(1, 40)


def noise(shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape).astype(np.float32)


@given(SIDES, SIDES, st.floats(1, 5), st.sampled_from(KINDS), st.sampled_from([0, 0.4, 2.5]), st.sampled_from([0, 0.3]))
def test_spread_is_the_adjoint_of_reduce(height, width, scale, kind, blur, aliasing):
    low = noise((height, width))
    fine = scaled(grid_of(low), scale)
    high = noise((fine[0].count, fine[1].count), 1)
    operator = ForwardOperator(fine, grid_of(low), Kernel(kind, blur, aliasing))

    forward = np.vdot(operator.forward(high), low.astype(float))
    adjoint = np.vdot(high.astype(float), operator.adjoint(low)) * low.size / high.size

    # Float32 rounding stays below 1e-6 of this size; a wrong border rule is above 1e-3.
    assert abs(forward - adjoint) <= 1e-5 * np.linalg.norm(high) * np.linalg.norm(low)


@pytest.mark.parametrize("size", [(30, 40), (20, 27), (47, 61)])
@pytest.mark.parametrize(("kind", "theirs"), [("bicubic", Image.BICUBIC), ("lanczos", Image.LANCZOS)])
def test_reduce_agrees_with_pillow_away_from_the_edges(kind, theirs, size):
    high = noise((60, 80))
    ours = ForwardOperator(grid_of(high), resized(grid_of(high), size), Kernel(kind)).forward(high)
    expected = np.array(Image.fromarray(high).resize(size[::-1], theirs))
    np.testing.assert_allclose(ours[4:-4, 4:-4], expected[4:-4, 4:-4], atol=1e-5)


def test_area_is_the_mean_of_blocks_and_blur_is_gaussian():
    high = noise((30, 45))
    grids = grid_of(high), scaled(grid_of(high), 1 / 3)
    area, blurred = (
        ForwardOperator(*grids, Kernel("area")).forward(high),
        ForwardOperator(*grids, Kernel("point", 1.5)).forward(high),
    )
    np.testing.assert_allclose(area, high.reshape(10, 3, 15, 3).mean((1, 3)), atol=1e-6)
    np.testing.assert_allclose(blurred, ndimage.gaussian_filter(high, 1.5)[1::3, 1::3], atol=1e-5)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("scale", [2, 2.5, 3])
def test_the_inverse_reduces_to_its_input(kind, scale):
    low = ndimage.gaussian_filter(noise((40, 40)), 0.7)
    operator = ForwardOperator(scaled(grid_of(low), scale), grid_of(low), Kernel(kind, 0.6))
    # The penalty leaves about 1%, and more under chroma's smoother prior. One plain back-projection leaves over 10%.
    for high, most in [(operator.inverse(low), 0.025), (operator.inverse(low, width=0.6), 0.04)]:
        assert np.linalg.norm(operator.forward(high) - low) < most * np.linalg.norm(low)


def test_noise_is_seeded_and_has_the_stated_sigma_in_each_channel():
    frame, degradation = Frame(np.full((200, 200, 3), 40000, np.uint16)), Degradation(noise=6)
    first, again, other = (degrade(frame, (100, 100), degradation, seed=seed) for seed in (0, 0, 1))
    assert np.array_equal(first, again) and not np.array_equal(first, other)
    np.testing.assert_allclose(first.std((0, 1)) / 257, 6, rtol=0.03)


def test_wrapped_degrading_commutes_with_a_cyclic_shift():
    pixels = noise((24, 24, 1))
    plain, rolled = (degrade(Frame(p), (12, 12), Degradation(blur=1), "wrap") for p in (pixels, np.roll(pixels, 6, 1)))
    np.testing.assert_allclose(np.roll(plain, 3, 1), rolled, atol=1e-4)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("scale", [1.01, 1.05, 1.1, 1.25, 1.4, 1.5, 1.75, 2, 3])
def test_repeated_inversion_converges_at_any_scale_even_with_momentum(kind, scale):
    low = ndimage.gaussian_filter(noise((100, 100)), 0.7)
    operator = ForwardOperator.of(Degradation(resample=kind), scale, scaled(grid_of(low), scale), grid_of(low), scale)
    previous = high = operator.inverse(low)
    for _ in range(20):
        ahead = high + 0.5 * (high - previous)
        previous, high = high, ahead + operator.inverse(low - operator.forward(ahead))
    assert np.linalg.norm(operator.forward(high) - low) < 0.025 * np.linalg.norm(low)


@pytest.mark.parametrize("kind", ["bicubic", "lanczos", "area"])
def test_aliasing_mixes_point_sampling_into_a_kernel(kind):
    high = noise((30, 45))
    grids = grid_of(high), scaled(grid_of(high), 1 / 2.5)
    own, point, mixed = (
        banded(*(each[1] for each in grids), by).dense(45)
        for by in (Kernel(kind), Kernel("point"), Kernel(kind, 0, 0.3))
    )
    np.testing.assert_allclose(mixed, 0.7 * own + 0.3 * point, atol=1e-6)


@given(st.floats(1.1, 5), st.sampled_from(KINDS), st.floats(0, 12), st.sampled_from([0.003, 0.1]))
def test_the_inverse_keeps_a_level_and_amplifies_no_more_than_a_wiener_filter(scale, kind, blur, penalty):
    low = noise((48, 48))
    operator = ForwardOperator(scaled(grid_of(low), scale), grid_of(low), Kernel(kind, blur), penalty)
    np.testing.assert_allclose(operator.inverse(np.full_like(low, 100)), 100, rtol=1e-3)
    # k / (k^2 + penalty) peaks at 1 / (2 sqrt(penalty)). A penalty on each axis alone would allow the square of that.
    assert operator.inverse(low).std() < (1 + penalty) / (2 * penalty**0.5)


@given(st.floats(-0.5, 2))
def test_an_unsharp_mask_is_undone(amount):
    plane = ndimage.gaussian_filter(noise((40, 40)), 1)
    assert np.linalg.norm(unmasked(masked(plane, amount), amount) - plane) < 0.03 * np.linalg.norm(plane)
