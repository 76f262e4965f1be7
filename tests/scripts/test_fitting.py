"""The estimator's fit, in miniature and on scikit-image's samples."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import yaml
from estimate.scenes import bicubic, noisy, photo, sampled
from fitting import network
from fitting.damage import Damage
from fitting.examples import Example, examples
from fitting.originals import Original
from fitting.trials import STEPS, tried
from PIL import Image

from selfsr_cli.core.estimate import model
from selfsr_cli.core.estimate.features import features_of
from selfsr_cli.core.frame import Frame
from selfsr_cli.core.workers import Workers

SCRIPTS = Path(__file__).parents[2] / "scripts"
RECIPE = yaml.safe_load((SCRIPTS / "fitting/recipe.yaml").read_text())
SMALL_FIT = """
import sys, numpy, yaml, skimage.data
from PIL import Image
from fitting import stages
from fitting.originals import Original

recipe = yaml.safe_load(open("fitting/recipe.yaml"))
scene = recipe["scenes"]["picture"] | {"scale": 2, "side": 64}
scene["kinds"] = {
    name: {"weight": 1, "damage": damage}
    for name, damage in dict(sharp={"resample": "sampled"}, soft={"blur": 0.7}, noisy={"noise": 12}).items()
}
recipe["scenes"] = {"picture": scene}
recipe["trials"]["count"], recipe["examples"]["scenes"], recipe["surrogate"]["steps"] = 60, 60, 300
recipe["network"] |= {"members": 1, "steps": 300, "patches": 16}
photos = [Original(name, Image.fromarray(getattr(skimage.data, name)())) for name in ("coffee", "chelsea")]
among = dict.fromkeys(scene["sources"], photos)
trials, rows = stages.trials(recipe, among), stages.described(recipe, among)
numpy.savez(sys.argv[1], **stages.model(recipe, rows, *stages.losses(recipe, trials, rows)))
"""


def test_a_small_fit_gives_a_model_that_tells_its_kinds_apart_on_another_photo(tmp_path, monkeypatch):
    subprocess.run([sys.executable, "-c", SMALL_FIT, tmp_path / "model.npz"], cwd=SCRIPTS, check=True)
    monkeypatch.setattr(model, "_model", model._model.__wrapped__)
    monkeypatch.setattr(model, "FILE", tmp_path / "model.npz")
    truth = photo("astronaut")
    sharp, soft, grainy = (
        model.choose(features_of(Frame(each), 2, None))
        for each in (sampled(truth), sampled(truth, blur=0.8), noisy(bicubic(truth), 12))
    )
    assert soft.softness > sharp.softness + 2
    assert grainy.noise > 6 > max(sharp.noise, soft.noise)


def test_the_recipe_gives_the_same_readable_examples_for_a_seed():
    picture = [Original("photo", Image.fromarray(photo("astronaut")))]
    among = dict.fromkeys(["photos", "graphics", "drawings", "textures", "sprites"], picture)
    for name, scene in RECIPE["scenes"].items():
        first, again = (examples({"scenes": {name: scene}}, among, 30, np.random.default_rng(1)) for _ in range(2))
        assert [each.file for each in first] == [each.file for each in again]
        for each in first if scene["kinds"] else ():
            assert np.array_equal(np.multiply(each.frame().size, each.scale), each.truth.shape[:2])


@pytest.mark.parametrize(("damage", "softness"), [(Damage(resample="box"), 1), (Damage(), 3), (Damage(blur=0.5), 6)])
def test_a_trial_scores_the_true_kernel_best(damage, softness):
    random, truth = np.random.default_rng(0), photo("astronaut")[48:192, 144:288]
    with Workers(1) as workers:
        trial = tried(Example("", 2, damage.file(truth, 2, random), truth, damage), RECIPE["trials"], workers, random)
    unmasked = trial.scores[: trial.slopes.size].reshape(trial.slopes.shape)[
        :, RECIPE["trials"]["sharpenings"].index(0)
    ]
    assert unmasked.argmin() / STEPS == pytest.approx(softness, abs=0.5)
    assert unmasked.min() < -1


def test_the_loss_of_an_answer_is_interpolated_between_the_tried_ones():
    rows, columns = np.mgrid[:7, :5]
    table = network.Table(None, None, None, (3 * rows + 10 * columns)[None], np.array([[0, 100, 300]]), None)
    loss = network.looked_up(table, np.array([0]), np.array([[1.25, 2.5, 1.5, 0]]))
    assert loss == pytest.approx(3 * 1.25 * STEPS + 10 * 2.5 + 200)
