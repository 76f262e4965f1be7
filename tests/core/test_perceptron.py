import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from selfsr_cli.core.refine.perceptron import BATCH, Perceptron

WIDTHS = [48, 32, 32, 16]


def random_network(random):
    network = Perceptron(WIDTHS, random)
    network.layers[-1][:] = random.normal(0, 0.2, network.layers[-1].shape)
    return network


def activations(layers, inputs):
    values = [inputs.astype(float)]
    for layer in layers[:-1]:
        values.append(np.maximum(values[-1] @ layer, 0))
    return [*values, values[-1] @ layers[-1]]


@given(st.integers(1, 3 * BATCH))
def test_it_maps_any_number_of_rows_as_numpy_does(rows):
    random = np.random.default_rng(rows)
    network, inputs = random_network(random), random.standard_normal((rows, 48), np.float32)
    np.testing.assert_allclose(network(inputs), activations(network.layers, inputs)[-1], atol=1e-5)


def test_before_fitting_it_gives_zero():
    random = np.random.default_rng(0)
    assert not Perceptron(WIDTHS, random)(random.standard_normal((5, 48), np.float32)).any()


def test_a_first_step_moves_every_weight_against_its_gradient():
    random = np.random.default_rng(0)
    network = random_network(random)
    inputs, targets = (random.standard_normal((BATCH, width), np.float32) for width in (48, 16))
    before = [layer.astype(float) for layer in network.layers]
    values = activations(before, inputs)
    network.fit(inputs, targets, np.arange(BATCH)[None], np.float32([0.01]))
    error = values[-1] - targets
    for depth in reversed(range(3)):
        gradient = values[depth].T @ error
        clear = np.abs(gradient) > 1e-3
        step = (network.layers[depth] - before[depth])[clear]
        np.testing.assert_allclose(step, -0.01 * np.sign(gradient[clear]), atol=1e-3)
        error = error @ before[depth].T * (values[depth] > 0)


def test_it_learns_what_no_linear_map_can():
    random = np.random.default_rng(0)
    inputs = random.standard_normal((6000, 48), np.float32)
    targets = np.tile(np.abs(inputs[:, :4]) - np.abs(inputs[:, 4:8]), 4)
    network = Perceptron(WIDTHS, random)
    network.fit(inputs, targets, random.integers(5000, size=(3000, BATCH)), np.linspace(0.01, 0, 3000, dtype="f4"))
    assert np.mean(np.square(network(inputs) - targets)[5000:]) < 0.02 * targets.var()
