"""What a format's `write` is given."""

from collections.abc import Iterator
from dataclasses import dataclass

from selfsr_cli.core.frame import Pixels
from selfsr_cli.images.metadata import Metadata
from selfsr_cli.images.picture import Animation, Layout


@dataclass(frozen=True)
class Output:
    """A picture that has been brought to what the format can hold."""

    layouts: list[Layout]
    pages: list[Metadata]  # for each page; an animation has one
    frames: Iterator[Iterator[Pixels]]  # the strips of each frame or page
    animation: Animation | None
    quality: int
    lossless: bool  # wanted, where the format has the choice
    record: bytes  # marked
    lost: list[str]  # metadata that is not kept; a writer adds what it finds no room for

    @property
    def layout(self) -> Layout:
        return self.layouts[0]

    @property
    def metadata(self) -> Metadata:
        return self.pages[0]
