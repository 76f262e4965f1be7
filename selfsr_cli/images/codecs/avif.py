"""AVIF. Its container is HEIC's. imagecodecs does stills, and Pillow animations and lossy grey."""

import struct
from typing import BinaryIO

import imagecodecs
import numpy as np

from selfsr_cli.core.frame import Pixels, stored_as
from selfsr_cli.images import pillow, vips
from selfsr_cli.images.boxes import Box
from selfsr_cli.images.codecs import avif_sequence, heic, heif
from selfsr_cli.images.conversion import SRGB
from selfsr_cli.images.formats import FORMATS
from selfsr_cli.images.metadata import exif, xmp
from selfsr_cli.images.output import Output
from selfsr_cli.images.picture import Picture
from selfsr_cli.images.samples import stretched

_UNSPECIFIED = (2, 2)


def Reader(file: BinaryIO) -> Picture:
    file.seek(8)
    return avif_sequence.Reader(file) if file.read(4) == b"avis" else _Still(file)


class _Still(heic.Reader):
    codec = "avif"
    natural_format = FORMATS["avif"]

    def _decode_page(self, page: int) -> Pixels:
        layout = self.layouts[page]
        if page:  # libavif reads only the primary image
            number = next(number for number, image in enumerate(self.file_images) if image is self.images[page])
            pixels = vips.to_array(vips.load("heif", self._data, page=number))
            return pixels[..., [0, -1][: layout.channels]] if layout.colours == 1 else pixels
        pixels = stretched(imagecodecs.avif_decode(self._data, 0, numthreads=1), 2**layout.bits - 1)
        if pixels.shape[2:] == (2,):  # libheif counts grey with alpha as colour
            pixels = pixels[..., [0, 0, 0, 1][-layout.channels :]]
        for name, data in self.properties:
            pixels = _transformed(pixels, name, data)
        return pixels


def _transformed(pixels: Pixels, name: bytes, data: bytes) -> Pixels:
    """libavif leaves the container's crop, turn and mirror to its callers."""
    if name == b"clap":
        width, height, right, down = (part / whole for part, whole in struct.iter_unpack(">iI", data))
        top, left = int(down + (len(pixels) - height) / 2), int(right + (pixels.shape[1] - width) / 2)
        return pixels[top : top + round(height), left : left + round(width)]
    return (
        np.rot90(pixels, data[0] % 4)
        if name == b"irot"
        else np.flip(pixels, data[0] % 2)
        if name == b"imir"
        else pixels
    )


def write(file: BinaryIO, output: Output) -> None:
    metadata, layout = output.metadata, output.layout
    # Pillow would rewrite a block that has an orientation.
    tags = metadata.exif.with_resolution(metadata.dpi, metadata.shape).without(exif.ORIENTATION).block()
    packet = xmp.with_record(metadata.xmp, output.record, last=not output.animation)
    quality = 100 if output.lossless else output.quality
    is_lossy_grey = layout.colours == 1 and quality < 100  # which imagecodecs would store losslessly
    if output.animation or (is_lossy_grey and layout.channels == 1 and layout.bits == 8 and not metadata.cicp):
        encoded = pillow.encode(
            output,
            "AVIF",
            quality=quality,
            subsampling="4:0:0" if layout.colours == 1 else "4:4:4",
            speed=6 if output.animation else 8,  # at higher speeds, still parts shimmer
            max_threads=1,
            icc_profile=metadata.icc,
            exif=tags,
            xmp=packet,
        )
        file.write(encoded)
        return
    pixels = np.concatenate(list(next(output.frames)))
    if is_lossy_grey and not metadata.icc:
        pixels = pixels[..., [0, 0, 0, 1][: layout.channels + 2]]
    if layout.bits > 8:
        pixels = stored_as(pixels * np.float32((2**layout.bits - 1) / 65535), np.uint16)
    primaries, transfer = metadata.cicp or (_UNSPECIFIED if metadata.icc else SRGB)
    still = imagecodecs.avif_encode(
        pixels,
        quality,
        speed=8,
        bitspersample=layout.bits,
        pixelformat="yuv444",
        primaries=primaries,
        transfer=transfer,
        numthreads=1,
    )
    properties: list[Box] = [each for each in metadata.look if each[0] in heic.LIGHT_LEVELS]
    if metadata.icc:
        properties.append((b"colr", b"prof" + metadata.icc))
    across, down = (round(100 * density) for density in metadata.dpi or metadata.shape or (1, 1))
    if across != down:
        properties.append((b"pasp", struct.pack(">II", down, across)))
    file.write(heif.with_metadata(bytes(still), properties, tags, packet))
