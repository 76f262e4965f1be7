"""AVIF. Its container is HEIC's; libvips does up to 12 bits, and Pillow animations and grey."""

import re
from io import BytesIO
from typing import Any, BinaryIO

from selfsr_cli.core.frame import Pixels
from selfsr_cli.images import exif, pillow, vips, xmp
from selfsr_cli.images.codecs import avif_sequence, heic
from selfsr_cli.images.formats import FORMATS, Format
from selfsr_cli.images.output import Output
from selfsr_cli.images.picture import Layout

_COLOUR_BOX = re.compile(rb"(?<=\0\0\0\x13colrnclx)....", re.DOTALL)


class Reader(heic.Reader):
    codec = "avif"

    def _nearest_format(self, layouts: list[Layout]) -> Format:
        return FORMATS["avif"]

    def _decode_page(self, page: int) -> Pixels:
        layout = self.layouts[page]
        if layout.bits == 8 and len(self.layouts) == 1:
            # Pillow interpolates subsampled chroma, where libheif repeats it. But it does not apply a crop.
            plain = avif_sequence.Reader(BytesIO(self._data))
            if plain.layouts == self.layouts:
                return next(plain.frames()).pixels
        pixels = vips.to_array(vips.load("heif", self._data, page=page))
        if layout.colours == 1:  # it comes as RGB
            pixels = pixels[..., [0, -1][: layout.channels]]
        return self._full_range_and_straight(pixels, page)


def write(file: BinaryIO, output: Output) -> None:
    metadata, layout = output.metadata, output.layout
    tags = metadata.exif.with_dpi(metadata.dpi).block()
    packet = xmp.with_record(metadata.xmp, output.record, last=not output.animation)

    def save(image: vips.Image, target: Any) -> None:
        if metadata.dpi:  # libvips sets EXIF's resolution from its own
            image = image.copy(xres=metadata.dpi[0] / 25.4, yres=metadata.dpi[1] / 25.4)
        fields = {"icc-profile-data": metadata.icc, "exif-data": tags and exif.PREFIX + tags, "xmp-data": packet}
        vips.with_fields(image, {**fields}).heifsave_target(
            target,
            compression="av1",
            Q=output.quality,
            lossless=output.lossless or bool(metadata.cicp),  # only then is there a colour box to state them in
            bitdepth=layout.bits,
            subsample_mode="off",
            effort=1,
            keep="all" if tags else "icc:xmp",
        )

    if output.animation or (layout.channels == 1 and layout.bits == 8):  # libvips would store grey as colour
        encoded = pillow.encode(
            output,
            "AVIF",
            quality=100 if output.lossless else output.quality,
            subsampling="4:0:0" if layout.colours == 1 else "4:4:4",
            speed=6 if output.animation else 8,  # at higher speeds, still parts shimmer
            max_threads=1,
            icc_profile=metadata.icc,
            exif=tags,
            xmp=packet,
        )
    else:
        buffer = BytesIO()
        vips.encode(buffer, layout, next(output.frames), save)
        encoded = buffer.getvalue()
    if metadata.cicp:  # neither library takes these; the container's overrule those in the coded pixels
        pixels_start = encoded.index(b"mdat")
        code_points = bytes([0, metadata.cicp[0], 0, metadata.cicp[1]])
        encoded = _COLOUR_BOX.sub(lambda _: code_points, encoded[:pixels_start]) + encoded[pixels_start:]
    file.write(encoded)
