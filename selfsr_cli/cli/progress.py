"""The progress bar: output pixels, so that it also moves within one large image."""

import sys
import time
from contextlib import AbstractContextManager, ExitStack, nullcontext
from threading import Event, RLock, Thread

from tqdm import tqdm

_FINDING = "{desc} [{elapsed}]"
_WORKING = "{percentage:3.0f}%|{bar}| {n_fmt}/{total_fmt} px, {desc} [{elapsed}{postfix}]"
_REDRAW_SECONDS = 0.1


class Progress:
    """Its methods may be called from any thread. A thread of its own draws, so the clock runs during long steps."""

    def __init__(self) -> None:
        self._lock = RLock()
        tqdm.set_lock(self._lock)  # its default is a multiprocessing lock, which needs shared memory and an exit hook
        tqdm.monitor_interval = 0
        self._left: dict[str, int] = {}  # pixels to go, for each file that is due
        self._pixels = self._total = self._finished = 0
        self._is_surveyed = self._is_listening = False
        self._listening = ExitStack()
        self._first_pixels: tuple[float, int] | None = None
        self._bar = tqdm(desc="Starting", bar_format=_FINDING, unit_scale=True, dynamic_ncols=True, leave=False)
        self._closed = Event()
        Thread(target=self._keep_drawing, name="selfsr-progress", daemon=True).start()

    def expect(self, source: str, pixels: int) -> None:
        if not self._is_listening:  # only now, since a run with nothing due must not load Numba
            from selfsr_cli.core.simd.jit import on_compile

            self._is_listening = True
            self._listening.enter_context(on_compile(self._announce_compiling))
        with self._lock:
            self._left[source] = pixels
            self._total += pixels

    def surveyed(self) -> None:
        self._is_surveyed = True
        self._draw_if_open()

    def advance(self, source: str, pixels: int) -> None:
        with self._lock:
            if source in self._left:
                pixels = min(pixels, self._left[source])
                self._left[source] -= pixels
                self._pixels += pixels

    def finish(self, source: str, is_done: bool) -> None:
        with self._lock:
            if is_done:
                self.advance(source, sys.maxsize)
            self._total -= self._left.pop(source, 0)  # a skipped or failed file must not look like fast work
            self._finished += 1

    def aside(self, err: bool) -> AbstractContextManager[object]:
        """Within this, a line can be printed without running into the bar."""
        return tqdm.external_write_mode(sys.stderr) if err or sys.stdout.isatty() else nullcontext()

    def close(self) -> None:
        with self._lock:
            self._closed.set()
            self._listening.close()
            self._bar.close()

    def _announce_compiling(self) -> None:
        tqdm.write("Compiling for this CPU. Later runs start at once.", sys.stderr)

    def _keep_drawing(self) -> None:
        while not self._closed.wait(_REDRAW_SECONDS):
            self._draw_if_open()

    def _draw_if_open(self) -> None:
        with self._lock:
            if not self._closed.is_set():
                self._draw()

    def _draw(self) -> None:
        bar, found = self._bar, self._finished + len(self._left)
        bar.desc = f"{self._finished:,}/{found:,}{'' if self._is_surveyed else '+'} files"
        bar.n, bar.total = self._pixels, self._total
        bar.bar_format = _WORKING if self._total else _FINDING
        bar.set_postfix_str(self._time_left())

    def _time_left(self) -> str:
        """From the pace since the first pixels, which leaves out start-up and compiling."""
        if self._first_pixels is None:
            self._first_pixels = (time.monotonic(), self._pixels) if self._pixels else None
            return ""
        since, before = self._first_pixels
        if self._pixels == before:
            return ""
        seconds = (self._total - self._pixels) * (time.monotonic() - since) / (self._pixels - before)
        return f"{'' if self._is_surveyed else 'over '}{tqdm.format_interval(seconds)} left"
