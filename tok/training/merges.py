"""From counted pieces to more merges, and to the tokens that those pieces then take."""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise

import numpy as np

from tok.base import progress
from tok.base.threads import ordered_map
from tok.corpus.split.rules import SIDES
from tok.pieces.frequencies import PieceCounts
from tok.pieces.jit import Bytes, Int32s, Int64s
from tok.tokenizer.compiled.piece_encoder import Vocabulary
from tok.tokenizer.families import rewriting
from tok.tokenizer.families.json_family import JsonFamily
from tok.training.counting import Counted
from tok.training.kernel.learner import learn_merges
from tok.training.kernel.symbols import Text, capped, lay_out

_BYTES_AT_ONCE = 1 << 20


def with_more_merges(
    family: JsonFamily, counted: Counted, wanted: int, min_frequency: int, cap: int, threads: int
) -> JsonFamily:
    """`family` with up to `wanted` more merges."""
    progress.report("Merging", 0, wanted)
    pieces, unit = counted.for_training()
    text = _current_tokens(family, pieces, cap, threads)
    merges = learn_merges(text, [spelling or "" for spelling in family.spellings], wanted, max(1, min_frequency * unit))
    return rewriting.with_merges(family, merges)


def count_tokens(family: JsonFamily, counted: Counted, threads: int) -> dict[str, dict[str, int]]:
    """Tokens by side and by the piles' groups, from distinct pieces, whole even where they were cut for merging."""
    progress.report("Counting tokens")
    vocabulary = Vocabulary.of(family)
    tokens: dict[str, dict[str, int]] = {side: {} for side in SIDES}
    for (side, _, group), pieces in counted.pieces.items():
        if len(pieces):
            slices = _encoded_slices(vocabulary, pieces.table.data, pieces.table.bounds, threads)
            lengths = np.concatenate([lengths for _, lengths in slices])
            tokens[side][group] = tokens[side].get(group, 0) + int(lengths @ pieces.counts)
    return tokens


def _current_tokens(family: JsonFamily, pieces: PieceCounts, cap: int, threads: int) -> Text:
    vocabulary, table = Vocabulary.of(family), pieces.table
    byte_ids = vocabulary.merges.byte_ids
    if not len(pieces) or not (len(vocabulary.merges.results) or vocabulary.whole_tokens or family.missing_bytes):
        return lay_out(byte_ids[table.data], table.bounds, pieces.counts, cap)
    bounds, counts = capped(table.bounds, pieces.counts, cap)  # the cap is in bytes, so cut before encoding
    ids, lengths = map(np.concatenate, zip(*_encoded_slices(vocabulary, table.data, bounds, threads), strict=True))
    return lay_out(ids, np.append(0, np.cumsum(lengths)), counts, cap=0)


def _encoded_slices(words: Vocabulary, data: Bytes, bounds: Int64s, threads: int) -> Iterator[tuple[Int32s, Int64s]]:
    cuts = np.unique([*np.searchsorted(bounds, range(0, bounds[-1], _BYTES_AT_ONCE)), len(bounds) - 1])
    slices = [bounds[first : last + 1] for first, last in pairwise(cuts)]
    return ordered_map(partial(words.encode_distinct, data), slices, threads)
