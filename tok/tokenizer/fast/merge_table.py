"""Finding the ids of a BPE's merges with a compiled hash table. In Python, that is most of opening a tokenizer."""

import numpy as np

from tok.kernels.jit import WORD, Int32s
from tok.pretokens.blocks import Block
from tok.pretokens.table import PretokenTable
from tok.tokenizer.tokenizer_json.bpe import Bpe


def merge_table(bpe: Bpe) -> Int32s:
    """Return what `bpe.merges` is for a byte-level BPE. Anything unusual is left to that, which words the errors."""
    lines = _as_lines(bpe.stored_merges)
    tokens = _split("\0".join(bpe.vocab), b"\0", len(bpe.vocab))
    halves = _split(lines, b" \0", len(bpe.stored_merges))
    if tokens is None or halves is None:
        return bpe.merges
    table = PretokenTable(len(bpe.vocab))
    table.number(*tokens)
    pairs = table.number(*halves).reshape(-1, 2)
    results = table.number(halves.data, halves.bounds[::2].copy())
    if table.size > len(bpe.vocab):  # A merge names a token that the vocabulary lacks.
        return bpe.merges
    ids = np.fromiter(bpe.vocab.values(), np.int32, len(bpe.vocab))
    return ids[np.column_stack([pairs, results])]


def _as_lines(merges: list[str] | list[list[str]]) -> str:
    """Join the merges with NULs, each as two tokens with a space between them. Return "" if they are malformed."""
    types = set(map(type, merges))
    try:
        if types == {str}:
            return "\0".join(merges)  # type: ignore[arg-type]
        if types <= {list, tuple} and set(map(len, merges)) == {2}:
            return "\0".join(map(" ".join, merges))
    except TypeError:
        pass
    return ""


def _split(lines: str, separators: bytes, count: int) -> Block | None:
    """Return the strings in `count` lines that each have these separators in turn, or None if the lines do not."""
    data = np.frombuffer(lines.encode(errors="surrogatepass") + b"\0", np.uint8)
    is_separator = (data == separators[0]) | (data == separators[-1])
    ends = np.flatnonzero(is_separator)
    bounds = np.append(0, ends - np.arange(len(ends)))
    if data[ends].tobytes() != separators * count or not np.diff(bounds).all():
        return None
    return Block(np.append(data[~is_separator], np.zeros(WORD, np.uint8)), bounds)
