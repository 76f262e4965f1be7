"""The TIFF tags that say what a measurement's pixels stand for: GeoTIFF's, GDAL's, ImageJ's, OME's and tifffile's."""

import json
import re
from functools import partial

import numpy as np

from selfsr_cli.images.ifd import DOUBLE, Directory, Tag, number_in, rational, text, text_in
from selfsr_cli.images.metadata.exif import DESCRIPTION, X_RESOLUTION, Y_RESOLUTION
from selfsr_cli.images.metadata.placement import Placement

PHOTOMETRIC, SAMPLES, PLANAR, COLOUR_MAP, GDAL_METADATA, NO_DATA = 262, 277, 284, 320, 42112, 42113
_PIXEL_SCALE, _TIE_POINTS, _MATRIX, _GEO_KEYS, _RPC = 33550, 33922, 34264, 34735, 50844
COORDINATES = {_PIXEL_SCALE, _TIE_POINTS, _MATRIX, _GEO_KEYS, 34736, 34737, _RPC}
_IMAGEJ_METADATA = {50838, 50839}
_RASTER_TYPE, _PIXEL_IS_POINT = 1025, 2
_OME_ACROSS, _OME_DOWN = ("X", "X1", "X2", "Width", "RadiusX", "A02"), ("Y", "Y1", "Y2", "Height", "RadiusY", "A12")


def revised(tags: Directory, placement: Placement, strip: bool) -> Directory:
    """For the same ground or specimen, on the output's pixels."""
    description = text_in(tags, DESCRIPTION)
    if strip:
        private = {*COORDINATES, *_IMAGEJ_METADATA, *([DESCRIPTION] if description.startswith(b"<") else [])}
        tags = {code: tag for code, tag in tags.items() if code not in private}
    fresh = _coordinates(tags, placement)
    for code, factor in ((X_RESOLUTION, placement.across), (Y_RESOLUTION, placement.down)):
        if density := number_in(tags, code):
            fresh[code] = rational(density * factor)
    if DESCRIPTION in tags:
        shaped = partial(_shaped, ends_with_samples=SAMPLES in tags)
        revise = _imagej if description.startswith(b"ImageJ") else _ome if description.startswith(b"<") else shaped
        fresh[DESCRIPTION] = text(revise(description, placement))
    if GDAL_METADATA in tags:
        fresh[GDAL_METADATA] = text(_without_statistics(text_in(tags, GDAL_METADATA)))
    return tags | fresh


def stated_in(tags: Directory) -> list[str]:
    """What a format without these tags would lose."""
    found = {
        "coordinates": COORDINATES & set(tags),
        "the no-data value": NO_DATA in tags,
        "calibration": X_RESOLUTION in tags or text_in(tags, DESCRIPTION).startswith(b"<"),
    }
    return [name for name, is_stated in found.items() if is_stated]


def _coordinates(tags: Directory, placement: Placement) -> Directory:
    values = {code: np.array(tags[code].value, float) for code in COORDINATES & set(tags) if tags[code].type == DOUBLE}
    factors = np.array([placement.across, placement.down])
    keys = np.reshape(
        tags[_GEO_KEYS].value[: len(tags[_GEO_KEYS].value) // 4 * 4] if _GEO_KEYS in tags else (), (-1, 4)
    )
    # A raster of points counts from the centre of its first pixel, and that centre moves.
    is_point = any(key == _RASTER_TYPE and value == _PIXEL_IS_POINT for key, _, _, value in keys)
    shift = (factors - 1) / 2 * is_point  # the old origin, in new pixels
    if _PIXEL_SCALE in values:
        values[_PIXEL_SCALE][:2] /= factors
    if _TIE_POINTS in values:
        points = values[_TIE_POINTS].reshape(-1, 6)
        points[:, :2] *= factors
        if _PIXEL_SCALE in values:  # many readers take the tie point to be at the origin, so it stays there
            points[:, 3:5] -= shift * values[_PIXEL_SCALE][:2] * (1, -1)
        else:
            points[:, :2] += shift
    if _MATRIX in values:
        matrix = values[_MATRIX].reshape(4, 4)
        matrix[:, :2] /= factors
        matrix[:, 3] -= matrix[:, :2] @ shift
    if _RPC in values:  # offsets and scales of line and sample, which always count from a pixel's centre
        values[_RPC][2:4] = (values[_RPC][2:4] + 0.5) * factors[::-1] - 0.5
        values[_RPC][7:9] *= factors[::-1]
    return {code: Tag(DOUBLE, tuple(numbers)) for code, numbers in values.items()}


def _imagej(description: bytes, placement: Placement) -> bytes:
    """Its pixel size is in the resolution tags. Only the origin is stated in pixels."""

    def moved(line: re.Match[bytes]) -> bytes:
        return b"%sorigin=%r" % (line[1], float(line[2]) * (placement.across if line[1] == b"x" else placement.down))

    return re.sub(rb"(?m)^([xy])origin=(.+)", moved, description)


def _shaped(description: bytes, placement: Placement, ends_with_samples: bool) -> bytes:
    fields = json.loads(description)
    shape = fields["shape"]
    place = max(
        index
        for index in range(len(shape) - 1 - ends_with_samples)
        if tuple(shape[index : index + 2]) == placement.before
    )
    shape[place : place + 2] = placement.after
    fields.pop("truncated", None)
    return json.dumps(fields).encode()


def _ome(description: bytes, placement: Placement) -> bytes:
    from lxml import etree

    root = etree.fromstring(description, etree.XMLParser(resolve_entities=False, huge_tree=True))
    for pixels in root.iter("{*}Pixels"):
        before = int(pixels.get("SizeY")), int(pixels.get("SizeX"))
        for axis, old, new in zip("YX", before, placement.pages.get(before, before), strict=True):
            pixels.set(f"Size{axis}", str(new))
            if length := pixels.get(f"PhysicalSize{axis}"):
                pixels.set(f"PhysicalSize{axis}", repr(float(length) * old / new))
        if pixels.get("Type") == "bit":
            pixels.set("Type", "uint8")
        if "BigEndian" in pixels.attrib:
            pixels.set("BigEndian", "false")
    for reference in list(root.iter("{*}UUID")):  # one to the file itself carries the source's name
        if reference.text == root.get("UUID"):
            reference.getparent().remove(reference)
    for shape in (node for region in root.iter("{*}ROI") for node in region.iter("*")):
        for names, factor in ((_OME_ACROSS, placement.across), (_OME_DOWN, placement.down)):
            shape.attrib.update({name: repr(float(shape.get(name)) * factor) for name in names if name in shape.attrib})
        if points := shape.get("Points"):
            pairs = (map(float, pair.split(",")) for pair in points.split())
            shape.set("Points", " ".join(f"{x * placement.across},{y * placement.down}" for x, y in pairs))
    return bytes(etree.tostring(root, encoding="UTF-8", xml_declaration=True))


def _without_statistics(items: bytes) -> bytes:
    from lxml import etree

    root = etree.fromstring(items, etree.XMLParser(resolve_entities=False, huge_tree=True))
    for item in root.xpath("Item[starts-with(@name, 'STATISTICS_') or @domain = 'IMAGE_STRUCTURE']"):
        root.remove(item)
    return bytes(etree.tostring(root, encoding="utf-8"))
