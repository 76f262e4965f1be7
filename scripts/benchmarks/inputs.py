"""Make one of the benchmark's inputs from scikit-image's samples: python scripts/benchmarks/inputs.py NAME FOLDER"""

import sys
from pathlib import Path
from zipfile import ZipFile

import numpy as np
from PIL import Image, ImageDraw


def mosaic(width, height):
    """Real detail at any size: pieces of photos, each turned and shifted so that no two are the same."""
    from skimage import data

    photos = [Image.fromarray(photo) for photo in (data.coffee(), data.chelsea(), data.astronaut(), data.rocket())]
    random, image, side = np.random.default_rng(0), Image.new("RGB", (width, height)), 200
    for top in range(0, height, side):
        for left in range(0, width, side):
            photo = photos[random.integers(len(photos))]
            x, y = (int(random.integers(extent - 290)) for extent in photo.size)
            piece = photo.crop((x, y, x + 290, y + 290)).rotate(random.uniform(0, 360), Image.Resampling.BICUBIC)
            image.paste(piece.crop((45, 45, 45 + side, 45 + side)), (left, top))
    return image


def with_round_alpha(image):
    image.putalpha(Image.radial_gradient("L").resize(image.size).point(lambda value: 255 - 8 * max(value - 140, 0)))
    return image


def icon(folder):
    with_round_alpha(mosaic(64, 64)).save(folder / "icon.png")


def thumbnails(folder):
    sheet = mosaic(40 * 128, 25 * 96)
    for index in range(1000):
        left, top = index % 40 * 128, index // 40 * 96
        sheet.crop((left, top, left + 128, top + 96)).save(folder / f"{index:04}.jpg", quality=85)


def photo(folder):
    mosaic(1200, 800).save(folder / "photo.png")


def jpeg_12mp(folder):
    mosaic(4000, 3000).save(folder / "camera.jpg", quality=92)


def tiff_16bit(folder):
    import tifffile

    tifffile.imwrite(folder / "deep.tif", np.asarray(mosaic(1200, 800)) * np.uint16(257), photometric="rgb")


def bands(folder):
    """Twelve bands of floats, with a corner of no data."""
    import tifffile

    values = np.concatenate([np.roll(mosaic(1600, 1600), 50 * turn, 0) for turn in range(4)], 2).astype(np.float32)
    values[:300, :300] = np.nan
    tifffile.imwrite(folder / "bands.tif", values, photometric="minisblack", planarconfig="contig")


def comic(folder):
    """A book of 200 JPEG pages."""
    sheet = mosaic(2000, 2000)
    with ZipFile(folder / "book.cbz", "w") as book:
        for page in range(200):
            with book.open(f"{page:03}.jpg", "w") as file:
                sheet.crop((7 * page, 5 * page, 7 * page + 600, 5 * page + 900)).save(file, "JPEG", quality=85)


def textures(folder):
    """4 MP in each of the less usual formats."""
    import imagecodecs

    image = mosaic(2000, 2000)
    for suffix in ("tga", "dds", "ppm", "jp2"):
        image.save(folder / f"{suffix}.{suffix}")
    (folder / "jxl.jxl").write_bytes(imagecodecs.jpegxl_encode(np.asarray(image), level=90, effort=3))


def rgba(folder):
    with_round_alpha(mosaic(1000, 1000)).save(folder / "cutout.png")


def animation(folder):
    scene, ball = mosaic(320, 240), with_round_alpha(mosaic(80, 80).rotate(90))
    frames = [scene.copy() for _ in range(24)]
    for index, frame in enumerate(frames):
        frame.paste(ball, (10 * index, 80), ball)
    frames[0].save(folder / "moving.gif", save_all=True, append_images=frames[1:], duration=40)


def scanned_page(folder):
    """A4 at 150 dpi."""
    random, page = np.random.default_rng(0), Image.new("L", (2480, 3508), 240)
    for top in range(240, 3260, 60):
        line = "".join(random.choice(list("etaoinshrdlucmfwypgb    "), 95))
        ImageDraw.Draw(page).text((200, top), line, 30, font_size=44)
    scan = np.asarray(page.rotate(0.4, Image.Resampling.BICUBIC, fillcolor=240).reduce(2))
    Image.fromarray(np.uint8(np.clip(random.normal(scan, 2), 0, 255))).save(folder / "page.png")


if __name__ == "__main__":
    name, target = sys.argv[1], Path(sys.argv[2])
    target.mkdir(parents=True)
    globals()[name.replace("-", "_")](target)
