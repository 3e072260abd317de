"""Streams that count their bytes, for progress and against decompression bombs."""

import io
from collections.abc import Callable
from typing import IO, Any

from tok.base import limits
from tok.base.errors import TokError
from tok.base.files import RawReader
from tok.corpus.sources.decompression import Decompressed

OnRead = Callable[[int], None]

GZIP_MAGIC = b"\x1f\x8b"


class ServerRefusal(Exception):
    """An HTTP error status. Whoever catches it names the file."""


class _Metered(RawReader):
    def __init__(self, stream: IO[bytes], listeners: tuple[OnRead, ...]) -> None:
        self._stream, self._listeners = stream, listeners

    def readinto(self, buffer: Any) -> int:
        data = self._stream.read(min(len(buffer), 1 << 20))
        buffer[: len(data)] = data
        for listener in self._listeners:
            listener(len(data))
        return len(data)


def metered(stream: IO[bytes], *listeners: OnRead) -> IO[bytes]:
    """Wrap a stream so that listeners are told the size of each read. The result can peek, but not seek."""
    return io.BufferedReader(_Metered(stream, listeners), 1 << 14)


def read_to_end(stream: IO[bytes]) -> None:
    """Read the rest of a stream, since its checksum is compared only at the end."""
    while stream.read(1 << 20):
        pass


def changed_file_error(name: str) -> TokError:
    return TokError(
        f"{name} changed or was removed while the job ran. Run this again when nothing writes to it, or on a copy."
    )


class Expansion:
    """Counts how far one file expands, over all its layers and members, and stops it at the limit."""

    def __init__(self, name: str, size: int | None) -> None:
        self._name, self._size = name, size
        self._stored = self._expanded = 0

    def count_stored(self, size: int) -> None:
        self._stored += size

    def count_expanded(self, size: int) -> None:
        self._expanded += size
        if self._expanded > max(limits.EXPANSION_ALLOWANCE, limits.EXPANSION_RATIO * (self._size or self._stored)):
            raise TokError(
                f"{self._name} expands to more than {limits.EXPANSION_RATIO} times its size, which is the limit. "
                "If it really is text, decompress it first."
            )

    def decompressed(self, stream: IO[bytes], compression: str | None) -> IO[bytes]:
        if compression is None:
            return stream
        return metered(io.BufferedReader(Decompressed(stream, compression)), self.count_expanded)
