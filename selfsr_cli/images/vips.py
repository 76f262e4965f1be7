"""libvips: arrays in and out, and strips streamed through its encoders."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

import numpy as np

from selfsr_cli import host
from selfsr_cli.core.frame import Pixels
from selfsr_cli.errors import ImageError
from selfsr_cli.images.codecs.tiff_writing import storage_tags
from selfsr_cli.images.ifd import LONG8, Structure, Tag
from selfsr_cli.images.picture import Layout

Image = Any  # pyvips has no types
_GATHERED_BYTES = 16 << 20  # a smaller image is quicker to hand over whole
_HEAD_BYTES = 1024
_ROWS_PER_READ = 16


def library() -> Any:
    """pyvips, with no cache to keep images alive, and one thread for each call: files run side by side instead."""
    import pyvips

    host.hold("libvips' cache", pyvips.cache_get_max, pyvips.cache_set_max, 0)
    host.hold("libvips' threads", pyvips.concurrency_get, pyvips.concurrency_set, 1)
    return pyvips


def load(loader: str, data: bytes, fail_on: str = "warning", **options: object) -> Image:
    """Open lazily, to be read once from the top. By default libvips would fill in for damaged data."""
    source = library().Source.new_from_memory(data)
    with _decoding():
        image = library().Operation.call(
            f"{loader}load_source", source, access="sequential", fail_on=fail_on, **options
        )
    # libvips only borrows `data`. This is how pyvips ties a source to an image, and to all that are made from it.
    image._references.append(source)
    return image


@contextmanager
def _decoding() -> Iterator[None]:
    """libvips has one error text for all threads, so it may speak of another file. It is never passed on."""
    try:
        yield
    except library().Error:
        raise ValueError("its pixels cannot be decoded") from None


def field(image: Image, name: str, default: Any = b"") -> Any:
    return image.get(name) if image.get_typeof(name) else default


def to_array(image: Image) -> Pixels:
    with _decoding():
        data = image.write_to_memory()
    return np.frombuffer(data, {"uchar": "u1", "ushort": "u2"}[image.format]).reshape(image.height, image.width, -1)


def to_frames(image: Image, height: int) -> Iterator[Pixels]:
    """The frames of an 8-bit animation, which libvips stacks into one tall image."""
    region = library().Region.new(image)
    for top in range(0, image.height, height):
        with _decoding():
            data = region.fetch(0, top, image.width, height)
        yield np.frombuffer(data, np.uint8).reshape(height, image.width, -1)


def from_array(pixels: Pixels, colours: int) -> Image:
    height, width, channels = pixels.shape
    deep = pixels.dtype == np.uint16
    space = {1: "grey16" if deep else "b-w", 3: "rgb16" if deep else "srgb", 4: "cmyk"}[colours]
    image = library().Image.new_from_memory(
        np.ascontiguousarray(pixels).data.cast("B"), width, height, channels, "ushort" if deep else "uchar"
    )
    return image.copy(interpretation=space)


def with_fields(image: Image, fields: dict[str, bytes | int | list[int]]) -> Image:
    """A copy with those of the metadata fields that are not empty."""
    vips, copy = library(), image.copy()
    kinds = {bytes: vips.GValue.blob_type, int: vips.GValue.gint_type, list: vips.GValue.array_int_type}
    for name, value in fields.items():
        if value not in (b"", []):
            copy.set_type(kinds[type(value)], name, value)
    return copy


def encode(
    file: BinaryIO,
    layout: Layout,
    strips: Iterable[Pixels],
    save: Callable[[Image, Any], None],
    edit_head: Callable[[bytes], bytes] = lambda head: head,
) -> None:
    """Have `save(image, target)` encode the strips into `file`, a few at a time if they are many.

    `edit_head` is given the first kilobyte or more of the result, and returns what to write instead.
    """
    vips = library()
    failures: list[BaseException] = []
    sink = _Sink(file, edit_head)

    def guarded(function: Callable[[Any], Any], on_failure: object) -> Callable[[Any], Any]:
        """An exception cannot pass through C, so it is set aside."""

        def call(argument: Any) -> Any:
            try:
                return on_failure if failures else function(argument)
            except BaseException as error:
                failures.append(error)
                return on_failure

        return call

    try:
        if layout.nbytes <= _GATHERED_BYTES:
            target = vips.Target.new_to_memory()
            save(from_array(np.concatenate(list(strips)), layout.colours), target)
            sink.write(target.get("blob"))
        else:
            rows, source, target = _RowsAsTiff(layout, strips), vips.SourceCustom(), vips.TargetCustom()
            source.on_read(guarded(rows.read, None))
            source.on_seek(rows.seek)
            target.on_write(guarded(sink.write, -1))
            save(vips.Image.tiffload_source(source, access="sequential", fail_on="warning", unlimited=True), target)
            if not failures:
                rows.finish()
    except vips.Error as error:
        if not failures:
            raise ImageError("could not be encoded. Try another format.") from error
    if failures:
        raise failures.pop()
    sink.flush()


class _Sink:
    """Passes bytes on to a file, holding back the first until there are enough to edit."""

    def __init__(self, file: BinaryIO, edit_head: Callable[[bytes], bytes]) -> None:
        self.file, self.edit_head = file, edit_head
        self.head: bytes | None = b""

    def write(self, data: bytes) -> int:
        rest = memoryview(data)
        if self.head is not None:
            wanted = _HEAD_BYTES - len(self.head)
            self.head, rest = self.head + rest[:wanted], rest[wanted:]
            if len(self.head) == _HEAD_BYTES:
                self.flush()
        self.file.write(rest)
        return len(data)

    def flush(self) -> None:
        if self.head is not None:
            self.file.write(self.edit_head(self.head))
            self.head = None


class _RowsAsTiff:
    """Strips that are still to be made, posing as an uncompressed TIFF: libvips can only pull from a file."""

    def __init__(self, layout: Layout, strips: Iterable[Pixels]) -> None:
        self.header = _tiff_header(layout)
        self.length = len(self.header) + layout.nbytes
        self.strips = iter(strips)
        self.strip, self.strip_start = memoryview(b""), len(self.header)
        self.position = 0

    def seek(self, offset: int, whence: int) -> int:
        self.position = offset + (0, self.position, self.length)[whence]
        return self.position

    def read(self, count: int) -> bytes | memoryview:
        if self.position < len(self.header):
            data: bytes | memoryview = self.header[self.position : self.position + count]
        elif self.position < self.strip_start:
            raise RuntimeError("libvips went back to rows that are gone")
        else:
            while self.position >= self.strip_start + len(self.strip):
                self.strip_start += len(self.strip)
                self.strip = np.ascontiguousarray(next(self.strips)).data.cast("B")
            data = self.strip[self.position - self.strip_start :][:count]
        self.position += len(data)
        return data

    def finish(self) -> None:
        """Let the producer run to its end, and drop it: libvips may hold on to this object for a while."""
        next(self.strips, None)
        self.strips, self.strip = iter(()), memoryview(b"")


def _tiff_header(layout: Layout) -> bytes:
    step = layout.nbytes // layout.size[0] * _ROWS_PER_READ
    starts, structure = range(0, layout.nbytes, step), Structure(big=True)
    lengths = Tag(LONG8, tuple(min(step, layout.nbytes - start) for start in starts))

    def header(length: int) -> bytes:
        tags = storage_tags(layout, _ROWS_PER_READ) | {
            273: Tag(LONG8, [length + start for start in starts]),
            279: lengths,
        }
        return structure.header() + structure.pack(tags, 16)

    return header(len(header(0)))
