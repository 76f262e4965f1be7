import json

import numpy as np
import pytest
from PIL import Image
from skimage import color, metrics

NOISY = ("-c", "fast", "--set", "degradation.noise=4", "--set", "degradation.blur=0.7")


def lines(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_it_scores_what_it_saves_as_the_field_does_and_beats_interpolation(selfsr, originals, tmp_path):
    cup, man, mean = lines(selfsr("evaluate", "originals", "-s", 3, "-c", "fast", "-o", "saved", "--json"))
    truth, result = (
        color.rgb2ycbcr(np.asarray(Image.open(folder / "cup.png")))[3:93, 3:117, 0]
        for folder in (originals, tmp_path / "saved")
    )
    assert cup["scores"]["selfsr"]["psnr"] == pytest.approx(
        metrics.peak_signal_noise_ratio(truth, result, data_range=255)
    )
    assert mean["mean_of"] == 2
    psnr = {name: scores["psnr"] for name, scores in mean["scores"].items()}
    assert psnr["selfsr"] == pytest.approx((cup["scores"]["selfsr"]["psnr"] + man["scores"]["selfsr"]["psnr"]) / 2)
    assert psnr["selfsr"] > psnr["lanczos"] > psnr["bicubic"]


def test_degrade_then_upscale_then_results_gives_the_same_scores_as_one_command(selfsr, originals):
    selfsr("degrade", "originals", "-o", "low", *NOISY)
    selfsr("upscale", "low", "-o", "high", "-c", "fast")
    apart = lines(selfsr("evaluate", "originals", "--results", "high", "--json", *NOISY))[-1]["scores"]
    together = lines(selfsr("evaluate", "originals", "--blind", "--json", *NOISY))[-1]["scores"]
    assert apart["results"] == together["selfsr"] | {"seconds": None}


def test_the_upscaler_is_told_the_degradation_unless_blind(selfsr, originals):
    told, blind = (
        lines(selfsr("evaluate", "originals/cup.png", "--json", *NOISY, *flag))[0] for flag in ([], ["--blind"])
    )
    assert (told["degradation"]["noise"], told["degradation"]["blur"]) == (4, 0.7)
    assert blind["degradation"] != told["degradation"]


def test_bad_and_blank_originals_do_not_spoil_the_table(selfsr, originals):
    (originals / "junk.png").write_text("no image")
    Image.new("L", (4, 4)).save(originals / "tiny.png")
    Image.new("L", (30, 30), 99).save(originals / "blank.png")
    done = selfsr("evaluate", "originals", "-c", "fast", status=1)
    assert "junk.png: is not a PNG" in done.stderr
    assert "tiny.png: has nothing left inside a border of 2" in done.stderr
    heading, _, blank, _, _, mean = done.stdout.splitlines()
    assert heading.split() == ["bicubic", "lanczos", "selfsr"]
    assert "inf" in blank
    assert mean.startswith("mean of 2")
    assert "inf" not in mean


def test_a_missing_or_wrong_sized_result_is_named(selfsr, originals, tmp_path):
    (tmp_path / "other").mkdir()
    Image.new("RGB", (60, 48)).save(tmp_path / "other/cup_x2.bmp")
    errors = selfsr("evaluate", "originals", "--results", "other", status=1).stderr
    assert "cup_x2.bmp has 60x48 pixels, not 120x96" in errors
    assert "man.jpg: has no result in other" in errors


def test_saving_never_replaces_an_original(selfsr, originals):
    before = (originals / "cup.png").read_bytes()
    assert "input itself" in selfsr("evaluate", "originals/cup.png", "-c", "fast", "-o", "originals", status=1).stderr
    assert (originals / "cup.png").read_bytes() == before


def test_each_pair_of_settings_and_method_gets_the_scores_that_it_gets_alone(selfsr, originals):
    several = "-c", "fast", "-c", "balanced", "-m", "lrmr", "-m", "nearest"
    together = lines(selfsr("evaluate", "originals/cup.png", "--json", *several))[0]["scores"]
    alone = lines(selfsr("evaluate", "originals/cup.png", "--json", "-c", "fast", "-m", "lrmr"))[0]["scores"]
    assert len(together) == 2 + 4
    assert together["selfsr fast, lrmr"]["psnr"] == alone["selfsr"]["psnr"] > together["selfsr fast, nearest"]["psnr"]
    assert "selfsr balanced, nearest" in selfsr("evaluate", "originals/cup.png", *several).stdout


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("-c fast -c paper-lrmr", "degrade the originals differently"),
        ("-c fast -c best -o saved", "one result for each"),
        ("--results originals --sharpen 2", "upscales nothing"),
    ],
)
def test_options_that_would_be_ignored_are_refused(selfsr, originals, flags, cause):
    assert cause in selfsr("evaluate", "originals", *flags.split(), status=2).stderr


def test_compression_is_applied_and_trust_holds_even_when_blind(selfsr, originals):
    def scores(*flags):
        found = lines(selfsr("evaluate", "originals/cup.png", "--json", "-c", "fast", *flags))[0]["scores"]
        return {name: each["psnr"] for name, each in found.items()}

    clean, coded = scores("--blind", "--set", "degradation.trust=0"), scores("--set", "degradation.compression=30")
    assert clean["selfsr"] == pytest.approx(clean["lanczos"], abs=0.02)
    assert coded["lanczos"] + 0.3 < coded["selfsr"] and coded["lanczos"] < clean["lanczos"] - 1
