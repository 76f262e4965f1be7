"""The libjxl that imagecodecs brings, through its C interface: imagecodecs gives neither a header nor a profile.

The names and numbers are those of libjxl's decode.h and encode.h.
"""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import byref, c_double, c_float, c_int, c_size_t, c_uint32, c_void_p
from typing import Any

import numpy as np
from imagecodecs import _jpegxl

from selfsr_cli.core.frame import Pixels

SUCCESS, _MORE, NEED_BUFFER, COLOUR_ENCODING, FRAME, FULL_IMAGE = 0, 2, 5, 0x100, 0x400, 0x1000
ORIGINAL, DATA = 0, 1  # whose colour profile
_TYPES = {"float32": 0, "uint8": 2, "uint16": 3, "float16": 5}

library: Any = ctypes.CDLL(_jpegxl.__file__)  # symbols are also sought in the libraries that it links
for _name in ("JxlDecoderCreate", "JxlEncoderCreate", "JxlEncoderFrameSettingsCreate"):
    getattr(library, _name).restype = c_void_p


def _fields(kind: Any, names: str) -> list[tuple[str, Any]]:
    return [(name, kind) for name in names.split()]


class BasicInfo(ctypes.Structure):
    _fields_ = (
        *_fields(c_uint32, "have_container xsize ysize bits_per_sample exponent_bits_per_sample"),
        *_fields(c_float, "intensity_target min_nits"),
        *_fields(c_uint32, "relative_to_max_display linear_below uses_original_profile have_preview have_animation"),
        *_fields(c_uint32, "orientation num_color_channels num_extra_channels alpha_bits alpha_exponent_bits"),
        *_fields(c_uint32, "alpha_premultiplied preview_xsize preview_ysize tps_numerator tps_denominator num_loops"),
        ("rest", c_uint32 * 28),
    )


class ColourEncoding(ctypes.Structure):
    _fields_ = (
        *_fields(c_int, "color_space white_point"),
        ("white_point_xy", c_double * 2),
        ("primaries", c_int),
        ("primaries_xy", c_double * 6),
        ("transfer_function", c_int),
        ("gamma", c_double),
        ("rendering_intent", c_int),
    )


class FrameHeader(ctypes.Structure):
    _fields_ = (("duration", c_uint32), ("rest", c_uint32 * 13))


class _PixelFormat(ctypes.Structure):
    _fields_ = (*_fields(c_uint32, "num_channels data_type endianness"), ("align", c_size_t))


def call(name: str, *arguments: object) -> None:
    if getattr(library, f"Jxl{name}")(*arguments) != SUCCESS:
        raise ValueError(f"libjxl's {name} failed")


def buffer_of(pixels: Pixels) -> tuple[object, c_void_p, c_size_t]:
    """Three arguments. The array is the caller's to keep alive."""
    assert pixels.flags.c_contiguous
    format = _PixelFormat(pixels.shape[2], _TYPES[pixels.dtype.name])
    return byref(format), c_void_p(pixels.ctypes.data), c_size_t(pixels.nbytes)


@contextmanager
def created(kind: str) -> Iterator[c_void_p]:
    """A Decoder or an Encoder."""
    if not (handle := c_void_p(getattr(library, f"Jxl{kind}Create")(None))):
        raise MemoryError
    try:
        yield handle
    finally:
        getattr(library, f"Jxl{kind}Destroy")(handle)


def events(data: bytes, wanted: int) -> Iterator[tuple[c_void_p, int]]:
    """Decode `data`, and stop at each of the `wanted` events."""
    with created("Decoder") as decoder:
        call("DecoderSubscribeEvents", decoder, wanted)
        call("DecoderSetUnpremultiplyAlpha", decoder, 1)
        call("DecoderSetInput", decoder, data, c_size_t(len(data)))
        while (event := library.JxlDecoderProcessInput(decoder)) != SUCCESS:
            if event <= _MORE:
                raise EOFError("it ends too early" if event == _MORE else "its pixels cannot be decoded")
            yield decoder, event


def profile_of(decoder: c_void_p) -> bytes:
    """The ICC profile of the pixels that it will give."""
    length = c_size_t()
    call("DecoderGetICCProfileSize", decoder, DATA, byref(length))
    profile = ctypes.create_string_buffer(length.value)
    call("DecoderGetColorAsICCProfile", decoder, DATA, profile, length)
    return profile.raw


def output_of(encoder: c_void_p) -> Iterator[bytes]:
    """All that it has encoded so far."""
    block, status = np.empty(1 << 20, np.uint8), _MORE
    while status == _MORE:
        place, room = c_void_p(block.ctypes.data), c_size_t(len(block))
        status = library.JxlEncoderProcessOutput(encoder, byref(place), byref(room))
        yield block[: len(block) - room.value].tobytes()
    if status != SUCCESS:
        raise ValueError("libjxl could not encode it")
