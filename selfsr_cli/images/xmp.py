"""Edits to an XMP packet. They work on its text, so that everything else stays byte for byte."""

import re

from selfsr_cli.images.record import MARKED_RECORD

_STALE = (
    rb"tiff:(?:Orientation|ImageWidth|ImageLength)|exif:(?:Pixel[XY]Dimension|FocalPlane\w+|Subject(?:Area|Location))"
    rb"|x[am]p:Thumbnails|selfsr:\w+"
    # These describe gain maps, depth maps and video that follow the source's pixels in its file.
    rb"|hdrgm:\w+|G?Container:Directory|G?Camera:(?:MotionPhoto|MicroVideo)\w*|xmpNote:HasExtendedXMP"
)
_RESOLUTION = rb"|tiff:(?:[XY]Resolution|ResolutionUnit)"
_OWN_DESCRIPTION = b'<rdf:Description rdf:about="" xmlns:selfsr="urn:selfsr:record:1"%s/>'
_EMPTY = (
    b'<?xpacket begin="\xef\xbb\xbf" id="W5M0MpCehiHzreSzNTczkc9d"?><x:xmpmeta xmlns:x="adobe:ns:meta/">'
    b'<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"></rdf:RDF></x:xmpmeta><?xpacket end="w"?>'
)
_CONTENT = re.compile(rb"<rdf:RDF\b[^<>]*>(.*)</rdf:RDF>", re.DOTALL)


def orientation(packet: bytes) -> int | None:
    found = re.search(rb"tiff:Orientation(?:=[\"']|>)([1-8])", packet) if packet else None
    return int(found[1]) if found else None


def without_stale(packet: bytes, resolution: bool) -> bytes:
    """Remove the properties that no longer hold for the output, and any earlier record."""
    if not packet:
        return packet
    names = _STALE + _RESOLUTION if resolution else _STALE
    packet = re.sub(rb"(?s)<(%s)(?:\s[^<>]*)?(?:/>|(?<!/)>.*?</\1\s*>)" % names, b"", packet)
    attribute = re.compile(rb"""\s(?:%s)\s*=\s*(?:"[^"]*"|'[^']*')""" % names)
    packet = re.sub(rb"<rdf:Description\b[^<>]*", lambda element: attribute.sub(b"", element[0]), packet)
    return MARKED_RECORD.sub(b"", packet.replace(_OWN_DESCRIPTION % b"", b"")).rstrip(b"\0")


def with_record(packet: bytes, record: bytes, last: bool = False) -> bytes:
    """Add a marked record as the first description, or the last in formats that end with their XMP."""
    if not record:
        return packet
    content = _CONTENT.search(packet)
    if not content:
        return with_record(_EMPTY, record)
    place = content.end(1) if last else content.start(1)
    return packet[:place] + _OWN_DESCRIPTION % (b' selfsr:record="%s"' % record) + packet[place:]
