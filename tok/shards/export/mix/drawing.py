"""Drawing each group's documents to its quota, and interleaving the groups, in bounded memory."""

import heapq
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tok.base import progress
from tok.pipeline.columns import Array
from tok.pipeline.tokens import Tokens
from tok.shards.export.contents import Amount
from tok.shards.export.mix.shortening import Shortener
from tok.shards.export.shuffle import shuffled
from tok.shards.runs import CHUNK_TOKENS, Run

_BINS = 1 << 14
_TOLERANCE = 0.005  # of each quota, so that no group's share of the total is out by more than 1%


class _Candidate(NamedTuple):
    """A document that may be drawn."""

    key: float
    length: int
    run: int
    position: int


class Draw:
    """Takes whole epochs of a group, and for the rest the documents with the lowest random keys, each once more."""

    def __init__(self, runs: list[Run], quota: int, seed: tuple[int, ...]) -> None:
        self._runs, self._seed = runs, seed
        self._epochs, rest = divmod(quota, max(1, sum(run.tokens for run in runs)))
        self.next, self.lacking = self._first_beyond(rest) if rest else (_Candidate(0.0, 0, 0, 0), 0)
        self.tolerance = int(_TOLERANCE * quota)
        self._key_limit = self.next.key
        self._shortened: list[Run] = []

    def _random_keys(self) -> Iterator[tuple[Run, Array]]:
        """Yield a key for each document. They are made afresh each time, so that only one run's are in memory."""
        random = np.random.default_rng([*self._seed, 0])
        return ((run, random.random(run.documents)) for run in self._runs)

    def _first_beyond(self, tokens: int) -> tuple[_Candidate, int]:
        """Return the first document that does not fit, and the tokens that are lacking without it."""
        bins = np.zeros(_BINS)
        for run, keys in self._random_keys():
            np.add.at(bins, (keys * _BINS).astype(int), run.read("lengths"))
        last = int(np.searchsorted(np.cumsum(bins), tokens, "right"))
        tokens -= int(bins[:last].sum())
        within = [
            _Candidate(float(keys[index]), int(run.read("lengths", index, index + 1)[0]), number, index)
            for number, (run, keys) in enumerate(self._random_keys())
            for index in np.flatnonzero((keys * _BINS).astype(int) == last).tolist()
        ]
        within.sort()
        ends = np.cumsum([each.length for each in within])
        fitting = int(np.searchsorted(ends, tokens, "right"))
        beyond = within[fitting]
        return beyond, tokens - int(ends[fitting]) + beyond.length

    def take_next(self) -> None:
        """Draw the first document that did not fit, whole."""
        self._key_limit = float(np.nextafter(self._key_limit, 1))
        self.lacking -= self.next.length

    def take_start_of_next(self, shortener: Shortener, stem: Path) -> None:
        """Draw as much of the first document that did not fit as the quota lacks."""
        run = self._runs[self.next.run]
        start = int(run.read("lengths", 0, self.next.position).sum())
        ids = shortener.shortened(run.read("ids", start, start + self.next.length), self.lacking, self.tolerance)
        if len(ids):
            self._shortened = [Run(str(stem), run.dtype)]
            text_bytes = np.array([shortener.text_bytes(ids)])
            self._shortened[0].append(Tokens(ids, np.array([len(ids)]), text_bytes=text_bytes))
            self.lacking -= len(ids)

    def totals(self) -> Amount:
        total = Amount()
        for run, keys in self._random_keys():
            total += _totals_of(run, self._epochs + (keys < self._key_limit))
        for run in self._shortened:
            total += _totals_of(run, np.ones(1, int))
        return total

    def buckets(self, stem: Path) -> Iterator[Run]:
        """Yield each epoch in an order of its own. A bucket is deleted when the next is asked for."""
        random = np.random.default_rng([*self._seed, 1])
        rest = [_Subset.of(run, keys < self._key_limit) for run, keys in self._random_keys()] + self._shortened
        for epoch in range(self._epochs + any(run.documents for run in rest)):
            for bucket in list(shuffled(self._runs if epoch < self._epochs else rest, stem, random)):
                if bucket.documents:
                    yield bucket
                bucket.delete()


