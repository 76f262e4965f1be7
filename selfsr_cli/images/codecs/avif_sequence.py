"""Animated AVIF, read by Pillow at 8 bits."""

from collections.abc import Iterator
from io import BytesIO

from PIL import AvifImagePlugin

from selfsr_cli import host
from selfsr_cli.core.frame import Compression, Pixels
from selfsr_cli.images import pillow
from selfsr_cli.images.codecs import heic, heif
from selfsr_cli.images.formats import FORMATS
from selfsr_cli.images.metadata import Metadata
from selfsr_cli.images.metadata.exif import Exif
from selfsr_cli.images.orientation import upright_size
from selfsr_cli.images.picture import Animation, Layout, PictureFile, reporting_damage


class Reader(PictureFile):
    natural_format = FORMATS["avif"]
    lossless = False

    def _read_header(self) -> list[Layout]:
        image = self._open()
        info = image.info  # Pillow states the container's orientation as EXIF
        icc, properties = info.get("icc_profile", b""), heif.primary_properties(self._data)
        cicp, shape = heic.stated_space(*heic.code_points(properties)[:2], icc), heic.stated_shape(properties)
        self.found = Metadata(icc, cicp, shape=shape, exif=Exif.of_block(info.get("exif")), xmp=info.get("xmp", b""))
        if image.n_frames > 1:
            self.animation = Animation(self._delays, plays=0)
        size = upright_size((image.height, image.width), self._orientation(0))
        return [Layout(size, 3 if image.mode.startswith("RGB") else 1, image.mode.endswith("A"))] * image.n_frames

    def _read_metadata(self, page: int) -> Metadata:
        return self.found

    def _orientation(self, page: int) -> int:
        return self.found.exif.orientation or 1

    def _compression(self, page: int) -> Compression:
        return Compression("avif", bits=self._bits_per_pixel)

    def _decode(self) -> Iterator[Pixels]:
        return pillow.to_frames(self._open(), self.layouts[0], range(len(self.layouts)))

    def _delays(self) -> list[float]:
        image = self._open()
        with reporting_damage():
            return [image.info["duration"] for _ in pillow.to_frames(image, self.layouts[0], range(len(self.layouts)))]

    def _open(self) -> AvifImagePlugin.AvifImageFile:
        host.hold_attribute(AvifImagePlugin, "DEFAULT_MAX_THREADS", 1)
        return AvifImagePlugin.AvifImageFile(BytesIO(self._data))
