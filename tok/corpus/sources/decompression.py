"""Reading every stream of a compressed file. Python's readers take a padded or damaged later stream for the end."""

import bz2
import lzma
import sys
import zlib
from collections.abc import Callable
from functools import partial
from typing import IO, Any

from tok.base.files import RawReader

_STEP_BYTES = 1 << 16


class _Inflater:
    """zlib, with the interface that the other decompressors share."""

    def __init__(self, window_bits: int) -> None:
        self._zlib = zlib.decompressobj(window_bits)
        self.needs_input = True

    def decompress(self, data: bytes, most: int) -> bytes:
        expanded = self._zlib.decompress(self._zlib.unconsumed_tail + data, most)
        self.needs_input = len(expanded) < most
        self.eof = self._zlib.eof
        self.unused_data = self._zlib.unused_data
        return expanded


def _zstd() -> Any:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd

    window = zstd.DecompressionParameter.window_log_max  # by default it refuses what `zstd --long=31` writes
    return zstd.ZstdDecompressor(options={window: window.bounds()[1]})


DECOMPRESSORS: dict[str, Callable[[], Any]] = {
    "gzip": partial(_Inflater, 16 + zlib.MAX_WBITS),
    "deflate": partial(_Inflater, zlib.MAX_WBITS),
    "bz2": bz2.BZ2Decompressor,
    "xz": lzma.LZMADecompressor,
    "zstd": _zstd,
}


class Decompressed(RawReader):
    """The decompressed bytes of a stream. Only NULs may lie between its compressed streams or after the last."""

    def __init__(self, stream: IO[bytes], compression: str) -> None:
        self._stream, self._new_decompressor = stream, DECOMPRESSORS[compression]
        self._decompressor, self._unused = self._new_decompressor(), b""

    def readinto(self, buffer: Any) -> int:
        while self._decompressor or self._start_next_stream():
            data, self._unused = self._unused, b""
            if not data and self._decompressor.needs_input:
                data = self._stream.read(_STEP_BYTES)
                if not data:
                    raise EOFError("it ends in the middle of a compressed stream")
            expanded = self._decompressor.decompress(data, len(buffer))
            if self._decompressor.eof:
                self._decompressor, self._unused = None, self._decompressor.unused_data
            if expanded:
                buffer[: len(expanded)] = expanded
                return len(expanded)
        return 0

    def _start_next_stream(self) -> bool:
        while not (start := self._unused.lstrip(b"\0")):
            self._unused = self._stream.read(_STEP_BYTES)
            if not self._unused:
                return False
        self._decompressor, self._unused = self._new_decompressor(), start
        return True
