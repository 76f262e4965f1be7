"""What the outputs of `degrade`, `evaluate` and `compare` are called."""

import os

from selfsr_cli.batch.names import Naming, Wish
from selfsr_cli.images.formats import FORMATS, format_of_suffix


class LosslessNaming(Naming):
    """PNG, unless -o names a file. A TIFF stays one, for its float values, CMYK and pages."""

    def wish(self, source: str, folder: str, labelled: bool) -> Wish:
        is_tiff = format_of_suffix(os.path.splitext(source)[1]) == FORMATS["tiff"]
        return Naming(self.output, self.label, FORMATS["tiff" if is_tiff else "png"]).wish(source, folder, labelled)


class SheetNaming(Naming):
    """PNG, and labelled under -o too, so that a comparison never takes the place of an upscaled image."""

    def wish(self, source: str, folder: str, labelled: bool) -> Wish:
        return Naming(self.output, self.label, FORMATS["png"]).wish(source, folder, labelled=True)
