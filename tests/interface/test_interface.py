import subprocess
import sys

import numpy as np
import pytest
import threadpoolctl
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from skimage import data

import selfsr_cli
from selfsr_cli import ImageError, SettingsError
from selfsr_cli.host import visit

PHOTO = data.coffee()[200:248, 300:360]


@pytest.fixture
def source(tmp_path):
    Image.fromarray(PHOTO).save(tmp_path / "in.png")
    return tmp_path / "in.png"


def test_arrays_files_and_the_command_give_the_same_pixels(selfsr, source, tmp_path):
    config = {"extends": "fast", "edges": "wrap"}
    selfsr("upscale", source, "-s", 3, "-c", "fast", "--set", "edges=wrap")
    assert selfsr_cli.upscale_file(source, tmp_path / "out.png", 3, config).status == "done"
    assert selfsr_cli.upscale_file(source, tmp_path / "in_x3.png", 3, config).status == "skipped"
    result = selfsr_cli.upscale(PHOTO, 3, config=config, jobs=1)
    for name in ("in_x3.png", "out.png"):
        assert np.array_equal(result, Image.open(tmp_path / name))


@given(
    st.tuples(st.integers(1, 9), st.integers(1, 9)),
    st.sampled_from([(), (1,), (2,), (3,), (4,)]),
    st.sampled_from(["uint8", "uint16", ">u2", "float16", "float32", "float64"]),
    st.sampled_from([1.5, 2, 3]),
)
def test_a_flat_array_keeps_its_value_type_and_channels(size, channels, dtype, scale):
    flat = np.broadcast_to(np.array(0.5 if "float" in dtype else 200, dtype), size + channels)  # read-only, no strides
    result = selfsr_cli.upscale(flat, scale, "fast")
    assert result.shape == (int(size[0] * scale + 0.5), int(size[1] * scale + 0.5), *channels)
    assert result.dtype == dtype
    assert np.allclose(result, flat.flat[0], atol=1e-3)


def test_the_array_is_left_alone_and_its_memory_order_does_not_matter():
    array = np.ascontiguousarray(PHOTO / 255, np.float32)
    result = selfsr_cli.upscale(array, config="fast")
    assert np.array_equal(array, np.float32(PHOTO / 255))
    assert np.array_equal(result, selfsr_cli.upscale(np.asfortranarray(array), config="fast"))


@pytest.mark.parametrize(
    ("array", "word"),
    [
        ("in.png", "upscale_file"),
        (np.ma.zeros((4, 4)), "MaskedArray"),
        (np.zeros((3, 8, 8), np.uint8), "channels last"),
        (np.zeros((0, 8), np.uint8), r"\(0, 8\)"),
        (np.zeros(8, np.uint8), r"\(8,\)"),
        (np.zeros((4, 4), np.int64), "int64"),
        (np.zeros((4, 4), bool), "bool"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_array_is_refused_with_the_cause(array, word):
    with pytest.raises(ImageError, match=word):
        selfsr_cli.upscale(array)


@pytest.mark.parametrize(
    ("options", "word"),
    [
        ({"scale": 1}, "scale is 1"),
        ({"scale": 2, "width": 100}, "combined"),
        ({"width": 0}, "width is 0"),
        ({"jobs": 1.5}, "jobs is 1.5"),
        ({"quality": 101}, "quality is 101"),
        ({"dpi": "high"}, "dpi is 'high'"),
        ({"config": 3}, "config is 3"),
        ({"config": {"pyramid": {"step": True}}}, "pyramid.step is true"),
        ({"method": "magic"}, "lrmr"),
        ({"method": 3}, "method is 3"),
        ({"print": 15}, "paper"),
        ({"short_side": 9, "print": "6x4in"}, "combined"),
        ({"target": "out.txt"}, "suffix"),
    ],
    ids=str,
)
def test_a_bad_argument_is_refused_before_anything_is_written(source, options, word):
    options = dict(options)
    with pytest.raises(SettingsError, match=word):
        selfsr_cli.upscale_file(source, source.with_name(options.pop("target", "out.png")), **options)
    assert list(source.parent.iterdir()) == [source]


@pytest.mark.parametrize("path", [None, 3, "", "a\0.png"])
def test_what_is_no_path_is_refused(source, path):
    for arguments in ((path, "out.png"), (source, path)):
        with pytest.raises(SettingsError, match="must be a path"):
            selfsr_cli.upscale_file(*arguments)


def test_a_file_of_the_users_is_replaced_only_on_request_and_the_source_never(source, tmp_path):
    target = tmp_path / "mine.jpg"
    target.write_text("mine")
    with pytest.raises(ImageError, match="not made by selfsr"):
        selfsr_cli.upscale_file(source, target)
    with pytest.raises(ImageError, match="input itself"):
        selfsr_cli.upscale_file(source, source, overwrite=True)
    assert target.read_text() == "mine"
    selfsr_cli.upscale_file(source, target, config="fast", width=90, overwrite=True)
    with Image.open(target) as result:
        assert (result.format, result.size) == ("JPEG", (90, 72))


def test_a_missing_source_is_named(tmp_path):
    with pytest.raises(ImageError, match=r"gone\.png: cannot be read"):
        selfsr_cli.upscale_file(tmp_path / "gone.png", tmp_path / "out.png")


def test_one_call_leaves_no_setting_behind_for_the_next():
    before = selfsr_cli.upscale(PHOTO, 2, "fast")
    assert not np.array_equal(before, selfsr_cli.upscale(PHOTO, 2, {"extends": "fast", "method": "nearest"}))
    assert np.array_equal(before, selfsr_cli.upscale(PHOTO, 2, "fast"))


def test_overlapping_calls_hold_blas_to_one_thread_and_then_restore_it():
    def fewest_threads():
        return min(pool["num_threads"] for pool in threadpoolctl.threadpool_info() if pool["user_api"] == "blas")

    selfsr_cli.upscale(PHOTO, 2, "fast")  # loads every library that brings a BLAS
    with threadpoolctl.threadpool_limits(2):
        with visit():
            selfsr_cli.upscale(PHOTO, 2, "fast")
            assert fewest_threads() == 1
        selfsr_cli.upscale(PHOTO, 2, "fast")
        assert fewest_threads() == 2


def test_the_hosts_settings_of_image_libraries_are_left_as_they_were(tmp_path):
    program = """
import pillow_heif, pyvips, selfsr_cli
from PIL import AvifImagePlugin, Image
def state():
    threads = AvifImagePlugin.DEFAULT_MAX_THREADS, pillow_heif.options.DECODE_THREADS, pyvips.concurrency_get()
    return threads, pyvips.cache_get_max(), Image.MAX_IMAGE_PIXELS, pillow_heif.options.THUMBNAILS
pyvips.concurrency_set(3)
first, second = (Image.new("RGB", (16, 16), colour) for colour in ("red", "blue"))
first.save("a.png"), first.save("a.avif", save_all=True, append_images=[second])
pillow_heif.from_pillow(first).save("a.heic")
before = state()
for suffix in ("png", "avif", "heic"):
    selfsr_cli.upscale_file(f"a.{suffix}", f"{suffix}.gif", method="nearest")
    assert state() == before, (before, state())
"""
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
