"""An image file that has been opened: what its header says at once, its metadata and pixels on demand."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from io import SEEK_END
from typing import BinaryIO

import numpy as np

from selfsr_cli.core.frame import Compression, Frame, Pixels, Size
from selfsr_cli.errors import ImageError
from selfsr_cli.images.formats import FORMATS, Format
from selfsr_cli.images.metadata import Metadata
from selfsr_cli.images.orientation import upright_compression, upright_pixels
from selfsr_cli.lazy import lazy


@dataclass(frozen=True)
class Layout:
    """The shape of one frame or page."""

    size: Size  # upright
    colours: int = 3
    alpha: bool = False
    bits: int = 8  # 10 and 12 are stretched to fill uint16; 32 is float32
    float_stored_as: str = "float32"  # the file's own sample type, where that is read as float32

    @property
    def channels(self) -> int:
        return self.colours + self.alpha

    @property
    def dtype(self) -> np.dtype[np.uint8 | np.uint16 | np.float32]:
        return np.dtype({8: "uint8", 32: "float32"}.get(self.bits, "uint16"))

    @property
    def area(self) -> int:
        return self.size[0] * self.size[1]

    @property
    def nbytes(self) -> int:
        return self.area * self.channels * self.dtype.itemsize

    def from_opencv(self, pixels: Pixels) -> Pixels:
        """This layout's channels, from grey, BGR or BGRA."""
        order = [2, 1, 0][-self.colours :] + [-1] * self.alpha
        return np.atleast_3d(pixels)[..., order]


@dataclass(frozen=True)
class Animation:
    delays: Callable[[], Sequence[float]]  # milliseconds for each frame; AVIF tells them only by decoding
    plays: int  # 0 for ever


class Picture(ABC):
    """One still, the pages of a document, or the frames of an animation."""

    layouts: list[Layout]
    animation: Animation | None = None
    lossless = True
    file_bytes = 0
    decodes_all_at_once = False
    natural_format: Format = FORMATS["png"]  # its own, or the nearest that is written

    @abstractmethod
    def metadata(self, page: int = 0) -> Metadata: ...

    @abstractmethod
    def frames(self) -> Iterator[Frame]:
        """Decode one frame or page after another."""


class PlainPicture(Picture):
    """Pixels that come from no file."""

    def __init__(self, frame: Frame) -> None:
        self.frame = frame
        self.layouts = [Layout(frame.size, frame.colours, frame.alpha, 8 * frame.pixels.itemsize)]

    def metadata(self, page: int = 0) -> Metadata:
        return Metadata()

    def frames(self) -> Iterator[Frame]:
        yield self.frame


class PictureFile(Picture):
    """What the readers share: turning upright, and reporting whatever a library raises as damage."""

    def __init__(self, file: BinaryIO) -> None:
        self.file = file
        self.file_bytes = file.seek(0, SEEK_END)
        file.seek(0)
        with reporting_damage():
            self.layouts = self._read_header()
            if not self.layouts or not all(layout.area > 0 for layout in self.layouts):
                raise ValueError("it has no pixels")

    def metadata(self, page: int = 0) -> Metadata:
        with reporting_damage():
            return self._read_metadata(page)

    def frames(self) -> Iterator[Frame]:
        decoded = self._decode()
        for page, layout in enumerate(self.layouts):
            with reporting_damage():
                orientation = self._orientation(page)
                pixels = upright_pixels(np.atleast_3d(next(decoded)), orientation)
                if pixels.shape != (*layout.size, layout.channels) or pixels.dtype != layout.dtype:
                    raise ValueError("its pixels do not match its header")
                stored = self._compression(page)
            yield Frame(pixels, layout.alpha, stored and upright_compression(stored, layout.size, orientation))

    @lazy
    def _data(self) -> bytes:
        position = self.file.tell()  # a library may be in the middle of reading
        self.file.seek(0)
        data = self.file.read()
        self.file.seek(position)
        return data

    @lazy
    def _bits_per_pixel(self) -> float:
        """What the file spends on its pixels, which tells how coarsely they were coded."""
        metadata = self._read_metadata(0)
        spent = self.file_bytes - len(metadata.icc) - len(metadata.xmp) - len(metadata.exif.block())
        return 8 * max(spent, 0) / sum(layout.area for layout in self.layouts)

    @abstractmethod
    def _read_header(self) -> list[Layout]: ...

    @abstractmethod
    def _decode(self) -> Iterator[Pixels]:
        """Each frame's pixels, not yet turned."""

    def _read_metadata(self, page: int) -> Metadata:
        return Metadata()

    def _orientation(self, page: int) -> int:
        return 1

    def _compression(self, page: int) -> Compression | None:
        return None


@contextmanager
def reporting_damage() -> Iterator[None]:
    try:
        yield
    except (ImageError, MemoryError):
        raise
    except Exception as error:  # decoders raise all kinds, from SyntaxError to IndexError
        if isinstance(error, OSError) and error.errno:
            raise
        raise ImageError(
            f"is damaged or cut short ({library_message(error)}). Copy or export the file again."
        ) from error


def library_message(error: Exception) -> str:
    """The first line of a library's complaint, safe for a terminal: it may quote the file."""
    lines = (getattr(error, "detail", "") or str(error) or type(error).__name__).strip().splitlines()
    return "".join(character if character.isprintable() else "?" for character in "".join(lines[:1])[:160])
