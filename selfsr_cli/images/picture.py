"""An image file that has been opened: what its header says at once, its metadata and pixels on demand."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from io import SEEK_END
from typing import Any, BinaryIO, NoReturn, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from selfsr_cli.core.frame import Compression, Frame, Pixels, Size
from selfsr_cli.errors import ImageError
from selfsr_cli.images.formats import FORMATS, Encoding, Format
from selfsr_cli.images.metadata import Metadata
from selfsr_cli.images.orientation import upright_compression, upright_pixels
from selfsr_cli.lazy import lazy

Result = TypeVar("Result")


@dataclass(frozen=True)
class Layout:
    """The shape of one frame or page."""

    size: Size  # upright
    colours: int = 3
    alpha: bool = False
    bits: int = 8  # 10 and 12 are stretched to fill uint16; 32 stands for `wide_type`
    wide_type: str = "float32"  # any but uint8 and uint16
    bands: tuple[int, ...] = ()  # between colour and alpha, each with its kind as TIFF's ExtraSamples numbers it
    is_measurement: bool = False
    no_data: float | None = None
    alpha_is_mask: bool = False  # a TIFF stores it as a page of its own

    @classmethod
    def of(cls, size: Size, colours: int, alpha: bool, dtype: DTypeLike) -> "Layout":
        name = np.dtype(dtype).name
        return cls(size, colours, alpha, {"bool": 8, "uint8": 8, "uint16": 16}.get(name, 32), name)

    @property
    def channels(self) -> int:
        return self.colours + len(self.bands) + self.alpha

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype({8: "uint8", 32: self.wide_type}.get(self.bits, "uint16"))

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

    @property
    def natural_format(self) -> Format:
        """Its own, or the nearest that is written."""
        is_plain = all(each.bits < 32 and each.colours < 4 and not each.bands for each in self.layouts)
        return FORMATS["png" if is_plain and (self.animation or len(self.layouts) == 1) else "tiff"]

    def copy_as(self, file: BinaryIO, encoding: Encoding, record: str) -> list[str] | None:
        """Write it without coding its pixels again and return the metadata that is lost, or None if that cannot be."""
        return None

    def for_each_file(self, encoding: Encoding, call: "Callable[[Picture, Encoding], Result]") -> list[Result]:
        """Call it with each picture that is encoded on its own: this one, or a book's pages."""
        return [call(self, encoding)]

    @abstractmethod
    def metadata(self, page: int = 0) -> Metadata: ...

    @abstractmethod
    def frames(self) -> Iterator[Frame]:
        """Decode one frame or page after another."""


class Book(Picture):
    """Pictures that each have a file of their own, within one file."""

    @abstractmethod
    def rewrite(
        self, file: BinaryIO, encoding: Encoding, record: str, write: Callable[[BinaryIO, Picture, Encoding], None]
    ) -> None:
        """Write the book again, with what `write` puts into an empty file for each of its pages."""


class PlainPicture(Picture):
    """Pixels that come from no file."""

    def __init__(self, frame: Frame) -> None:
        self.frame = frame
        self.layouts = [Layout.of(frame.size, frame.colours, frame.alpha, frame.pixels.dtype)]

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
            compression = stored and upright_compression(stored, layout.size, orientation)
            yield Frame(pixels, layout.alpha, compression, len(layout.bands), layout.is_measurement, layout.no_data)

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
        if isinstance(error, NotImplementedError) or str(error).startswith("Unsupported"):  # as Pillow puts it
            refuse_kind(library_message(error))
        raise ImageError(
            f"is damaged or cut short ({library_message(error)}). Copy or export the file again."
        ) from error


def refuse_kind(kind: str) -> NoReturn:
    """For a file that is valid, as far as we know."""
    raise ImageError(f"is of a kind that selfsr does not read ({kind}). Save it as PNG or a plain TIFF.")


def library_message(error: Exception) -> str:
    """The first line of a library's complaint, safe for a terminal: it may quote the file."""
    lines = (str(error) or type(error).__name__).strip().splitlines()
    return "".join(character if character.isprintable() else "?" for character in "".join(lines[:1])[:160])
