"""What a command makes of a picture."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, BinaryIO

from selfsr_cli.pipeline.sizes import Sizing

if TYPE_CHECKING:
    from selfsr_cli.core.degradation.model import Degradation
    from selfsr_cli.images.picture import Picture
    from selfsr_cli.pipeline.rendering import Rendering


@dataclass(frozen=True)
class Operation:
    """Upscaling. The other commands that make an image from an image override what differs."""

    sizing: Sizing

    def asked(self, request: str) -> str:
        """All that shapes an output, given what the request says of that."""
        return request

    def picture(self, file: BinaryIO) -> "Picture":
        from selfsr_cli.images.reading import open_picture

        return open_picture(file)

    def sizes(self, picture: "Picture") -> list[tuple[int, int]]:
        if not self.sizing.paper:
            return [self.sizing.of(layout.size) for layout in picture.layouts]
        pages = enumerate(picture.layouts)
        return [self.sizing.of(layout.size, picture.metadata(page).pixel_height) for page, layout in pages]

    def renderer(self) -> "Callable[[Rendering], Degradation | None]":
        """The call that writes an output, and returns the degradation that it assumed."""
        from selfsr_cli.pipeline.upscaling import render

        return render
