"""Small pictures, and the whole way from one file's bytes to another's with pixel doubling in place of the core."""

import struct
import zlib
from io import BytesIO

import cv2
import numpy as np
from PIL import Image, PngImagePlugin

from selfsr_cli.images.formats import Encoding
from selfsr_cli.images.reading import open_picture
from selfsr_cli.images.writing import write_picture

XMP = (
    '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
    '<rdf:Description rdf:about="" xmlns:dc="http://purl.org/dc/elements/1.1/" '
    'xmlns:tiff="http://ns.adobe.com/tiff/1.0/" xmlns:exif="http://ns.adobe.com/exif/1.0/" '
    'xmlns:xmp="http://ns.adobe.com/xap/1.0/" exif:PixelXDimension="36">'
    "<dc:source>Tōkyō &amp; more</dc:source><exif:PixelYDimension>20</exif:PixelYDimension>"
    "<xmp:Thumbnails><rdf:Alt><rdf:li>old</rdf:li></rdf:Alt></xmp:Thumbnails>"
    "</rdf:Description></rdf:RDF></x:xmpmeta>"
).encode()


def smooth(channels=3, dtype=np.uint8, size=(20, 36), seed=0):
    """Gentle enough for lossy codecs, and unlike itself when turned."""
    coarse = np.random.default_rng(seed).uniform(0.1, 0.9, (3, 4, channels))
    field = cv2.resize(coarse, size[::-1], interpolation=cv2.INTER_LINEAR).reshape(*size, channels)
    return (field * (1 if np.dtype(dtype).kind == "f" else np.iinfo(dtype).max)).astype(dtype)


def doubled(pixels):
    return pixels.repeat(2, 0).repeat(2, 1)


def saved(pixels, format, mode=None, **options):
    """The bytes of a file written by Pillow. A list makes an animation."""
    first, *others = (
        each if isinstance(each, Image.Image) else Image.fromarray(each[..., 0] if each.shape[2] == 1 else each)
        for each in (pixels if isinstance(pixels, list) else [pixels])
    )
    if others:
        options |= {"save_all": True, "append_images": others}
    file = BytesIO()
    (first.convert(mode) if mode else first).save(file, format, **options)
    return file.getvalue()


def raw_png(frames, before=(), after=(), blend=0):
    """A PNG or APNG of any depth, with chunks before and after its pixels."""
    height, width, channels = frames[0].shape
    header = struct.pack(">IIBB3x", width, height, 8 * frames[0].itemsize, [0, 4, 2, 6][channels - 1])
    chunks = [(b"IHDR", header), *before]
    if len(frames) > 1:
        chunks.append((b"acTL", struct.pack(">II", len(frames), 0)))
    for number, frame in enumerate(frames):
        rows = zlib.compress(b"".join(b"\0" + row.astype(frame.dtype.newbyteorder(">")).tobytes() for row in frame))
        if len(frames) > 1:
            control = (max(2 * number - 1, 0), width, height, 0, 0, 1, 30, 0, blend if number else 0)
            chunks.append((b"fcTL", struct.pack(">5I2H2B", *control)))
        chunks.append((b"fdAT", struct.pack(">I", 2 * number) + rows) if number else (b"IDAT", rows))
    file = BytesIO()
    file.write(b"\x89PNG\r\n\x1a\n")
    for chunk in (*chunks, *after, (b"IEND", b"")):
        PngImagePlugin.putchunk(file, *chunk)
    return file.getvalue()


def read(data):
    return list(open_picture(BytesIO(data)).frames())


def convert(data, format, record="test:1", **encoding):
    return _written(data, format, record, **encoding)[0]


def lost(data, format, **encoding):
    return _written(data, format, "test:1", **encoding)[1]


def _written(data, format, record, **encoding):
    picture, file = open_picture(BytesIO(data)), BytesIO()
    sizes = [(2 * layout.size[0], 2 * layout.size[1]) for layout in picture.layouts]
    frames = (np.array_split(doubled(frame.pixels), min(3, frame.size[0])) for frame in picture.frames())
    notes = write_picture(file, picture, sizes, frames, Encoding(format, **encoding), record)
    return file.getvalue(), notes


def opened(data):
    image = Image.open(BytesIO(data))
    image.load()
    return image


def by_opencv(data):
    pixels = np.atleast_3d(cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED))
    return pixels[..., [2, 1, 0, 3][: pixels.shape[2]]] if pixels.shape[2] > 2 else pixels


def error(one, other):
    assert np.shape(one) == np.shape(other)
    return np.abs(np.asarray(one, float) - np.asarray(other, float)).mean()
