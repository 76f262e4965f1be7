"""XMP packets. A property may be written as an attribute or as an element, under any prefix."""

import re
from collections.abc import Iterator
from hashlib import md5
from typing import Any

from selfsr_cli.images.metadata.placement import Placement
from selfsr_cli.images.metadata.regions import move_positions

Element = Any  # of lxml, which is imported only for files that have XMP
_RDF, _ADOBE, _GOOGLE = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}", "http://ns.adobe.com/", "http://ns.google.com/"
_OWN = "urn:selfsr:record:1"
_STALE = re.compile(
    rf"\{{({_ADOBE}tiff/1.0/\}}(Orientation|ImageWidth|ImageLength)|{_ADOBE}xap/1.0/\}}Thumbnails|{_OWN}\}}.*"
    rf"|{_ADOBE}exif/1.0/\}}(Pixel[XY]Dimension|FocalPlane.*|Subject(Area|Location))|{_ADOBE}xmp/note/\}}HasExtendedXMP"
    # These hold or describe gain maps, depth maps, second views and video that go with the source's pixels.
    rf"|{_ADOBE}hdr-gain-map/.*|{_GOOGLE}photos/(1.0/(container|image|depthmap)|dd)/.*"
    rf"|{_GOOGLE}photos/1.0/camera/\}}(MotionPhoto|MicroVideo).*)"
)
_RESOLUTION = re.compile(rf"\{{{_ADOBE}tiff/1.0/\}}([XY]Resolution|ResolutionUnit)")
_PACKET = b'<?xpacket begin="\xef\xbb\xbf" id="W5M0MpCehiHzreSzNTczkc9d"?>%s<?xpacket end="w"?>'
_HOLDING = (
    b'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="%s">%%s</rdf:RDF></x:xmpmeta>' % _RDF[1:-1].encode()
)
_ONLY_RECORD = _PACKET % _HOLDING % b'<rdf:Description rdf:about="" xmlns:selfsr="%s" selfsr:record="%s"/>'


def orientation(packet: bytes) -> int | None:
    for node in _descriptions(_parsed(packet)):
        name = f"{{{_ADOBE}tiff/1.0/}}Orientation"
        if (value := (node.get(name) or node.findtext(name, "")).strip()) in set("12345678"):
            return int(value)
    return None


def revised(packet: bytes, placement: Placement, turned_by: int, resolution: bool) -> bytes | None:
    """With positions moved, and without what no longer holds or any earlier record. None if it is not XMP."""
    if (graph := _parsed(packet)) is None:
        return None if packet.strip(b"\0 \n") else b""
    for node in _descriptions(graph):
        for name in [*node.attrib, *(child.tag for child in node.iterchildren("*"))]:
            if _STALE.fullmatch(name) or (resolution and _RESOLUTION.fullmatch(name)):
                node.attrib.pop(name) if name in node.attrib else node.remove(node.find(name))
        if not len(node) and set(node.attrib) <= {_RDF + "about"}:
            graph.remove(node)
    move_positions(graph, placement, turned_by)
    return _packed(graph) if _descriptions(graph) else b""


def with_record(packet: bytes, record: bytes, last: bool = False) -> bytes:
    """Add a marked record as the first description, or the last in formats that end with their XMP."""
    if not record:
        return packet
    if (graph := _parsed(packet)) is None:
        return _ONLY_RECORD % (_OWN.encode(), record)
    graph.insert(len(graph) * last, _description(graph, "selfsr", _OWN, record=record.decode()))
    return _packed(graph)


def joined(packet: bytes, extension: bytes) -> bytes:
    """One packet from the two parts that a JPEG stores."""
    graph = _parsed(packet) if extension else None
    if graph is None:
        return packet or extension
    graph.extend(_descriptions(_parsed(extension)))
    return _packed(graph)


def split(packet: bytes, most: int) -> tuple[bytes, bytes, bytes]:
    """A packet of about `most` bytes at most, an extension with the longest properties, and the extension's GUID."""
    if len(packet) <= most:
        return packet, b"", b""
    from lxml import etree

    graph, extension = _parsed(packet), _parsed(_HOLDING % b"")
    moved = _description(graph, "rdf", _RDF[1:-1])
    extension.append(moved)
    properties = sorted(_properties(graph), key=lambda each: each[0])
    while properties and len(_packed(graph)) > most:
        excess = len(_packed(graph)) - most
        while properties and excess > 0:
            length, node, item = properties.pop()
            excess -= length
            if isinstance(item, str):
                prefixes = {prefix: uri for prefix, uri in node.nsmap.items() if item.startswith(f"{{{uri}}}")}
                etree.SubElement(moved, item, nsmap=prefixes).text = node.attrib.pop(item)
            else:
                moved.append(item)
    rest: bytes = etree.tostring(extension.getroottree(), encoding="utf-8")
    guid = md5(rest, usedforsecurity=False).hexdigest().upper()
    graph.append(_description(graph, "xmpNote", f"{_ADOBE}xmp/note/", HasExtendedXMP=guid))
    return _packed(graph), rest, guid.encode()


def _properties(graph: Element) -> Iterator[tuple[int, Element, Any]]:
    """The length of each, its description, and its element or its attribute's name."""
    from lxml import etree

    for node in _descriptions(graph):
        yield from ((len(value), node, name) for name, value in node.items() if not name.startswith(_RDF))
        yield from ((len(etree.tostring(child)), node, child) for child in node)


def _parsed(packet: bytes) -> Element:
    """The rdf:RDF element, or None."""
    if b"<" not in packet:
        return None
    from lxml import etree

    parser = etree.XMLParser(recover=True, resolve_entities=False, huge_tree=True, remove_blank_text=True)
    root = etree.fromstring(packet[packet.index(b"<") :].decode(errors="replace").encode(), parser)
    if root is None:
        return None
    etree.strip_tags(root, etree.Entity, etree.Comment)
    return next(root.iter(_RDF + "RDF"), None)


def _packed(graph: Element) -> bytes:
    from lxml import etree

    return bytes(_PACKET % etree.tostring(graph.getroottree().getroot(), encoding="utf-8"))


def _descriptions(graph: Element) -> list[Element]:
    return [] if graph is None else list(graph.iterchildren(_RDF + "Description"))


def _description(graph: Element, prefix: str, namespace: str, **properties: str) -> Element:
    """A new one. All of a packet's must be about the same thing."""
    about = next((node.get(_RDF + "about", "") for node in _descriptions(graph)), "")
    attributes = {_RDF + "about": about} | {f"{{{namespace}}}{name}": value for name, value in properties.items()}
    return graph.makeelement(_RDF + "Description", attributes, {"rdf": _RDF[1:-1], prefix: namespace})
