"""Reading and writing the keys and values at the start of a GGUF file. The tensors that follow are never read.

The gguf package makes NumPy arrays of every string, which takes it 3 s and 240 MB for GPT-2's vocabulary alone.
"""

import struct
from collections.abc import Mapping
from typing import IO, Any

from tok.base import limits
from tok.base.errors import TokError, excerpt
from tok.base.units import short

Metadata = Mapping[str, Any]

MAGIC = b"GGUF"
_UINT32, _INT32, _FLOAT32, _BOOL, _STRING, _ARRAY = 4, 5, 6, 7, 8, 9
_STRUCT_CODES = {0: "B", 1: "b", 2: "H", 3: "h", 4: "I", 5: "i", 6: "f", 7: "?", 10: "Q", 11: "q", 12: "d"}
_MAX_KEYS = 100_000
_MAX_ITEMS = 4 * limits.VOCAB_SIZE  # Some vocabularies have two or three merges per token.
_READ_BYTES = 1 << 20
_ALIGNMENT = 32


def parse(stream: IO[bytes]) -> Metadata:
    return _Parser(stream).metadata()


def head(stream: IO[bytes]) -> bytes:
    """Return the start of the file, up to the end of its metadata."""
    parser = _Parser(stream)
    parser.metadata()
    return bytes(parser.data[: parser.at])


class _Parser:
    def __init__(self, stream: IO[bytes]) -> None:
        self.stream = stream
        self.data = bytearray()  # what has been read so far
        self.at = len(MAGIC)
        self.byte_order = "<"

    def metadata(self) -> Metadata:
        version = self._number("I")
        if version in (2 << 24, 3 << 24):  # The file is big-endian.
            self.byte_order = ">"
        elif version not in (2, 3):
            raise TokError(f"It is damaged, or a GGUF file of version {version}. Tok reads versions 2 and 3.")
        _tensors, count = self._numbers("Q", 2)
        if count > _MAX_KEYS:
            raise TokError(f"It is damaged: it claims {count:,} keys.")
        found = {}
        for _ in range(count):
            key = self._value(_STRING)
            if key in found:
                raise TokError(f"It is damaged: it has the key {excerpt(key)} twice.")
            found[key] = self._value(self._number("I"))
        return found

    def _value(self, kind: int) -> Any:
        if kind != _ARRAY:
            return self._values(kind, 1)[0]
        return self._values(self._number("I"), self._number("Q"))

    def _values(self, kind: int, count: int) -> list[Any]:
        if count > _MAX_ITEMS:
            raise TokError(f"It is damaged or too large: a list has {count:,} items, and the limit is {_MAX_ITEMS:,}.")
        if kind == _STRING:
            return self._strings(count)
        if kind not in _STRUCT_CODES:
            raise TokError(f"It is damaged: byte {self.at:,} starts a value of the unknown type {kind}.")
        return list(self._numbers(_STRUCT_CODES[kind], count))

    def _strings(self, count: int) -> list[str]:
        unpack_length = struct.Struct(f"{self.byte_order}Q").unpack_from
        strings = []
        for _ in range(count):
            [length] = unpack_length(self.data, self._take(8))
            start = self._take(length)
            try:
                strings.append(self.data[start : self.at].decode())
            except UnicodeDecodeError:
                raise TokError(f"It is damaged: the text at byte {start:,} is not UTF-8.") from None
        return strings

    def _number(self, code: str) -> int:
        return int(self._numbers(code, 1)[0])

    def _numbers(self, code: str, count: int) -> tuple[Any, ...]:
        layout = struct.Struct(f"{self.byte_order}{count}{code}")
        return layout.unpack_from(self.data, self._take(layout.size))

    def _take(self, size: int) -> int:
        """Move past the next `size` bytes, reading more if need be, and return where they start in `data`."""
        start = self.at
        self.at += size
        if self.at > (limit := limits.GGUF_METADATA_BYTES):
            raise TokError(f"It is damaged, or its metadata is over {short(limit, 'B')}, the limit for GGUF files.")
        while self.at > len(self.data):
            if not (block := self.stream.read(_READ_BYTES)):
                raise TokError("It is cut short or damaged: it ends within its metadata. Download it again.")
            self.data += block
        return start


def to_file(metadata: Metadata) -> bytes:
    """Return a file with no tensors. A value is a flag, an id, a string, or a list of strings or of numbers."""
    entries = (_pack_string(key) + _pack_value(value) for key, value in metadata.items())
    data = MAGIC + struct.pack("<IQQ", 3, 0, len(metadata)) + b"".join(entries)
    return data + bytes(-len(data) % _ALIGNMENT)


def _pack_value(value: Any) -> bytes:
    if isinstance(value, str):
        return struct.pack("<I", _STRING) + _pack_string(value)
    if isinstance(value, bool):
        return struct.pack("<I?", _BOOL, value)
    if isinstance(value, int):
        return struct.pack("<II", _UINT32, value)
    if value and isinstance(value[0], float):
        return struct.pack(f"<IIQ{len(value)}f", _ARRAY, _FLOAT32, len(value), *value)
    if value and isinstance(value[0], int):
        return struct.pack(f"<IIQ{len(value)}i", _ARRAY, _INT32, len(value), *value)
    return struct.pack("<IIQ", _ARRAY, _STRING, len(value)) + b"".join(map(_pack_string, value))


def _pack_string(text: str) -> bytes:
    data = text.encode()
    return struct.pack("<Q", len(data)) + data
