"""GIF, by libvips. Pillow reads the comment."""

from collections.abc import Iterator
from dataclasses import replace
from io import BytesIO
from itertools import chain
from tempfile import TemporaryFile
from typing import Any, BinaryIO

import numpy as np
from PIL.GifImagePlugin import GifImageFile

from selfsr_cli.core.frame import Pixels
from selfsr_cli.images import vips
from selfsr_cli.images.formats import FORMATS
from selfsr_cli.images.metadata import Metadata
from selfsr_cli.images.output import Output
from selfsr_cli.images.picture import Animation, Layout, PictureFile

_LOOPING, _TRAILER = b"!\xff\x0bNETSCAPE2.0", b";"
_XMP, _XMP_END = b"!\xff\x0bXMP DataXMP", b"\x01\xff\xfe"
_ASPECT = 12  # a byte of the header: 64 times a pixel's width over its height, less 15
_PALETTE_SAMPLES = 1 << 20


class Reader(PictureFile):
    natural_format = FORMATS["gif"]

    def _read_header(self) -> list[Layout]:
        self.whole = self._data + _TRAILER  # which some writers leave off
        count = GifImageFile(_Whole(self.whole)).n_frames
        image = vips.load("gif", self.whole)
        if count > 1:
            self.animation = Animation(lambda: image.get("delay"), image.get("loop"))
        return [Layout((image.height, image.width), 3, image.bands == 4)] * count

    def _read_metadata(self, page: int) -> Metadata:
        comment = GifImageFile(BytesIO(self._data)).info.get("comment")
        shape = (64, self._data[_ASPECT] + 15) if self._data[_ASPECT] not in (0, 49) else None
        packet = self._data.partition(_XMP)[2].partition(_XMP_END)[0]
        return Metadata(shape=shape, xmp=packet, comments=(comment,) if comment else ())

    def _decode(self) -> Iterator[Pixels]:
        return vips.to_frames(vips.load("gif", self.whole, n=-1), self.layouts[0].size[0])


class _Whole(BytesIO):
    """Both libraries take the end of the data for the end of the GIF. A whole one is never read that far."""

    def read(self, size: int | None = -1) -> bytes:
        data = super().read(size)
        if size and len(data) < size:
            raise ValueError("it ends too early")
        return data


def write(file: BinaryIO, output: Output) -> None:
    strips = chain.from_iterable(output.frames)
    if not (output.animation and output.layout.alpha):
        # Each frame has a palette of its own. Still pixels are not painted again, so they keep their colour.
        _encode(file, output, strips, palette=[])
        return
    # With transparency every frame is painted whole, so only one palette for all keeps still pixels still.
    with TemporaryFile() as spool:
        step = max(1, int((output.layout.area * len(output.layouts) / _PALETTE_SAMPLES) ** 0.5))
        samples, transparent = [], False
        for strip in strips:
            np.save(spool, strip)
            samples.append(strip[::step, ::step].copy())
            transparent |= bool(strip[..., 3].min() < 128)
        spool.seek(0)
        _encode(file, output, (np.load(spool) for _ in samples), _palette(samples) if transparent else [])


def _palette(samples: list[Pixels]) -> list[int]:
    pixels = np.concatenate(samples)
    pixels = np.concatenate([pixels, np.zeros_like(pixels[:1])])  # so that one entry is transparent
    palette: list[int] = vips.load("gif", vips.from_array(pixels, 3).gifsave_buffer(dither=0)).get("gif-palette")
    return [0, *palette[1:]]  # libvips looks for the transparent entry first


def _encode(file: BinaryIO, output: Output, strips: Iterator[Pixels], palette: list[int]) -> None:
    height, width = output.layout.size
    fields: dict[str, Any] = {"gif-palette": palette, "loop": 1}
    if output.animation:
        fields |= {"delay": [round(delay) for delay in output.animation.delays()], "loop": output.animation.plays}

    def save(image: vips.Image, target: Any) -> None:
        vips.with_fields(image, fields).gifsave_target(
            target,
            page_height=height,
            reuse=bool(palette),
            dither=0 if output.animation else 1,  # dither would crawl
            effort=4,  # under half the default's time; any lower, and exact colours are rounded
            keep_duplicate_frames=True,
        )

    stacked = replace(output.layout, size=(height * len(output.layouts), width))
    comments = [comment for comment in (output.record, *output.metadata.comments) if comment]
    vips.encode(file, stacked, strips, save, lambda head: _with_comments(_with_aspect(head, output.metadata), comments))


def _with_aspect(head: bytes, metadata: Metadata) -> bytes:
    across, down = metadata.dpi or metadata.shape or (1, 1)
    aspect = min(max(round(64 * down / across) - 15, 1), 255) if across != down else 0
    return head[:_ASPECT] + bytes([aspect]) + head[_ASPECT + 1 :]


def _with_comments(head: bytes, comments: list[bytes]) -> bytes:
    """Put them before the first frame, since libvips writes none."""
    place = 13 + (3 << ((head[10] & 7) + 1) if head[10] & 0x80 else 0)  # past the palette
    if head.startswith(_LOOPING, place):
        place += len(_LOOPING) + 5
    extensions = b""
    for comment in comments:
        parts = (comment[start : start + 255] for start in range(0, len(comment), 255))
        extensions += b"!\xfe" + b"".join(bytes([len(part)]) + part for part in parts) + b"\0"
    return head[:place] + extensions + head[place:]
