"""Streams that count their bytes, for progress and against decompression bombs."""

import io
from collections.abc import Callable
from typing import IO, Any

from tok.base import limits
from tok.base.errors import TokError

OnRead = Callable[[int], None]


class _Counted(io.RawIOBase):
    def __init__(self, stream: IO[bytes], listeners: tuple[OnRead, ...]) -> None:
        self._stream, self._listeners = stream, listeners

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._stream.read(min(len(buffer), 1 << 20))
        buffer[: len(data)] = data
        for listener in self._listeners:
            listener(len(data))
        return len(data)


def counted(stream: IO[bytes], *listeners: OnRead) -> IO[bytes]:
    """The same bytes, forwards only, with `peek`."""
    return io.BufferedReader(_Counted(stream, listeners), 1 << 14)


class Expansion:
    """The expansion of one file, over all its layers and members."""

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
        from fsspec.compression import compr

        return counted(compr[compression](stream, mode="rb"), self.count_expanded)
