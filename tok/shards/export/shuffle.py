"""A uniform shuffle of any number of documents in bounded memory: deal them into piles at random, and shuffle each."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from tok.shards.runs import EncodedDocuments, Run

PILE_TOKENS = 1 << 23  # the most that is shuffled in memory
_TOKENS_A_DOCUMENT = 32  # what a document's bookkeeping weighs
_MOST_PILES = 128  # more would make every write tiny; larger piles are dealt again


def shuffled(runs: list[Run], stem: Path, random: np.random.Generator, *, consume: bool = False) -> Iterator[Run]:
    """New runs, named after `stem`. The order depends on the documents and the seed, not on how they lie in runs."""
    documents, dtype = sum(run.documents for run in runs), runs[0].dtype
    weight = sum(run.tokens for run in runs) + _TOKENS_A_DOCUMENT * documents
    chunks = (chunk for run in runs for chunk in run.chunks())
    in_memory = weight <= PILE_TOKENS or documents == 1
    count = 1 if in_memory else min(_MOST_PILES, 1 + 2 * weight // PILE_TOKENS)
    piles = [Run(f"{stem}-{pile}", dtype) for pile in range(count)]
    if in_memory and documents:
        everything = EncodedDocuments(*map(np.concatenate, zip(*chunks, strict=True)))
        piles[0].append(everything.take(np.argsort(random.random(documents), kind="stable")))
        del everything
    elif documents:
        for chunk in chunks:
            _deal(chunk, (random.random(len(chunk.lengths)) * count).astype(int), piles)
    if consume:
        for run in runs:
            run.delete()
    for pile in piles:
        yield from [pile] if in_memory else shuffled([pile], Path(pile.stem), random, consume=True)


def _deal(chunk: EncodedDocuments, choices: np.ndarray, piles: list[Run]) -> None:
    dealt = chunk.take(np.argsort(choices, kind="stable"))
    document_ends = np.cumsum(np.bincount(choices, minlength=len(piles)))
    token_ends = np.append(0, np.cumsum(dealt.lengths))[document_ends]
    shares = np.split(dealt.ids, token_ends[:-1]), np.split(dealt.lengths, document_ends[:-1])
    for pile, ids, lengths in zip(piles, *shares, strict=True):
        pile.append(EncodedDocuments(ids, lengths))
