"""Finding the instructions that many items of a benchmark share. A document that has only those quotes no item."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from tok.kernels.jit import Int64s, Words
from tok.pipeline.columns import Array
from tok.shards.export.filters.letters import WORD_WEIGHT
from tok.shards.export.filters.ngrams import FEWEST_WORDS, Ngrams

# A passage also serves several questions. Instructions are in more items than this, and in a larger share of a file's.
_MOST_ITEMS = 10
_LARGEST_SHARE = 0.05


def is_instruction(ngrams: Ngrams, words: int, items: Int64s, files: Int64s, contents: Int64s) -> Array:
    """Return, for each run, whether it is all or mostly instructions.

    `items` has each run's item. `files` has each item's file, and `contents` a hash that copies of an item share.
    """
    result = np.zeros(len(items), bool)
    for own, item_count in _sets_of_items(items, files):
        most = max(_MOST_ITEMS, int(_LARGEST_SHARE * item_count))
        result[own] = is_shared(ngrams.hashes[own], contents[items[own]], most)
    if not result.any():
        return result

    # A run that starts a few words from a shared one has only those few words of its own.
    positions = ngrams.texts << 32 | ngrams.offsets
    shared, reach = positions[result], WORD_WEIGHT * min(words, FEWEST_WORDS)
    return np.searchsorted(shared, positions + reach) > np.searchsorted(shared, positions - reach, "right")


def _sets_of_items(items: Int64s, files: Int64s) -> Iterator[tuple[slice | Array, int]]:
    """Yield the runs of each set of items that are compared with one another, and the number of those items.

    A file's items are a set. So are all the files of one item each, which is how some benchmarks are stored.
    """
    sizes = np.bincount(files)
    for first_item, end_item in pairwise([0, *np.cumsum(sizes).tolist()]):
        if end_item - first_item > 1:
            yield slice(*np.searchsorted(items, [first_item, end_item])), end_item - first_item
    is_alone = sizes[files] == 1
    yield is_alone[items], int(is_alone.sum())


def is_shared(hashes: Words, contents: Int64s, most: int) -> Array:
    """Return, for each hash, whether items of more than `most` different contents have it."""
    in_order = np.sort(hashes)
    frequent = in_order[most:][in_order[most:] == in_order[:-most]]
    if not len(frequent):
        return np.zeros(len(hashes), bool)
    is_frequent = np.isin(hashes, frequent)
    pairs = np.unique(np.column_stack([hashes[is_frequent], contents[is_frequent].view(np.uint64)]), axis=0)
    values, counts = np.unique(pairs[:, 0], return_counts=True)
    return np.isin(hashes, values[counts > most])
