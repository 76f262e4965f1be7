"""BMP, read by Pillow."""

from collections.abc import Iterator

from PIL.BmpImagePlugin import BmpImageFile

from selfsr_cli.core.frame import Pixels
from selfsr_cli.images import pillow
from selfsr_cli.images.metadata import Metadata
from selfsr_cli.images.picture import Layout, PictureFile


class Reader(PictureFile):
    def _read_header(self) -> list[Layout]:
        self.image = image = BmpImageFile(self.file)
        return [Layout((image.height, image.width), 1 if image.mode in ("1", "L") else 3, image.mode == "RGBA")]

    def _read_metadata(self, page: int) -> Metadata:
        across, down = (round(dpi, 1) for dpi in self.image.info.get("dpi", (0, 0)))
        return Metadata(dpi=(across, down) if across and down else None)

    def _decode(self) -> Iterator[Pixels]:
        return pillow.to_frames(self.image, self.layouts[0], range(1))
