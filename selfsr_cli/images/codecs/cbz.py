"""CBZ: a ZIP archive of pages. Members are only ever read into memory, one at a time, and never become paths."""

import posixpath
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from io import BytesIO
from tempfile import TemporaryFile
from typing import BinaryIO
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo

from selfsr_cli.core.frame import Frame
from selfsr_cli.errors import ImageError
from selfsr_cli.images.formats import BOOK, INPUT_SUFFIXES, READABLE, Encoding, format_of_suffix
from selfsr_cli.images.metadata import Metadata
from selfsr_cli.images.picture import Book, Layout, Picture, Result, refuse_kind, reporting_damage
from selfsr_cli.images.reading import open_picture
from selfsr_cli.images.record import MARKED_RECORD, mark
from selfsr_cli.lazy import lazy

_ENCRYPTED, _UTF8_NAME = 1, 0x800
_LARGEST_PAGE = 1 << 30
_MOST_INFLATION = 1 << 30  # bytes by which members other than pages may outgrow the whole archive


class Reader(Book):
    natural_format = BOOK

    def __init__(self, file: BinaryIO) -> None:
        self.file_bytes = file.seek(0, 2)
        with reporting_damage():
            self._archive = ZipFile(file)
        members = self._archive.infolist()
        self._pages = [member for member in members if _is_page(member)]
        if any(member.flag_bits & _ENCRYPTED for member in members):
            refuse_kind("an encrypted archive")
        if not self._pages:
            raise ImageError("is an archive without pictures. Leave it out.")
        others = sum(member.file_size for member in members if not _is_page(member))
        if others > self.file_bytes + _MOST_INFLATION or max(page.file_size for page in self._pages) > _LARGEST_PAGE:
            raise ImageError("has a page, or other members, of more than 1 GB. Take them out of the archive.")

    @lazy
    def layouts(self) -> list[Layout]:
        return [
            layout for page in self.for_each_file(Encoding(BOOK.name), lambda page, _: page.layouts) for layout in page
        ]

    def metadata(self, page: int = 0) -> Metadata:
        with self._opened(self._pages[page]) as picture:
            return picture.metadata()

    def frames(self) -> Iterator[Frame]:
        for member in self._pages:
            with self._opened(member) as picture:
                yield from picture.frames()

    def for_each_file(self, encoding: Encoding, call: Callable[[Picture, Encoding], Result]) -> list[Result]:
        if encoding.format != BOOK.name:
            raise ImageError("is a CBZ, and can only become one. Give the output the suffix .cbz.")
        results = []
        for member in self._pages:
            with self._opened(member) as picture:
                results.append(call(picture, _encoding_of(member, picture, encoding)))
        return results

    def rewrite(
        self, file: BinaryIO, encoding: Encoding, record: str, write: Callable[[BinaryIO, Picture, Encoding], None]
    ) -> None:
        members = self._archive.infolist()
        names = {member.filename.casefold() for member in members}
        with ZipFile(file, "w") as archive:
            archive.comment = self._archive.comment
            for member in members:
                entry = _Entry.like(member)
                # A member's comment is the one place for the record that has no checksum and no reader's JSON.
                entry.comment = MARKED_RECORD.sub(b"", member.comment) + mark(record) * (member is members[-1])
                with TemporaryFile() as spool:
                    if _is_page(member):
                        with self._opened(member) as picture:
                            write(spool, picture, own := _encoding_of(member, picture, encoding))
                        entry.filename = _renamed(member.filename, own.format, names)
                        entry.compress_type = ZIP_DEFLATED if own.format == "tga" else ZIP_STORED
                    else:
                        self._copy(member, spool)
                    entry.file_size = spool.seek(0, 2)
                    spool.seek(0)
                    with archive.open(entry, "w") as stored:
                        shutil.copyfileobj(spool, stored)

    def _copy(self, member: ZipInfo, spool: BinaryIO) -> None:
        with reporting_damage(), self._archive.open(member) as content:
            if posixpath.basename(member.filename).lower() == "comicinfo.xml":
                spool.write(_without_page_sizes(content.read()))
            shutil.copyfileobj(content, spool)

    @contextmanager
    def _opened(self, member: ZipInfo) -> Iterator[Picture]:
        try:
            with reporting_damage():
                data = self._archive.read(member)
            if isinstance(picture := open_picture(BytesIO(data)), Book):
                refuse_kind("an archive within an archive")
            yield picture
        except ImageError as error:
            raise ImageError(f"its page {member.filename!r} {error}") from error


class _Entry(ZipInfo):
    """zipfile would turn a name in a legacy code page, such as Shift JIS, into other letters in UTF-8."""

    is_utf8 = True

    @classmethod
    def like(cls, member: ZipInfo) -> "_Entry":
        entry = cls(member.filename, member.date_time)
        entry.is_utf8 = bool(member.flag_bits & _UTF8_NAME)
        entry.create_system, entry.external_attr = member.create_system, member.external_attr
        entry.compress_type = ZIP_STORED if member.compress_type == ZIP_STORED else ZIP_DEFLATED
        return entry

    def _encodeFilenameFlags(self) -> tuple[bytes, int]:
        return self.filename.encode("utf-8" if self.is_utf8 else "cp437"), self.flag_bits | _UTF8_NAME * self.is_utf8


def _is_page(member: ZipInfo) -> bool:
    suffix = posixpath.splitext(member.filename)[1].lower()
    is_hidden = any(
        part.startswith((".", "__MACOSX", "@eaDir")) for part in member.filename.split("/") if part.strip(".")
    )
    return suffix in INPUT_SUFFIXES and suffix not in BOOK.suffixes and not is_hidden


def _encoding_of(member: ZipInfo, picture: Picture, encoding: Encoding) -> Encoding:
    own = format_of_suffix(posixpath.splitext(member.filename)[1]) or picture.natural_format
    return replace(encoding, format=encoding.page_format or own.name)


def _renamed(name: str, format: str, taken: set[str]) -> str:
    """With the suffix of its new format, if it has one."""
    stem, suffix = posixpath.splitext(name)
    suffixes = next(each.suffixes for each in READABLE if each.name == format)
    if suffix.lower() in suffixes:
        return name
    while (name := stem + suffixes[0]).casefold() in taken:
        stem += suffix
    taken.add(name.casefold())
    return name


def _without_page_sizes(comic_info: bytes) -> bytes:
    """Readers work them out where they are missing."""
    if b" Image" not in comic_info:
        return comic_info
    from lxml import etree

    root = etree.fromstring(comic_info, etree.XMLParser(recover=True, resolve_entities=False))
    if root is None or not root.xpath("//@ImageWidth | //@ImageHeight | //@ImageSize"):
        return comic_info
    etree.strip_attributes(root, "ImageWidth", "ImageHeight", "ImageSize")
    return bytes(etree.tostring(root, encoding="utf-8", xml_declaration=True))
