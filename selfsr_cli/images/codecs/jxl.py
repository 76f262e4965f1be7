"""JPEG XL. libjxl turns the picture as its header says; EXIF's orientation only repeats that."""

from collections.abc import Iterator
from ctypes import byref, c_float, c_int64, c_size_t, c_void_p
from typing import BinaryIO

import imagecodecs
import numpy as np

from selfsr_cli.core.frame import Compression, Pixels
from selfsr_cli.errors import ImageError
from selfsr_cli.images.boxes import read_boxes
from selfsr_cli.images.codecs import libjxl
from selfsr_cli.images.codecs.libjxl import BasicInfo, ColourEncoding, FrameHeader, call, library
from selfsr_cli.images.conversion import HDR_TRANSFERS, SRGB
from selfsr_cli.images.formats import FORMATS
from selfsr_cli.images.metadata import Metadata, xmp
from selfsr_cli.images.metadata.exif import Exif
from selfsr_cli.images.output import Output
from selfsr_cli.images.picture import Animation, Layout, PictureFile, refuse_kind

_PRIMARIES = {1: 1, 9: 9, 12: 11}  # libjxl's numbers by H.273's; those of transfer functions are the same
_TRANSFERS = {1: 1, 6: 1, 14: 1, 15: 1, 2: 13, 8: 8, 13: 13, 16: 16, 18: 18}
_EFFORT, _QUICK = 0, 3  # an option of the encoder, and its value
_LONGEST_BOX = 64 << 20


class Reader(PictureFile):
    natural_format = FORMATS["jxl"]

    def _read_header(self) -> list[Layout]:
        self.info, frame, delays = BasicInfo(), FrameHeader(), []
        for decoder, event in libjxl.events(self._data, libjxl.COLOUR_ENCODING | libjxl.FRAME):
            if event == libjxl.COLOUR_ENCODING:
                call("DecoderGetBasicInfo", decoder, byref(self.info))
                self.cicp, self.icc = self._choose_space(decoder), libjxl.profile_of(decoder)
            else:
                call("DecoderGetFrameHeader", decoder, byref(frame))
                delays.append(1000 * frame.duration * self.info.tps_denominator / (self.info.tps_numerator or 1))
        info = self.info
        if info.num_extra_channels > bool(info.alpha_bits):
            refuse_kind("a JPEG XL with channels besides colour and alpha")
        if len(delays) > 1:
            self.animation = Animation(lambda: delays, info.num_loops)
        self.boxes = dict(_metadata_boxes(self._data))
        self.lossless = bool(info.uses_original_profile) and b"jbrd" not in self.boxes  # which marks a repacked JPEG
        is_float, bits = info.exponent_bits_per_sample, info.bits_per_sample
        dtype = "float32" if bits > 16 else "float16" if is_float else "uint16" if bits > 8 else "uint8"
        return [Layout.of((info.ysize, info.xsize), info.num_color_channels, bool(info.alpha_bits), dtype)] * len(
            delays
        )

    def _choose_space(self, decoder: c_void_p) -> tuple[int, int] | None:
        """Its code points, if it has such. Lossy pixels cannot be had in the space of just any profile."""
        space = ColourEncoding()
        if library.JxlDecoderGetColorAsEncodedProfile(decoder, libjxl.ORIGINAL, byref(space)) != libjxl.SUCCESS:
            if not self.info.uses_original_profile:
                library.JxlColorEncodingSetToSRGB(byref(space), self.info.num_color_channels == 1)
                space.primaries = _PRIMARIES[12]
                call("DecoderSetPreferredColorProfile", decoder, byref(space))
            return None
        numbers = {ours: theirs for theirs, ours in _PRIMARIES.items()}
        primaries = 1 if self.info.num_color_channels == 1 else numbers.get(space.primaries)
        return (primaries, space.transfer_function) if primaries and space.white_point == 1 else None

    def _read_metadata(self, page: int) -> Metadata:
        block, is_hdr = self.boxes.get(b"Exif", b""), bool(self.cicp and self.cicp[1] in HDR_TRANSFERS)
        return Metadata(
            icc=b"" if is_hdr or self.cicp == SRGB else self.icc,
            cicp=self.cicp if is_hdr else None,
            exif=Exif.of_block(block[4 + int.from_bytes(block[:4]) :]),
            xmp=self.boxes.get(b"xml ", b""),
        )

    def _compression(self, page: int) -> Compression | None:
        if b"jbrd" in self.boxes:
            return Compression("jpeg")
        return None if self.lossless else Compression("jxl", bits=self._bits_per_pixel)

    def _decode(self) -> Iterator[Pixels]:
        layout = self.layouts[0]
        for decoder, event in libjxl.events(self._data, libjxl.COLOUR_ENCODING | libjxl.FULL_IMAGE):
            if event == libjxl.COLOUR_ENCODING:
                self._choose_space(decoder)
            elif event == libjxl.NEED_BUFFER:
                pixels = np.empty((*layout.size, layout.channels), layout.dtype)
                call("DecoderSetImageOutBuffer", decoder, *libjxl.buffer_of(pixels))
            else:
                yield pixels


