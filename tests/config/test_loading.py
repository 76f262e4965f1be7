import json
import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from selfsr_cli.config import keys
from selfsr_cli.config.loading import load_settings
from selfsr_cli.config.presets import presets, summary
from selfsr_cli.config.printing import as_yaml
from selfsr_cli.errors import SettingsError

SETTINGS = [key for key in keys.fields() if not keys.is_section(key)]
SAMPLE = "# café\nextends: fast\nmethod: lrmr\npyramid:\n  step: 1.5\nlrmr:\n  sparsity: 0.001\n"


@pytest.fixture
def saved(tmp_path):
    def save(content, name="mine.yaml"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


def test_flags_beat_set_which_beats_the_file_which_beats_its_preset(saved):
    path = saved("extends: fast\nmethod: nearest\nedges: wrap\npyramid:\n  step: 1.5\n")
    settings = load_settings(
        path, ["pyramid.step=1.7", "pyramid.step=1.75", "method=linear-mapping"], method="lrmr"
    ).settings
    assert (settings.method, settings.pyramid.step, settings.edges) == ("lrmr", 1.75, "wrap")
    assert settings.pyramid.levels == load_settings("fast").settings.pyramid.levels


def test_a_file_extends_another_beside_it(saved):
    saved("extends: fast\nedges: wrap\nmethod: nearest\n", "team/base.yaml")
    chosen = load_settings(saved("extends: base.yaml\nmethod: lrmr\n", "team/mine.yaml"))
    assert chosen == load_settings({"extends": "fast", "edges": "wrap", "method": "lrmr"})


@pytest.mark.parametrize(
    "content",
    [
        SAMPLE.encode("utf-8-sig"),
        SAMPLE.encode("utf-16"),
        SAMPLE.replace("\n", "\r\n"),
        SAMPLE.replace("0.001", "1e-3"),
        SAMPLE.replace("method: lrmr", "method: LRMR").replace("fast", "Fast"),
        SAMPLE.replace("1.5", '"1.50"'),
        SAMPLE.replace("pyramid:\n  step", "pyramid.step"),
        f"---\n{SAMPLE}degradation:\n  # blur: 1\n...\n",
        '{"extends": "fast", "method": "lrmr", "pyramid": {"step": 1.5}, "lrmr": {"sparsity": 1e-3}}',
    ],
    ids=["bom", "utf-16", "crlf", "exponent", "capitals", "quotes", "dotted", "empty section", "json"],
)
def test_a_file_means_the_same_however_it_was_saved(saved, content):
    chosen = load_settings(saved(content))
    assert chosen == load_settings("fast", ["pyramid.step=1.5", "lrmr.sparsity=0.001"], method="lrmr")
    assert chosen.settings.lrmr.sparsity == 0.001


@pytest.mark.parametrize("content", ["", "# nothing yet\n", "---\n", "\ufeff"])
def test_an_empty_file_is_the_default_preset(saved, content):
    assert load_settings(saved(content)) == load_settings()


def test_a_leading_zero_is_not_octal():
    assert load_settings(overrides=["pyramid.levels=010"]).settings.pyramid.levels == 10


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("pyramid:\n  stpe: 1.25\n", ["line 2", "pyramid.stpe", "Did you mean pyramid.step"]),
        ("step: 1.25\n", ["line 1", "Did you mean pyramid.step"]),
        ("edges: wrap\nedges: mirror\n", ["line 2", "edges is given twice"]),
        ("pyramid:\n  step: 1.2\npyramid:\n  levels: 3\n", ["line 3", "pyramid is given twice"]),
        ("pyramid:\n  step: 1.2\npyramid.step: 1.3\n", ["line 3", "pyramid.step is given twice"]),
        ("\npyramid:\n  step: 1\n", ["line 3", "pyramid.step is 1,", "a number from"]),
        ("pyramid:\n  step: 1,25\n", ["pyramid.step is 1,25"]),
        ("pyramid:\n  levels: 2.5\n", ["a whole number"]),
        ("pyramid:\n  levels: yes\n", ["pyramid.levels is yes"]),
        ("pyramid: 3\n", ["pyramid is a section", "step"]),
        ("degradation:\n  noise: nan\n", ["degradation.noise is nan", "or auto"]),
        ("edges:\n", ["edges is empty", "mirror or wrap"]),
        ("edges: [wrap]\n", ["edges is a list"]),
        ("edges: &loop\n  again: *loop\n", ["edges is a nested group"]),
        ("edges: tile\nmethod: magic\n", ["edges is tile", "method is magic"]),
        ("extends: quick\n", ["line 1", "'quick'", "balanced"]),
        ("extends: mine.yaml\n", ["extending itself"]),
        ("pyramid:\n\tstep: 1.2\n", ["line 2", r"'\t'"]),
        ("edges=wrap\n", ["key: value"]),
        ("# café\n".encode("latin-1") + b"edges: wrap\n", ["Save it as UTF-8"]),
        ("[" * 5000, ["nested too deeply"]),
    ],
    ids=lambda value: repr(value[:30]) if not isinstance(value, list) else "",
)
def test_an_error_names_the_file_the_key_and_what_is_allowed(saved, content, words):
    with pytest.raises(SettingsError) as refusal:
        load_settings(saved(content))
    for word in ["mine.yaml", *words]:
        assert word in str(refusal.value)


@pytest.mark.parametrize("assignment", ["edges", "edges=", "=wrap", "extends=fast", "edges=[", "pyramid.step=inf"])
def test_a_bad_assignment_is_refused(assignment):
    with pytest.raises(SettingsError, match="--set"):
        load_settings(overrides=[assignment])


@given(st.sampled_from(SETTINGS), st.text() | st.floats().map(str) | st.integers().map(str))
def test_any_text_is_taken_or_refused_with_its_key(key, text):
    try:
        assert key in json.loads(load_settings(overrides=[f"{key}={text}"]).asked)
    except SettingsError as refusal:
        assert key in str(refusal)


def test_only_what_was_asked_for_is_recorded():
    chosen = load_settings("fast", ["degradation.noise=3"])
    assert json.loads(chosen.asked) == {"extends": "fast", "degradation.noise": 3}
    assert chosen.asked == load_settings({"degradation": {"noise": 3.0}, "extends": "fast"}).asked
    assert pickle.loads(pickle.dumps(chosen)) == chosen


@pytest.mark.parametrize("name", presets())
def test_every_preset_has_a_summary_and_survives_being_shown_and_loaded(saved, name):
    settings = load_settings(name).settings
    assert presets()[name].read_text(encoding="utf-8").startswith("# " + summary(presets()[name]))
    assert load_settings(saved(as_yaml(settings))).settings == settings


@pytest.mark.parametrize("key", SETTINGS)
def test_every_setting_is_described(key):
    assert keys.fields()[key].meaning
    assert keys.allowed(key)
