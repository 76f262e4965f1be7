"""Scientific TIFFs keep their values, bands and calibration, as GDAL and tifffile read them."""

from io import BytesIO

import numpy as np
import pytest
import rasterio
import tifffile
from images.pictures import convert, doubled, lost, read, smooth
from rasterio.control import GroundControlPoint
from rasterio.rpc import RPC
from skimage import data

import selfsr_cli
from selfsr_cli.images.reading import open_picture

NORTH_UP, TURNED = rasterio.Affine(10, 0, 5e5, 0, -20, 4e6), rasterio.Affine(10, 2, 5e5, 3, -20, 4e6)
pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")


@pytest.fixture
def upscaled(tmp_path, monkeypatch):
    """a.tif in the working folder gives b.tif."""
    monkeypatch.chdir(tmp_path)
    return lambda scale=2, **options: selfsr_cli.upscale_file("a.tif", "b.tif", scale, overwrite=True, **options).output


def terrain(dtype="f4"):
    y, x = np.mgrid[:48, :64]
    return (500 + 80 * np.sin(x / 9) * np.cos(y / 7) + 2 * x).astype(dtype)


def halved(large):
    return large.reshape(len(large) // 2, 2, -1, 2, *large.shape[2:]).mean((1, 3), dtype=float)


def geotiff(bands, tags=(), mask=None, **profile):
    count, height, width = bands.shape
    with rasterio.open("a.tif", "w", "GTiff", width, height, count, dtype=bands.dtype, **profile) as file:
        file.update_tags(**dict(tags))
        file.write(bands)
        if mask is not None:
            file.write_mask(mask)


@pytest.mark.parametrize("transform", [NORTH_UP, TURNED])
@pytest.mark.parametrize("raster_type", ["Area", "Point"])
@pytest.mark.parametrize("scale", [2, 2.3])
def test_a_map_covers_the_same_ground(upscaled, transform, raster_type, scale):
    geotiff(terrain()[None], {"AREA_OR_POINT": raster_type}, crs="EPSG:32632", transform=transform)
    with rasterio.open(upscaled(scale, method="nearest")) as result:
        assert (result.crs, result.tags()["AREA_OR_POINT"]) == ("EPSG:32632", raster_type)
        for x, y in ((0, 0), (1, 0), (1, 1)):
            corner = result.transform @ (x * result.width, y * result.height)
            assert corner == pytest.approx(transform @ (x * 64, y * 48), abs=1e-6)


@pytest.mark.parametrize("raster_type", ["Area", "Point"])
def test_control_points_and_a_sensor_model_follow_the_pixels(upscaled, raster_type):
    points = [GroundControlPoint(row, column, column, -row) for row, column in ((0, 0), (10, 30), (40, 5))]
    model = RPC(0, 1, 0, 1, [1] * 20, [1] * 20, 23.5, 24, 0, 1, [1] * 20, [1] * 20, 31.5, 32)
    geotiff(terrain()[None], {"AREA_OR_POINT": raster_type}, crs="EPSG:4326", gcps=points, rpcs=model)
    with rasterio.open("a.tif") as source, rasterio.open(upscaled(method="nearest")) as result:
        assert [(each.row, each.col) for each in result.gcps[0]] == [
            (2 * each.row, 2 * each.col) for each in source.gcps[0]
        ]
        assert (result.rpcs.line_off, result.rpcs.samp_off, result.rpcs.samp_scale) == (47.5, 63.5, 64)


@pytest.mark.parametrize("interleave", ["pixel", "band"])
@pytest.mark.parametrize("dtype", ["u1", "u2", "i2", "u4", "f4", "f8"])
def test_every_band_keeps_its_type_and_local_mean(upscaled, dtype, interleave):
    gains = np.arange(1, 7)[:, None, None] * (0.1 if dtype == "u1" else 10)
    bands = (20 + data.camera()[100:148, 200:264] * gains).astype(dtype)
    geotiff(bands, {"SENSOR": "one"}, transform=NORTH_UP, interleave=interleave, compress="zstd")
    with rasterio.open(upscaled()) as result:
        large = result.read()
        assert (large.dtype, result.profile["interleave"], result.tags()["SENSOR"]) == (dtype, interleave, "one")
    for before, after in zip(bands, large, strict=True):
        # Whole numbers are rounded; Lanczos is off by 4% of the range here.
        assert np.abs(halved(after) - before).max() <= 0.5 + 0.002 * np.ptp(before)


@pytest.mark.parametrize(
    ("dtype", "hole", "is_tagged"),
    [
        *(("f4", hole, tagged) for hole in (np.finfo("f4").min, -9999, np.nan) for tagged in (True, False)),
        *(("f8", np.finfo("f8").min, False), ("f2", np.inf, False), ("i2", -32768, False)),
        *(("i2", 550, True), ("u2", 0, True), ("i4", -9999, True)),
    ],
)
def test_no_data_stays_what_it_is_and_leaks_nowhere(upscaled, dtype, hole, is_tagged):
    heights = terrain(dtype)
    tifffile.imwrite("a.tif", heights, imagej=dtype == "u2")
    whole = tifffile.imread(upscaled())
    is_hole = (np.add(*np.mgrid[:48, :64]) < 40) | (heights == hole)
    is_hole[40, 50] = True
    heights[is_hole] = hole
    tifffile.imwrite("a.tif", heights, extratags=[(42113, "s", 0, str(hole), True)] * is_tagged)
    large, on_holes = tifffile.imread(upscaled()), doubled(is_hole)
    assert np.array_equal(np.isnan(large) | (large == hole), on_holes)
    assert np.abs(large[~on_holes] - whole[~on_holes].astype(float)).max() < 6  # the steepest slope, per pixel, is 11


@pytest.mark.parametrize(("dtype", "count"), [("u1", 3), ("f4", 1), ("i2", 5)])
def test_an_internal_mask_stays_one(upscaled, dtype, count):
    mask = np.add(*np.mgrid[:20, :36]) > 20
    geotiff(smooth(count, dtype).transpose(2, 0, 1), mask=mask, transform=NORTH_UP)
    with rasterio.open(upscaled(method="nearest")) as result:
        assert result.count == count and np.array_equal(result.dataset_mask() > 0, doubled(mask))


@pytest.mark.parametrize(
    ("dtype", "hole", "options"),
    [
        ("f4", np.nan, {"compress": "lerc"}),
        ("f4", float(np.finfo("f4").min), {"sparse_ok": True}),
        ("u1", 3, {"nbits": 2}),
        ("u1", 0, {"nbits": 1}),
    ],
)
def test_values_and_no_data_are_read_as_gdal_reads_them(upscaled, dtype, hole, options):
    values = (terrain() % 2 ** options.get("nbits", 10)).astype(dtype)
    values[:20, :35] = hole
    geotiff(values[None], nodata=hole, transform=NORTH_UP, tiled=True, blockxsize=16, blockysize=16, **options)
    with rasterio.open("a.tif") as source, rasterio.open(upscaled(method="nearest")) as result:
        assert np.array_equal(result.read(1), doubled(values), equal_nan=True)
        assert np.array_equal(result.read_masks(1), doubled(source.read_masks(1)))


def test_planar_jpeg_is_read(upscaled):
    geotiff(smooth().transpose(2, 0, 1), transform=NORTH_UP, compress="jpeg", interleave="band")
    with rasterio.open("a.tif") as source, rasterio.open(upscaled(method="nearest")) as result:
        assert np.abs(result.read()[:, ::2, ::2] - source.read().astype(int)).max() <= 1


@pytest.mark.parametrize("dtype", ["u1", "u2"])
def test_sparse_counts_keep_their_total(upscaled, dtype):
    random = np.random.default_rng(0)
    counts = (random.integers(1, 200, (48, 64)) * (random.random((48, 64)) < 0.05)).astype(dtype)
    tifffile.imwrite("a.tif", counts, imagej=True)
    assert np.abs(halved(tifffile.imread(upscaled())) - counts).max() <= 1


def test_a_cube_is_told_from_its_bands():
    cube = smooth(8, size=(8, 8))
    output = convert(written(cube, photometric="minisblack", planarconfig="contig"), "tiff")
    assert tifffile.TiffFile(BytesIO(output)).shaped_metadata[0]["shape"] == [16, 16, 8]


def test_the_other_commands_take_bands_and_stacks(selfsr, tmp_path):
    tifffile.imwrite(tmp_path / "bands.tif", smooth(5, "i2"), photometric="minisblack", planarconfig="contig")
    tifffile.imwrite(tmp_path / "stack.tif", STACK, imagej=True)
    selfsr("compare", "bands.tif", "-c", "fast")
    selfsr("evaluate", "bands.tif", "stack.tif", "-c", "fast", "-o", "out")
    assert tifffile.imread(tmp_path / "out/bands.tif").shape == (20, 36, 5)
    assert not tifffile.TiffFile(tmp_path / "out/stack.tif").is_imagej


def test_stars_keep_their_light_and_get_no_dark_rings(upscaled):
    y, x = np.mgrid[:48, :64]
    sky = np.random.default_rng(0).normal(100, 5, y.shape) + 1e5 * np.exp(-((y - 20) ** 2 + (x - 30) ** 2) / 2)
    tifffile.imwrite("a.tif", sky.astype("f4"))
    large = tifffile.imread(upscaled())
    assert large.min() > 60 and large.mean() == pytest.approx(sky.mean(), 1e-3)


def test_measurements_are_denoised_or_sharpened_only_on_request(upscaled):
    noisy = data.camera()[100:196, 200:296] + np.random.default_rng(0).normal(0, 10, (96, 96)).astype("f4")
    tifffile.imwrite("a.tif", noisy)

    def change(**options):
        return (halved(tifffile.imread(upscaled(**options))) - noisy).std()

    assert change() == change(config={"sharpen": 1, "denoise": 1}) < 0.05
    assert min(change(denoise=1), change(sharpen=2), change(config={"degradation": {"noise": 10}})) > 1


@pytest.mark.parametrize("dtype", ["i4", "u4", "i8", "u8", "f8"])
def test_copied_pixels_keep_their_values(upscaled, dtype):
    labels = np.arange(120, dtype=dtype).reshape(10, 12) + np.dtype(dtype).type(2 ** (6 * np.dtype(dtype).itemsize + 4))
    tifffile.imwrite("a.tif", labels)
    assert np.array_equal(tifffile.imread(upscaled(method="nearest")), doubled(labels))
    assert np.array_equal(tifffile.imread(upscaled(None, width=12)), labels)


def test_float16_does_not_overflow(upscaled):
    tifffile.imwrite("a.tif", (data.camera()[100:148, 200:264] / 255 * 65504).astype("f2"))
    assert np.isfinite(tifffile.imread(upscaled())).all()


def written(pixels, **options):
    file = BytesIO()
    tifffile.imwrite(file, pixels, **options)
    return file.getvalue()


STACK = np.random.default_rng(0).integers(0, 4096, (2, 3, 10, 12), np.uint16)


@pytest.mark.parametrize("truncate", [False, True])
@pytest.mark.parametrize("dpi", ["keep", 300])
def test_an_imagej_hyperstack_keeps_its_axes_and_true_size(truncate, dpi):
    stated = {"axes": "ZCYX", "unit": "um", "spacing": 2.5, "xorigin": 3, "Info": "notes", "Labels": list("abcdef")}
    source = written(STACK, imagej=True, resolution=(4, 5), metadata=stated, truncate=truncate)
    with tifffile.TiffFile(BytesIO(convert(source, "tiff", dpi=dpi))) as result:
        assert np.array_equal(result.asarray(), STACK.repeat(2, 2).repeat(2, 3))
        assert (result.series[0].axes, result.pages[0].resolution) == ("ZCYX", (8, 10))
        found = result.imagej_metadata
        assert [found[key] for key in ("unit", "spacing", "xorigin", "Labels")] == ["um", 2.5, 6, list("abcdef")]


def test_imagej_values_under_a_palette_stay_values():
    palette = np.zeros((3, 256), np.uint16)
    palette[1] = np.arange(256) << 8
    source = written(smooth(1)[..., 0], imagej=True, colormap=palette)
    with tifffile.TiffFile(BytesIO(convert(source, "tiff"))) as result:
        assert np.array_equal(result.asarray(), doubled(smooth(1)[..., 0]))
        assert np.array_equal(result.pages[0].colormap, palette)


def test_ome_keeps_its_axes_and_true_size():
    stated = {"axes": "TCYX", "PhysicalSizeX": 0.5, "PhysicalSizeY": 0.2, "Channel": {"Name": ["a", "b", "µ"]}}
    source = written(STACK, ome=True, metadata=stated, photometric="minisblack", byteorder=">")
    with tifffile.TiffFile(BytesIO(convert(source, "tiff"))) as result:
        assert (result.series[0].kind, result.series[0].axes) == ("ome", "TCYX")
        assert np.array_equal(result.asarray(), STACK.repeat(2, 2).repeat(2, 3))
        pixels = tifffile.xml2dict(result.ome_metadata)["OME"]["Image"]["Pixels"]
        assert (pixels["PhysicalSizeX"], pixels["PhysicalSizeY"], pixels["Channel"][2]["Name"]) == (0.25, 0.1, "µ")


@pytest.mark.parametrize("photometric", ["minisblack", "rgb"])
def test_an_array_comes_back_with_its_dimensions(photometric):
    output = convert(written(STACK, photometric=photometric), "tiff")
    assert np.array_equal(tifffile.imread(BytesIO(output)), STACK.repeat(2, 2).repeat(2, 3))


def test_what_another_format_cannot_state_is_told(upscaled, tmp_path):
    geotiff(smooth(1).transpose(2, 0, 1), transform=NORTH_UP, crs="EPSG:32632", nodata=0)
    assert lost((tmp_path / "a.tif").read_bytes(), "png") == ["coordinates", "the no-data value"]
    assert lost(written(STACK[0, 0], imagej=True, resolution=(4, 4), metadata={"unit": "um"}), "png") == ["calibration"]
    with rasterio.open(upscaled(strip=True)) as stripped:
        assert (stripped.crs, stripped.nodata) == (None, 0)


def test_photos_are_not_taken_for_measurements():
    kinds = {
        (dtype, channels): smooth(channels, dtype).squeeze()
        for dtype in ("u1", "u2", "i2", "f4")
        for channels in (1, 3)
    }
    found = {
        kind
        for kind, pixels in kinds.items()
        if read(written(pixels, photometric="rgb" if kind[1] == 3 else None))[0].is_measurement
    }
    assert found == {("i2", 1), ("i2", 3), ("f4", 1)}


def test_reading_is_linear_in_pages():
    class Counted(BytesIO):
        def read(self, size=-1):
            reads.append(size)
            return super().read(size)

    counts = []
    for pages in (20, 200):
        reads = []
        picture = open_picture(Counted(written(np.zeros((pages, 8, 8), np.uint8), metadata=None)))
        assert len([*picture.frames(), *map(picture.metadata, range(pages))]) == 2 * pages
        counts.append(len(reads))
    assert counts[1] < 11 * counts[0]
