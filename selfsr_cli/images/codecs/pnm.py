"""Netpbm's PBM, PGM, PPM, PAM and PFM. Pillow cuts deep colour to 8 bits, and OpenCV ignores the largest value."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from selfsr_cli.core.frame import Pixels
from selfsr_cli.images.picture import Layout, PictureFile
from selfsr_cli.images.samples import stretched

_FIELD = rb"(?:\s|#[^\r\n]*)++([-+.\de]+)"
_HEADER = re.compile(rb"P([14])%s%s()\s|P([2356Ff])%s%s%s\s|P(7)\n(?s:(.*?))ENDHDR\n" % ((_FIELD,) * 5))


class Reader(PictureFile):
    def _read_header(self) -> list[Layout]:
        self.headers, layouts, place = [], [], 0
        while header := _HEADER.match(self._data, place):  # pictures may follow one another
            kind, *fields = (group for group in header.groups() if group is not None)
            channels = 3 if kind in b"36F" else 1
            if kind == b"7":
                named = dict(re.findall(rb"(?m)^\s*(\w+)\s+(\d+)", fields[0]))
                fields, channels = [named[key] for key in (b"WIDTH", b"HEIGHT", b"MAXVAL")], int(named[b"DEPTH"])
            width, height, most = int(fields[0]), int(fields[1]), float(fields[2] or 1)
            if not 1 <= channels <= 4 or (kind.isdigit() and not 1 <= most <= 65535):
                raise NotImplementedError(f"a PNM of {channels} channels up to {most:g}")
            dtype = "float32" if kind in b"Ff" else "uint8" if most < 256 else "uint16"
            colours = 4 if b"TUPLTYPE CMYK" in header[0] else 3 if channels > 2 else 1
            layout = Layout.of((height, width), colours, channels > colours, dtype)
            layouts.append(replace(layout, is_measurement=kind == b"f"))
            length = self.file_bytes if kind in b"123" else -(-width // 8) * height if kind == b"4" else layout.nbytes
            start = header.end() + (b"\r\n" in header[0] and self._data.startswith(b"\r\n", header.end() - 1))
            place = start + length
            self.headers.append((kind, most, slice(start, place)))
        return layouts

    def _decode(self) -> Iterator[Pixels]:
        for (kind, most, place), layout in zip(self.headers, self.layouts, strict=True):
            data, shape = memoryview(self._data)[place], (*layout.size, layout.channels)
            if kind in b"Ff":  # from the bottom up, and the sign of `most` is the byte order
                yield np.frombuffer(data, "<f4" if most < 0 else ">f4").reshape(shape)[::-1].astype(np.float32)
                continue
            samples: Pixels
            if kind in b"123":
                numbers = re.finditer(rb"\d" if kind == b"1" else rb"\d+", re.sub(rb"#[^\r\n]*", b"", data))
                samples = np.fromiter((int(number[0]) for number in numbers), np.uint16, math.prod(shape))
            elif kind == b"4":
                samples = np.unpackbits(np.frombuffer(data, np.uint8).reshape(shape[0], -1), 1, shape[1])
            else:
                samples = np.frombuffer(data, layout.dtype.newbyteorder(">"))
            pixels = stretched(samples.reshape(shape), int(most))
            yield ~pixels if kind in b"14" else pixels
