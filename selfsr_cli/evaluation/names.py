"""What the outputs of `degrade`, `evaluate` and `compare` are called."""

import os

from selfsr_cli.batch.planning.names import Candidate, Naming
from selfsr_cli.images.formats import FORMATS, format_of_suffix


class LosslessNaming(Naming):
    """PNG, unless -o names a file. A TIFF stays one, for its float values, CMYK and pages."""

    def candidate(self, source: str, folder: str, labelled: bool) -> Candidate:
        is_tiff = format_of_suffix(os.path.splitext(source)[1]) == FORMATS["tiff"]
        return Naming(self.output, self.label, FORMATS["tiff" if is_tiff else "png"], self.keeps_books).candidate(
            source, folder, labelled
        )


class SheetNaming(Naming):
    """PNG, and labelled under -o too, so that a comparison never takes the place of an upscaled image."""

    def candidate(self, source: str, folder: str, labelled: bool) -> Candidate:
        return Naming(self.output, self.label, FORMATS["png"], keeps_books=False).candidate(
            source, folder, labelled=True
        )