def _totals_of(run: Run, copies: Array) -> Amount:
    amount = Amount(int(copies.sum()), int(copies @ run.read("text_bytes")), int(copies @ run.read("lengths")))
    if "loss_mask" in run.columns:
        with_loss = np.concatenate([chunk.count_in_each("loss_mask") for chunk in run.chunks()])
        amount.learned_tokens = int(copies @ with_loss)
    return amount


@dataclass
class _Subset(Run):
    """Some of a run's documents, to be read in chunks."""

    whole: Run = field(kw_only=True)
    chosen: Array = field(kw_only=True)  # one bit for each document

    @staticmethod
    def of(run: Run, chosen: Array) -> Run:
        tokens = int(run.read("lengths")[chosen].sum())
        return _Subset(run.stem, run.dtype, int(chosen.sum()), tokens, whole=run, chosen=np.packbits(chosen))

    def chunks(self) -> Iterator[Tokens]:
        chosen, first = np.unpackbits(self.chosen), 0
        for chunk in self.whole.chunks() if self.documents else ():
            yield chunk.take(np.flatnonzero(chosen[first : first + len(chunk.lengths)]))
            first += len(chunk.lengths)


def round_off(draws: Mapping[str, Draw], shortener: Shortener | None, scratch: Path) -> None:
    """Bring each group within its tolerance: with its next document or without it if either will do, else by a cut.

    A conversation is never cut, so without a shortener a group ends wherever is nearest to its quota.
    """
    undecided = []
    for number, draw in enumerate(draws.values()):
        may_stop = draw.lacking <= draw.tolerance
        may_go_on = draw.next.length - draw.lacking <= draw.tolerance
        if may_stop and may_go_on and draw.lacking:
            undecided.append(draw)
        elif may_go_on and not may_stop:
            draw.take_next()
        elif not may_stop and shortener:
            draw.take_start_of_next(shortener, scratch / f"shortened-{number}")
        elif not may_stop and 2 * draw.lacking >= draw.next.length:
            draw.take_next()
    lacking = sum(draw.lacking for draw in draws.values())  # the groups that have a choice bring the total closest
    for draw in sorted(undecided, key=lambda draw: -draw.lacking / draw.next.length):
        if 2 * lacking >= draw.next.length:
            draw.take_next()
            lacking -= draw.next.length


class _Stretch(NamedTuple):
    window: int
    documents: Tokens
    places: Array  # of each document's middle among its group's tokens, from 0 to 1


def interleave(draws: list[tuple[Draw, int]], out: Run) -> Run:
    """Advance all groups, given with their tokens, at the same pace. So any stretch of the result has their shares."""
    total = sum(tokens for _, tokens in draws)
    windows = 1 + total // CHUNK_TOKENS
    groups = [
        _stretches(draw.buckets(Path(f"{out.stem}-{number}")), tokens, windows)
        for number, (draw, tokens) in enumerate(draws)
    ]
    for _, same in groupby(heapq.merge(*groups, key=lambda each: each.window), lambda each: each.window):
        _, documents, places = zip(*same, strict=True)
        together = Tokens.concatenated(documents)
        out.append(together.take(np.argsort(np.concatenate(places), kind="stable")))
        progress.report("Mixing", out.tokens, total)
    return out


def _stretches(buckets: Iterator[Run], tokens: int, windows: int) -> Iterator[_Stretch]:
    """Divide a group's documents among the windows of the output, which are interleaved one at a time."""
    before = 0
    for bucket in buckets:
        lengths = bucket.read("lengths")
        bounds = np.append(0, np.cumsum(lengths))
        places = (before + bounds[:-1] + lengths / 2) / tokens
        window = (places * windows).astype(int)
        for first, end in pairwise([0, *(np.flatnonzero(np.diff(window)) + 1).tolist(), len(lengths)]):
            documents = bucket.read_documents(first, int(bounds[first]), lengths[first:end])
            yield _Stretch(int(window[first]), documents, places[first:end])
        before += bucket.tokens
