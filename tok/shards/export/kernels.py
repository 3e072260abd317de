"""What an export does to every byte and id besides encoding, without the GIL."""

from collections.abc import Sequence

import numpy as np

from tok.kernels.jit import LANES, Bytes, Int32s, Int64s, bits_between, inlined, leaf, lowest_bit
from tok.shards.runs import EncodedDocuments
from tok.tokenizer.fast.bulk_encoder import Encoded


def marked(encoded: Encoded, before: tuple[int, ...], after: tuple[int, ...], dtype: str) -> EncodedDocuments:
    """Each document's ids between its marks, at the width that is written."""
    lengths = encoded.lengths + len(before) + len(after)
    ids, marks = np.empty(lengths.sum(), dtype), (np.array(before, np.int32), np.array(after, np.int32))
    _mark(np.require(encoded.ids, np.int32, ["C", "W"]), encoded.lengths, *marks, ids.view(np.uint8), ids.itemsize)
    return EncodedDocuments(ids, lengths)


def holders(texts: Sequence[bytes], openings: Sequence[bytes]) -> list[list[int]]:
    """For each opening of one or two bytes, the texts that may hold it."""
    data = np.frombuffer(b"".join([*texts, bytes(LANES + 1)]), np.uint8)
    ends, found = np.cumsum(list(map(len, texts)), dtype=np.int64), np.zeros((len(openings), len(texts)), np.uint8)
    for opening, flags in zip(openings, found, strict=True):
        _flag_holders(data, ends, opening[0], *((0, 255) if len(opening) == 1 else (opening[1], opening[1])), flags)
    return [np.flatnonzero(flags).tolist() for flags in found]


@leaf
def _flag_holders(data: Bytes, ends: Int64s, first: int, least_second: int, most_second: int, flags: Bytes) -> None:
    at = 0
    for text, end in enumerate(ends):
        for start in range(at, end, LANES):
            found = bits_between(data, start, first, first) & bits_between(data, start + 1, least_second, most_second)
            if found:
                flags[text] = start + lowest_bit(found) < end
                break
        at = end


@inlined
def _write(ids: Int32s, out: Bytes, free: int, width: int) -> int:
    """`out` is bytes so that one compilation serves both widths. The width fits the highest id."""
    end = free + width * len(ids)
    if width == 2:
        narrow = out[free:end].view(np.uint16)
        for index in range(len(ids)):
            narrow[index] = ids[index]
    else:
        wide = out[free:end].view(np.int32)
        for index in range(len(ids)):
            wide[index] = ids[index]
    return end


@leaf
def _mark(ids: Int32s, lengths: Int64s, before: Int32s, after: Int32s, out: Bytes, width: int) -> None:
    at = free = 0
    for length in lengths:
        for some in (before, ids[at : at + length], after):
            free = _write(some, out, free, width)
        at += length
