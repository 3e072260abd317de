"""True line numbers in a large file, whose byte ranges are read apart and in any order."""

import os
import threading
from functools import lru_cache
from pathlib import Path

_CHUNK_BYTES = 1 << 22
_SPARE_READING_BYTES = 2_000_000_000  # a second or two


class LineCounter:
    """Readers say how many lines their ranges held, so only the ranges that nobody has finished are read here."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._ranges: dict[int, tuple[int, int]] = {}  # the end and the number of lines, by start
        self._lines_before = {0: 0}
        self._spare_bytes = _SPARE_READING_BYTES
        self._lock = threading.Lock()

    def add_range(self, start: int, end: int, lines: int) -> None:
        if end > start:
            with self._lock:
                self._ranges[start] = end, lines

    def lines_before(self, offset: int, *, at_any_cost: bool) -> int | None:
        """None where it would take long, as it does for a sample from far into a huge file."""
        with self._lock:
            at = max(known for known in self._lines_before if known <= offset)
            while at < offset:
                if at in self._ranges and self._ranges[at][0] <= offset:
                    end, lines = self._ranges[at]
                else:
                    end = min([offset, *(start for start in self._ranges if start > at)])
                    if end - at > self._spare_bytes and not at_any_cost:
                        return None
                    self._spare_bytes -= end - at
                    lines = self._count(at, end)
                self._lines_before[end] = self._lines_before[at] + lines
                at = end
            return self._lines_before[offset]

    def _count(self, start: int, end: int) -> int:
        with Path(self._path).open("rb") as file:
            file.seek(start)
            return sum(file.read(min(_CHUNK_BYTES, end - at)).count(b"\n") for at in range(start, end, _CHUNK_BYTES))


def line_counter(path: str) -> LineCounter:
    """The one that all threads share for this version of the file."""
    status = os.stat(path)  # noqa: PTH116
    return _line_counter(path, status.st_size, status.st_ctime_ns)


@lru_cache(maxsize=64)
def _line_counter(path: str, size: int, changed: int) -> LineCounter:
    return LineCounter(path)
