"""What a job's renderer is given."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import BinaryIO

from selfsr_cli.core.frame import Frame, Pixels, Size
from selfsr_cli.core.settings import Settings
from selfsr_cli.core.workers import Workers
from selfsr_cli.images.formats import Encoding
from selfsr_cli.images.picture import Picture
from selfsr_cli.images.writing import write_picture


@dataclass(frozen=True)
class Rendering:
    """One output in the making. The renderer runs on one of the `workers`, and calls `write` once."""

    file: BinaryIO
    picture: Picture
    frames: Iterator[Frame]  # the picture's, decoded
    sizes: list[Size]
    encoding: Encoding
    record: str
    settings: Settings
    workers: Workers
    advance: Callable[[int], None]  # to be told of output pixels as they are made
    lost: list[str] = field(default_factory=list)  # gains the metadata that is not kept

    def write(self, frames: Iterable[Iterable[Pixels]]) -> None:
        """Encode the strips of each new frame, with the picture's metadata."""
        self.lost.extend(write_picture(self.file, self.picture, self.sizes, frames, self.encoding, self.record))
