"""A uniform shuffle in bounded memory: deal the documents into buckets at random, and shuffle each bucket."""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np

from tok.base import progress
from tok.pipeline.batch import SPLITS
from tok.pipeline.tokens import Tokens
from tok.shards.runs import Run

BUCKET_TOKENS = 1 << 23  # the most that is shuffled in memory
_TOKENS_PER_DOCUMENT = 32  # what a document's bookkeeping weighs
_MOST_BUCKETS = 128  # more would make every write tiny; larger buckets are dealt again


def shuffled_split(runs: list[Run], stem: Path, seed: int, split: str) -> list[Run]:
    if not any(run.tokens for run in runs):
        return runs
    progress.report("Shuffling")
    return list(shuffled(runs, stem, np.random.default_rng([seed, SPLITS.index(split)])))


def shuffled(runs: list[Run], stem: Path, random: np.random.Generator, *, consume: bool = False) -> Iterator[Run]:
    """Yield new runs, named after `stem`. The order depends on the documents and the seed, not on how runs hold them.

    With `consume`, the given runs are deleted once they are read.
    """
    documents = sum(run.documents for run in runs)
    weight = sum(run.tokens for run in runs) + _TOKENS_PER_DOCUMENT * documents
    fits_in_memory = weight <= BUCKET_TOKENS or documents == 1
    count = 1 if fits_in_memory else min(_MOST_BUCKETS, 1 + 2 * weight // BUCKET_TOKENS)
    buckets = [Run(f"{stem}-{number}", runs[0].dtype) for number in range(count)]
    chunks = (chunk for run in runs for chunk in run.chunks())
    if not fits_in_memory:
        for chunk in chunks:
            _deal(chunk, (random.random(len(chunk)) * count).astype(int), buckets)
    elif documents:
        order = np.argsort(random.random(documents), kind="stable")
        buckets[0].append(Tokens.concatenated(list(chunks)).take(order))
    if consume:
        for run in runs:
            run.delete()
    for bucket in buckets:
        if fits_in_memory:
            yield bucket
        else:
            yield from shuffled([bucket], Path(bucket.stem), random, consume=True)


def _deal(chunk: Tokens, choices: np.ndarray, buckets: list[Run]) -> None:
    order = np.argsort(choices, kind="stable")
    bounds = np.append(0, np.cumsum(np.bincount(choices, minlength=len(buckets))))
    dealt = chunk.take(order)
    for bucket, (first, end) in zip(buckets, pairwise(bounds.tolist()), strict=True):
        bucket.append(dealt.take(slice(first, end)))
