"""One page of a TIFF as tifffile gives it: what its samples stand for, and its pixels."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import cv2
import imagecodecs
import numpy as np
from tifffile import COMPRESSION, TIFF

from selfsr_cli.core.colour import TO_YCBCR
from selfsr_cli.core.frame import Pixels, full_scale, stored_as
from selfsr_cli.images.metadata.calibration import COORDINATES, NO_DATA
from selfsr_cli.images.metadata.exif import ORIENTATION
from selfsr_cli.images.orientation import upright_size
from selfsr_cli.images.picture import Layout, refuse_kind
from selfsr_cli.images.samples import straight, stretched
from selfsr_cli.lazy import lazy

LAB = ("CIELAB", "ICCLAB")
_COLOURS = {"MINISWHITE": 1, "MINISBLACK": 1, "PALETTE": 1, "RGB": 3, "YCBCR": 3, "SEPARATED": 4} | dict.fromkeys(
    LAB, 3
)
_REFERENCE_LEVELS = 532
_UNSPECIFIED, _PREMULTIPLIED, _STRAIGHT = 0, 1, 2  # kinds of extra sample


@dataclass
class Page:
    stored: Any
    is_calibrated: bool  # its file is a microscope's or the like
    mask: Any = None  # GDAL's page that says where this one has data

    @lazy
    def model(self) -> str:
        name = getattr(self.stored.photometric, "name", f"colour model {self.stored.photometric}")
        if name not in _COLOURS or self.stored.dtype is None or self.stored.dtype.kind == "c":
            refuse_kind(f"a TIFF of {name}, {self.stored.bitspersample} bits and type {self.stored.dtype}")
        if name == "PALETTE" and self.is_calibrated:  # its palette is only a way to show its values
            return "MINISBLACK"
        return name if self.stored.samplesperpixel >= _COLOURS[name] else "MINISBLACK"

    @lazy
    def has_coordinates(self) -> bool:
        return any(code in self.stored.tags for code in COORDINATES)

    @property
    def orientation(self) -> int:
        """GDAL and ImageJ pay it no heed."""
        return 1 if self.has_coordinates or self.is_calibrated else int(self.stored.tags.valueof(ORIENTATION, 1))

    @lazy
    def layout(self) -> Layout:
        stored, model = self.stored, self.model
        if stored.compression not in TIFF.DECOMPRESSORS or stored.imagedepth > 1:
            refuse_kind(f"a TIFF with {getattr(stored.compression, 'name', 'unknown')} compression or tiled in depth")
        bands, alpha = self._extra, self.mask is not None
        if not alpha and bands and bands[-1] != _UNSPECIFIED:
            bands, alpha = bands[:-1], True
        no_data = self._no_data
        if model == "PALETTE":
            alpha, no_data = alpha or no_data is not None, None
        dtype = "uint8" if model == "PALETTE" else "uint16" if model in LAB else stored.dtype
        size = upright_size((stored.imagelength, stored.imagewidth), self.orientation)
        layout = Layout.of(size, 3 if model == "PALETTE" else _COLOURS[model], alpha, dtype)
        is_photo = layout.bits < 32 or (layout.colours > 1 and layout.dtype.name in ("float16", "float32"))
        is_stated = bool(bands) or no_data is not None or self.has_coordinates or self.is_calibrated
        return replace(
            layout,
            bands=bands,
            no_data=no_data,
            is_measurement=is_stated or not is_photo,
            alpha_is_mask=self.mask is not None,
        )

    @property
    def keeps_values(self) -> bool:
        """Whether its samples are passed on as stored, however they are shown."""
        is_scan = self.stored.bitspersample == 1 and not self.is_calibrated and self.layout.no_data is None
        return self.layout.is_measurement and not is_scan and self.model.startswith(("MIN", "RGB"))

    @lazy
    def _extra(self) -> tuple[int, ...]:
        count = self.stored.samplesperpixel - _COLOURS[self.model]
        stated = tuple(min(int(kind), _STRAIGHT) for kind in self.stored.extrasamples)
        if len(stated) == count:
            return stated
        return (_STRAIGHT,) if count == 1 else (_UNSPECIFIED,) * count  # OpenCV does not declare its alpha

    @lazy
    def _no_data(self) -> float | None:
        """As the samples hold it. NaN is always a mask."""
        with suppress(ValueError, TypeError, OverflowError), np.errstate(over="ignore"):
            stated = str(self.stored.tags.valueof(NO_DATA)).replace(",", ".")
            value: float = self.stored.dtype.type(int(stated) if stated.lstrip("-").isdigit() else float(stated)).item()
            return value if self.stored.dtype.kind == "f" or value == float(stated) else None
        return None

    @property
    def needs_libtiff(self) -> bool:
        """tifffile reads neither old-style nor planar JPEG, nor subsampled YCbCr outside of JPEG."""
        is_subsampled = self._is_raw_ycbcr and self.stored.subsampling != (1, 1)
        is_planar_jpeg = self.stored.compression == COMPRESSION.JPEG and self.stored.shaped[0] > 1
        return bool(self.stored.compression == COMPRESSION.OJPEG or is_subsampled or is_planar_jpeg)

    @property
    def _is_raw_ycbcr(self) -> bool:
        is_converted = self.stored.compression in TIFF.IMAGE_COMPRESSIONS and self.stored.planarconfig == 1
        return self.model == "YCBCR" and not is_converted

    def samples(self) -> Pixels:
        """In tifffile's five dimensions."""
        stored = self.stored
        if self._no_data is not None:  # for tiles that were left out; tifffile does not take every value itself
            stored.nodata = self._no_data
        planes: Pixels = stored.asarray(squeeze=False, maxworkers=1)
        if stored.compression == COMPRESSION.LERC and planes.dtype.kind == "f":  # whose own mask stands for NaN
            for data, index in stored.parent.filehandle.read_segments(stored.dataoffsets, stored.databytecounts):
                if data and (valid := imagecodecs.lerc_decode(data, masks=True)[1]) is not None:
                    plane, _, top, left, _ = stored.decode(None, index)[1]
                    part = planes[plane, 0, top : top + valid.shape[-2], left : left + valid.shape[-1]]
                    holes = ~np.moveaxis(valid.reshape(-1, *valid.shape[-2:]), 0, 2)
                    np.copyto(part, np.nan, where=holes[: len(part), : part.shape[1]])
        return planes

    def pixels(self, planes: Pixels) -> Pixels:
        """From samples in tifffile's five dimensions."""
        samples = np.moveaxis(planes[:, 0], 0, 2).reshape(*planes.shape[2:4], -1)
        count, bits = _COLOURS[self.model], np.max(self.stored.bitspersample)
        colour, extra = samples[..., :count], samples[..., count:]
        if self.model == "PALETTE":
            table = self.stored.colormap.T
            shown = (table >> 8 if table.max() > 255 else table).astype(np.uint8)[colour[..., 0].astype(np.intp)]
            if self._no_data is not None and self.mask is None and not extra.size:
                extra = (colour != self._no_data) * np.uint8(255)
            samples = np.dstack([shown, extra]).astype(np.uint8)
        elif self.model in LAB:
            samples = np.dstack(
                [self._srgb(colour), stretched(extra, 2**bits - 1) * np.uint16(257 if bits == 8 else 1)]
            )
        elif self._is_raw_ycbcr:
            samples = np.dstack([self._rgb(colour), extra])
        elif not self.keeps_values and samples.dtype.kind in "bu":
            samples = stretched(samples, 2**bits - 1 if np.ndim(self.stored.bitspersample) == 0 else 255)
            if self.model == "MINISWHITE":
                samples[..., 0] = ~samples[..., 0]
        elif samples.dtype == bool:
            samples = samples.astype(np.uint8)
        if self.mask is not None:
            opaque = samples.dtype.type(full_scale(samples.dtype))
            return np.dstack([samples, (self.mask.asarray(maxworkers=1) != 0) * opaque])
        return straight(samples) if self._extra == (_PREMULTIPLIED,) else samples

    def _rgb(self, ycbcr: Pixels) -> Pixels:
        stated = self.stored.tags.valueof(_REFERENCE_LEVELS, (0, 1, 255, 1, *(128, 1, 255, 1) * 2))
        black, white = np.divide(stated[::2], stated[1::2]).reshape(3, 2).T
        centred = (ycbcr - black.astype(np.float32)) * np.float32([255, 127, 127] / (white - black))
        return stored_as(cv2.transform(centred, np.linalg.inv(TO_YCBCR)), np.uint8)

    def _srgb(self, colour: Pixels) -> Pixels:
        unit, top = 256 ** (colour.itemsize - 1), 256**colour.itemsize - 1
        if self.model == "ICCLAB":
            opponents = colour[..., 1:] / np.float32(unit) - 128
        else:
            opponents = colour[..., 1:].astype(f"i{colour.itemsize}") / np.float32(unit)
        lab = np.dstack([colour[..., :1] * np.float32(100 / top), opponents])
        profiles = imagecodecs.cms_profile("lab4"), imagecodecs.cms_profile("srgb")
        return imagecodecs.cms_transform(lab, *profiles, colorspace="lab", outcolorspace="rgb", outdtype="u2")