def _metadata_boxes(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    for name, content in read_boxes(data if data[4:8] == b"JXL " else b"", skipping=(b"jxlc", b"jxlp", b"jbrd")):
        if name == b"brob" and content[:4] in (b"Exif", b"xml "):
            name, content = content[:4], bytes(imagecodecs.brotli_decode(content[4:], out=_LONGEST_BOX))
        yield name, content


def write(file: BinaryIO, output: Output) -> None:
    metadata = output.metadata
    tags = metadata.exif.with_resolution(metadata.dpi, metadata.shape).block()
    packet = xmp.with_record(metadata.xmp, output.record)
    with libjxl.created("Encoder") as encoder:
        call("EncoderUseBoxes", encoder)
        settings = _started(encoder, output)
        for name, content in ((b"xml ", packet), (b"Exif", tags and bytes(4) + tags)):
            if content:
                call("EncoderAddBox", encoder, name, content, c_size_t(len(content)), 0)
        delays = output.animation.delays() if output.animation else [0]
        for number, (strips, delay) in enumerate(zip(output.frames, delays, strict=True), 1):
            pixels = np.ascontiguousarray(np.concatenate(list(strips)))
            if output.animation:  # a frame of no duration would be only a layer of the next
                call("EncoderSetFrameHeader", settings, byref(FrameHeader(max(round(delay), 1))))
            call("EncoderAddImageFrame", settings, *libjxl.buffer_of(pixels))
            if number == len(delays):
                library.JxlEncoderCloseInput(encoder)
            file.writelines(libjxl.output_of(encoder))


def _started(encoder: c_void_p, output: Output) -> c_void_p:
    """Describe the picture, and return the settings for its frames."""
    layout, metadata, info = output.layout, output.metadata, BasicInfo()
    library.JxlEncoderInitBasicInfo(byref(info))
    info.ysize, info.xsize = layout.size
    info.bits_per_sample = 8 * layout.dtype.itemsize
    info.exponent_bits_per_sample = {"float16": 5, "float32": 8}.get(layout.dtype.name, 0)
    info.num_color_channels, info.uses_original_profile = layout.colours, output.lossless
    if layout.alpha:
        info.num_extra_channels = 1
        info.alpha_bits, info.alpha_exponent_bits = info.bits_per_sample, info.exponent_bits_per_sample
    if output.animation:
        info.have_animation, info.tps_numerator, info.tps_denominator = 1, 1000, 1
        info.num_loops = output.animation.plays
    call("EncoderSetBasicInfo", encoder, byref(info))

    space, (primaries, transfer) = ColourEncoding(), metadata.cicp or SRGB
    if primaries not in (*_PRIMARIES, 2, 5, 6) or transfer not in _TRANSFERS:
        raise ImageError("has a colour space that JPEG XL cannot name. Use -f png.")
    library.JxlColorEncodingSetToSRGB(byref(space), layout.colours == 1)
    space.primaries, space.transfer_function = _PRIMARIES.get(primaries, 1), _TRANSFERS[transfer]
    profile = b"" if metadata.cicp else metadata.icc
    if not profile or library.JxlEncoderSetICCProfile(encoder, profile, c_size_t(len(profile))) != libjxl.SUCCESS:
        output.lost.extend(["an ICC profile that does not fit"] * bool(profile))
        call("EncoderSetColorEncoding", encoder, byref(space))

    settings = c_void_p(library.JxlEncoderFrameSettingsCreate(encoder, None))
    call("EncoderFrameSettingsSetOption", settings, _EFFORT, c_int64(_QUICK))
    if output.lossless:
        call("EncoderSetFrameLossless", settings, 1)
    else:
        library.JxlEncoderDistanceFromQuality.restype = c_float
        distance = max(library.JxlEncoderDistanceFromQuality(c_float(output.quality)), 0.1)
        call("EncoderSetFrameDistance", settings, c_float(distance))
    return settings
