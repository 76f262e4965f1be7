"""DDS, read by Pillow. Only the largest of its mipmaps."""

import struct

from PIL.DdsImagePlugin import DdsImageFile

from selfsr_cli.images import pillow
from selfsr_cli.images.picture import Layout, refuse_kind

_CUBE_OR_VOLUME = 0x200200


class Reader(pillow.Reader):
    plugin = DdsImageFile

    def _read_header(self) -> list[Layout]:
        layouts = super()._read_header()
        four_cc, capabilities, array_size = struct.unpack_from("<84x4s24xI24xI", self._data[:144].ljust(144))
        # Pillow would give the first face alone, and clip HDR to 8 bits.
        if capabilities & _CUBE_OR_VOLUME or (four_cc == b"DX10" and array_size > 1):
            refuse_kind("a DDS cube map, volume or array")
        if str(getattr(self.image, "pixel_format", "")).startswith("BC6"):
            refuse_kind("a DDS in BC6H")
        return layouts
