"""Drawing each group's documents to its quota, and weaving the groups together, in bounded memory."""

import heapq
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tok.base import progress
from tok.pipeline.documents import Totals
from tok.shards.export.mix.shortening import Shortener
from tok.shards.export.shuffle import shuffled
from tok.shards.runs import CHUNK_TOKENS, Array, EncodedDocuments, Run

_BINS = 1 << 14
_TOLERANCE = 0.005  # of each quota, so that no group's share of the total is out by more than 1%


class _Candidate(NamedTuple):
    """A document that may be drawn."""

    lot: float
    length: int
    run: int
    position: int


class Draw:
    """Whole epochs of a group, and for the rest the documents with the lowest lots, each once more."""

    def __init__(self, runs: list[Run], sizes: list[Run], quota: int, seed: tuple[int, ...]) -> None:
        self._runs, self._sizes, self._seed = runs, sizes, seed
        self._epochs, rest = divmod(quota, max(1, sum(run.tokens for run in runs)))
        self.next, self.lacking = self._first_beyond(rest) if rest else (_Candidate(0.0, 0, 0, 0), 0)
        self.tolerance = int(_TOLERANCE * quota)
        self._below = self.next.lot
        self._shortened: list[Run] = []
        self._shortened_totals = Totals()

    def _lots(self) -> Iterator[tuple[Run, Array]]:
        """Made afresh each time, so that only one run's are ever in memory."""
        random = np.random.default_rng([*self._seed, 0])
        return ((run, random.random(run.documents)) for run in self._runs)

    def _first_beyond(self, tokens: int) -> tuple[_Candidate, int]:
        """Return the first document that does not fit, and the tokens that are lacking without it."""
        bins = np.zeros(_BINS)
        for run, lots in self._lots():
            np.add.at(bins, (lots * _BINS).astype(int), run.lengths(0, run.documents))
        last = int(np.searchsorted(np.cumsum(bins), tokens, "right"))
        tokens -= int(bins[:last].sum())
        within = [
            _Candidate(float(lots[index]), int(run.lengths(index, index + 1)[0]), number, index)
            for number, (run, lots) in enumerate(self._lots())
            for index in np.flatnonzero((lots * _BINS).astype(int) == last).tolist()
        ]
        within.sort()
        ends = np.cumsum([each.length for each in within])
        beyond = within[fitting := int(np.searchsorted(ends, tokens, "right"))]
        return beyond, tokens - int(ends[fitting]) + beyond.length

    def take_next(self) -> None:
        self._below = float(np.nextafter(self._below, 1))
        self.lacking -= self.next.length

    def take_start_of_next(self, shortener: Shortener, stem: Path) -> None:
        run = self._runs[self.next.run]
        start = int(run.lengths(0, self.next.position).sum())
        ids = shortener.shortened(run.ids(start, start + self.next.length), self.lacking, self.tolerance)
        if len(ids):
            self._shortened = [Run(str(stem), run.dtype)]
            self._shortened[0].append(EncodedDocuments(ids, np.array([len(ids)])))
            self._shortened_totals = Totals(1, shortener.text_bytes(ids), len(ids))
            self.lacking -= len(ids)

    def totals(self) -> Totals:
        total = self._shortened_totals
        for (run, lots), sizes in zip(self._lots(), self._sizes, strict=True):
            copies = self._epochs + (lots < self._below)
            size, tokens = (int(copies @ each.lengths(0, run.documents)) for each in (sizes, run))
            total += Totals(int(copies.sum()), size, tokens)
        return total

    def piles(self, stem: Path) -> Iterator[Run]:
        """Each epoch in an order of its own. A pile is deleted when the next is asked for."""
        random = np.random.default_rng([*self._seed, 1])
        rest = [_Subset.of(run, lots < self._below) for run, lots in self._lots()] + self._shortened
        for epoch in range(self._epochs + any(run.documents for run in rest)):
            for pile in list(shuffled(self._runs if epoch < self._epochs else rest, stem, random)):
                if pile.documents:
                    yield pile
                pile.delete()


@dataclass
class _Subset(Run):
    """Some of a run's documents, to be read in chunks."""

    whole: Run = field(kw_only=True)
    chosen: Array = field(kw_only=True)  # a bit a document

    @staticmethod
    def of(run: Run, chosen: Array) -> Run:
        tokens = int(run.lengths(0, run.documents)[chosen].sum())
        return _Subset(run.stem, run.dtype, int(chosen.sum()), tokens, whole=run, chosen=np.packbits(chosen))

    def chunks(self) -> Iterator[EncodedDocuments]:
        chosen, first = np.unpackbits(self.chosen), 0
        for chunk in self.whole.chunks() if self.documents else ():
            yield chunk.take(np.flatnonzero(chosen[first : first + len(chunk.lengths)]))
            first += len(chunk.lengths)


def round_off(draws: Mapping[str, Draw], shortener: Shortener, scratch: Path) -> None:
    """Bring each group within its tolerance: with its next document or without it if either will do, else by a cut."""
    undecided = []
    for number, draw in enumerate(draws.values()):
        may_stop, may_go_on = draw.lacking <= draw.tolerance, draw.next.length - draw.lacking <= draw.tolerance
        if may_stop and may_go_on and draw.lacking:
            undecided.append(draw)
        elif may_go_on and not may_stop:
            draw.take_next()
        elif not may_stop:
            draw.take_start_of_next(shortener, scratch / f"shortened-{number}")
    lacking = sum(draw.lacking for draw in draws.values())  # the groups that have a choice bring the total closest
    for draw in sorted(undecided, key=lambda draw: -draw.lacking / draw.next.length):
        if 2 * lacking >= draw.next.length:
            draw.take_next()
            lacking -= draw.next.length


class _Stretch(NamedTuple):
    window: int
    documents: EncodedDocuments
    places: Array  # of each document's middle among its group's tokens, from 0 to 1


def interleave(draws: list[tuple[Draw, int]], out: Run) -> Run:
    """All groups, given with their tokens, advance at the same pace. So any stretch of the result has their shares."""
    total = sum(tokens for _, tokens in draws)
    windows = 1 + total // CHUNK_TOKENS
    groups = [
        _stretches(draw.piles(Path(f"{out.stem}-{number}")), tokens, windows)
        for number, (draw, tokens) in enumerate(draws)
    ]
    for _, same in groupby(heapq.merge(*groups, key=lambda each: each.window), lambda each: each.window):
        _, documents, places = zip(*same, strict=True)
        together = EncodedDocuments(*map(np.concatenate, zip(*documents, strict=True)))
        out.append(together.take(np.argsort(np.concatenate(places), kind="stable")))
        progress.report("Mixing", out.tokens, total)
    return out


def _stretches(piles: Iterator[Run], tokens: int, windows: int) -> Iterator[_Stretch]:
    before = 0
    for pile in piles:
        lengths = pile.lengths(0, pile.documents)
        bounds = np.append(0, np.cumsum(lengths))
        places = (before + bounds[:-1] + lengths / 2) / tokens
        window = (places * windows).astype(int)
        for first, end in pairwise([0, *(np.flatnonzero(np.diff(window)) + 1).tolist(), len(lengths)]):
            documents = EncodedDocuments(pile.ids(int(bounds[first]), int(bounds[end])), lengths[first:end])
            yield _Stretch(int(window[first]), documents, places[first:end])
        before += pile.tokens
