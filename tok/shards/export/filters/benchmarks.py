"""Reading benchmarks into an index of the runs of words that an export must not hold."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import PurePath

import numpy as np

from tok.base import limits, progress
from tok.base.errors import OptionError, TokError
from tok.base.files import digest
from tok.base.messages import Wording, opt, quoted
from tok.base.units import counted, short
from tok.corpus.plan import Plan
from tok.kernels.jit import Int64s
from tok.kernels.packing import packed
from tok.pipeline.batch import Batch
from tok.pipeline.columns import Array
from tok.pipeline.diagnostics import Diagnostics, Place, Skip
from tok.pipeline.documents import Documents
from tok.shards.export.filters.instructions import is_instruction, is_shared
from tok.shards.export.filters.items import Item, items_in
from tok.shards.export.filters.licences import is_about_the_benchmark
from tok.shards.export.filters.ngrams import FEWEST_WORDS, NgramIndex, Ngrams, ngrams_in

_BYTES_AT_ONCE = 500_000
_LETTERS_OF_A_TERM = 20  # a short choice with fewer, such as eight Han characters, may be the name of one thing

# The kinds of text that an item gives.
_CELL = 0
_BESIDE_CHOICES = 1  # a cell of a row that has a short question and choices
_JOINED = 2  # such a question and its choices, as one text


@dataclass(frozen=True)
class Benchmarks:
    """The text that must not be exported. An item is a row of a table, or a line of a text file."""

    index: NgramIndex
    places: list[Place]  # of the items
    item_of_text: Int64s  # an item has a text for each of its cells
    warnings: list[str]
    fingerprint: str

    @staticmethod
    def read(plans: Sequence[Plan], words: int) -> "Benchmarks":
        progress.report("Reading the benchmarks")
        reader = _BenchmarkReader(words)
        for plan in plans:
            reader.read(plan)
        fingerprint = digest(words, reader.hasher.hexdigest())
        index = NgramIndex.of(reader.ngrams)
        return Benchmarks(index, reader.places, np.array(reader.item_of_text), reader.warnings, fingerprint)

    def quoted_by(self, documents: Documents) -> dict[int, list[int]]:
        """Return the items that each document shares text with, for the rows of those that do."""
        items: dict[int, list[int]] = {}
        pairs = self.index.search(documents.packed(), np.cumsum(documents.sizes + 1) - 1)
        for row, item in zip(pairs[:, 0].tolist(), self.item_of_text[pairs[:, 1]].tolist(), strict=True):
            own = items.setdefault(row, [])
            if not own or own[-1] != item:  # The pairs are sorted, so those of one item are neighbours.
                own.append(item)
        return items


class _BenchmarkReader:
    def __init__(self, words: int) -> None:
        self._words = words
        self._bytes = 0
        self.ngrams: list[Ngrams] = []
        self.places: list[Place] = []
        self.item_of_text: list[int] = []
        self._kinds: list[int] = []  # of each text
        self._contents: list[int] = []  # a hash of each item
        self.warnings: list[str] = []
        self.hasher = hashlib.sha256()

    def read(self, plan: Plan) -> None:
        name, skipped = ", ".join(plan.corpus.description), Diagnostics()
        skipped.update(plan.skipped)
        first_item, pieces = len(self.places), []
        for batch in _batches(plan):
            skipped.update(batch.report.skipped)
            self._check_size(name, batch.documents.total_bytes)
            items: list[Item] = []
            for document in batch.documents:
                if is_about_the_benchmark(document.place) and not _is_named(document.place, plan):
                    skipped.add(Skip("licence or README of a benchmark", document.place, is_row=False))
                else:
                    items += items_in(document)
            if items:
                pieces.append(self._add(items))
        skipped.announce()
        if not pieces:
            raise OptionError("decontaminate", f"names {name}, which holds no text, so nothing would be left out.")

        ngrams = self._without_instructions(name, Ngrams.concatenated(pieces), first_item)
        ngrams = self._without_commonplaces(ngrams)
        self._report_short_items(name, ngrams, first_item)
        self.ngrams.append(ngrams)

    def _without_instructions(self, name: str, ngrams: Ngrams, first_item: int) -> Ngrams:
        places = self.places[first_item:]
        items = self._items_of(ngrams) - first_item
        files = np.cumsum([0, *(one.file != other.file for one, other in pairwise(places))])
        is_left_out = is_instruction(ngrams, self._words, items, files, np.array(self._contents[first_item:]))
        if not len(sharing := np.unique(items[is_left_out])):
            return ngrams
        self.warnings.append(
            f"{len(sharing):,} items of {name} have text that many others share (first: {places[sharing[0]]}). "
            "It was taken for instructions, so only the rest of each item was looked for."
        )
        return ngrams.take(~is_left_out)

    def _without_commonplaces(self, ngrams: Ngrams) -> Ngrams:
        """Leave out the runs that belong to no item in particular."""
        kinds, items = self._kinds_of(ngrams), self._items_of(ngrams)
        is_common = (kinds == _JOINED) & (ngrams.offsets > 0)  # choices without their question: "I only, II only"

        # A short cell may be a single term, or a stock question such as "Which one of the following is not true?"
        # Those are looked for only as part of the joined text.
        rows = np.flatnonzero((kinds == _BESIDE_CHOICES) & ngrams.is_short)
        is_stock = is_shared(ngrams.hashes[rows], np.array(self._contents)[items[rows]], most=1)
        is_common[rows] = is_stock | (ngrams.lengths[rows] < _LETTERS_OF_A_TERM)

        # "1, 2, 3" and "a, b, c" go on alike everywhere, so such runs serve only an item that has no others.
        has_others = np.bincount(items[ngrams.has_a_word & ~is_common], minlength=len(self.places)) > 0
        return ngrams.take(~(is_common | (~ngrams.has_a_word & has_others[items])))

    def _report_short_items(self, name: str, ngrams: Ngrams, first_item: int) -> None:
        fewest = counted(min(self._words, FEWEST_WORDS), "word")
        advice = Wording(f"Lower {opt('ngram')} to look for shorter ones, which may also occur by chance.")
        if not len(ngrams.texts):
            problem = f"names {name}, in which no item has a text of {fewest} of its own, so nothing would be left out."
            raise OptionError("decontaminate", f"{problem} {quoted(advice)}")

        places = self.places[first_item:]
        items = self._items_of(ngrams) - first_item
        is_from_one_cell = self._kinds_of(ngrams) != _JOINED
        is_short = np.bincount(items[is_from_one_cell], minlength=len(places)) == 0
        if not is_short.any():
            return
        problem = (
            f"{is_short.sum():,} of the {len(places):,} items of {name} had no text of {fewest} to look for "
            f"(first: {places[is_short.argmax()]})."
        )
        if with_choices := np.count_nonzero(np.bincount(items, minlength=len(places))[is_short]):
            problem += f" Questions were looked for together with their choices in {with_choices:,} of them."
        self.warnings.append(Wording(f"{problem} {quoted(advice)}"))

    def _items_of(self, ngrams: Ngrams) -> Int64s:
        return np.array(self.item_of_text)[ngrams.texts]

    def _kinds_of(self, ngrams: Ngrams) -> Array:
        return np.array(self._kinds, np.int8)[ngrams.texts]

    def _check_size(self, name: str, more_bytes: int) -> None:
        self._bytes += more_bytes
        if self._bytes > limits.BENCHMARK_BYTES:
            limit = short(limits.BENCHMARK_BYTES, "B")
            raise OptionError("decontaminate", f"takes up to {limit} of text, and with {name} there is more.")

    def _add(self, items: list[Item]) -> Ngrams:
        """Add items, and return the runs of their texts."""
        first_text, texts = len(self.item_of_text), []
        for item in items:
            with_choices = item.question_with_choices(self._words)
            texts += item.texts + with_choices
            self._kinds += [_BESIDE_CHOICES if with_choices else _CELL] * len(item.texts)
            self._kinds += [_JOINED] * len(with_choices)
            self.item_of_text += [len(self.places)] * (len(item.texts) + len(with_choices))
            self.places.append(item.place)
            self._contents.append(hash(tuple(item.texts)))
        data = packed(texts)
        self.hasher.update(data.data)
        self.hasher.update(digest([item.place for item in items]).encode())

        ngrams = ngrams_in(data, self._words)
        return ngrams._replace(texts=ngrams.texts + first_text)


def _is_named(place: Place, plan: Plan) -> bool:
    """Whether a file was given itself, and not found in a folder."""
    return any(PurePath(name).name == PurePath(place.file).name for name in plan.corpus.description)


def _batches(plan: Plan) -> Iterator[Batch]:
    try:
        for part in plan.parts:
            yield from part.batches(_BYTES_AT_ONCE)
    except TokError as error:
        if not error.message.names_options:
            raise
        raise TokError(
            f"{quoted(error)} The export's reading options do not apply to a benchmark. To give it its own, "
            "save it as a corpus in the app, or pass a `tok.Corpus` in Python."
        ) from None
