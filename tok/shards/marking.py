"""Puts the marks around each document's ids, at the width that is written."""

import numpy as np

from tok.pieces.jit import Bytes, Int32s, Int64s, inlined, leaf
from tok.shards.runs import EncodedDocuments
from tok.tokenizer.compiled.bulk_encoder import Encoded


def marked(encoded: Encoded, before: tuple[int, ...], after: tuple[int, ...], dtype: str) -> EncodedDocuments:
    lengths = encoded.lengths + len(before) + len(after)
    ids, marks = np.empty(lengths.sum(), dtype), (np.array(before, np.int32), np.array(after, np.int32))
    _mark(np.require(encoded.ids, np.int32, ["C", "W"]), encoded.lengths, *marks, ids.view(np.uint8), ids.itemsize)
    return EncodedDocuments(ids, lengths)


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
