"""BMP, read by Pillow."""

from PIL.BmpImagePlugin import BmpImageFile

from selfsr_cli.images import pillow
from selfsr_cli.images.metadata import Metadata


class Reader(pillow.Reader):
    plugin = BmpImageFile

    def _read_metadata(self, page: int) -> Metadata:
        across, down = (round(dpi, 1) for dpi in self.image.info.get("dpi", (0, 0)))
        return Metadata(dpi=(across, down) if across and down else None)
