"""Leaving out the documents that share text with a benchmark."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from tok.base import limits, progress
from tok.base.errors import OptionError, TokError
from tok.base.files import digest
from tok.base.messages import Wording, opt, quoted
from tok.base.units import counted, short
from tok.corpus.plan import Plan
from tok.corpus.readers.records import BETWEEN_CELLS
from tok.kernels.jit import Int64s
from tok.kernels.packing import packed
from tok.pipeline.batch import MATCHES_KEPT, Batch, Match
from tok.pipeline.diagnostics import Diagnostics, Place
from tok.pipeline.documents import Document, Documents
from tok.shards.export.filters.ngrams import FEWEST_WORDS, NgramIndex, Ngrams, ngrams_in

CONTAMINATED = "shares text with a benchmark"

_ITEMS_PER_DOCUMENT = 10  # the most that are listed
_BYTES_AT_ONCE = 500_000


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
            if item not in items.setdefault(row, [])[-1:]:
                items[row].append(item)
        return items


class _BenchmarkReader:
    def __init__(self, words: int) -> None:
        self._words = words
        self._bytes = 0
        self.ngrams: list[Ngrams] = []
        self.places: list[Place] = []
        self.item_of_text: list[int] = []
        self.warnings: list[str] = []
        self.hasher = hashlib.sha256()

    def read(self, plan: Plan) -> None:
        name, skipped = ", ".join(plan.corpus.description), Diagnostics()
        skipped.update(plan.skipped)
        first_item, too_short = len(self.places), list[Place]()
        for batch in _batches(plan):
            skipped.update(batch.report.skipped)
            self._check_size(name, batch.documents.total_bytes)
            too_short += self._add([item for document in batch.documents for item in _items(document)])
        skipped.announce()

        items, fewest = len(self.places) - first_item, counted(min(self._words, FEWEST_WORDS), "word")
        if not items:
            raise OptionError("decontaminate", f"names {name}, which holds no text, so nothing would be left out.")
        advice = Wording(f"Lower {opt('ngram')} to look for shorter ones, which may also occur by chance.")
        if len(too_short) == items:
            problem = f"names {name}, in which no item has a text of {fewest}, so nothing would be left out."
            raise OptionError("decontaminate", f"{problem} {quoted(advice)}")
        if too_short:
            problem = f"{len(too_short):,} of the {items:,} items of {name} had no text of {fewest} to look for"
            self.warnings.append(Wording(f"{problem} (first: {too_short[0]}). {quoted(advice)}"))

    def _check_size(self, name: str, more_bytes: int) -> None:
        self._bytes += more_bytes
        if self._bytes > limits.BENCHMARK_BYTES:
            limit = short(limits.BENCHMARK_BYTES, "B")
            raise OptionError("decontaminate", f"takes up to {limit} of text, and with {name} there is more.")

    def _add(self, items: list[tuple[Place, list[bytes]]]) -> list[Place]:
        """Add items, and return the places of those that are too short to look for."""
        if not items:
            return []
        data = packed([text for _, texts in items for text in texts])
        own_item_of_text = np.repeat(np.arange(len(items)), [len(texts) for _, texts in items])
        places = [place for place, _ in items]
        ngrams = ngrams_in(data, self._words)

        self.ngrams.append(ngrams._replace(texts=ngrams.texts + len(self.item_of_text)))
        self.item_of_text += (own_item_of_text + len(self.places)).tolist()
        self.places += places
        self.hasher.update(data.data)
        self.hasher.update(digest(places).encode())
        ngram_counts = np.bincount(own_item_of_text[ngrams.texts], minlength=len(items))
        return [places[item] for item in np.flatnonzero(ngram_counts == 0).tolist()]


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


def _items(document: Document) -> Iterator[tuple[Place, list[bytes]]]:
    """Yield each item's place and texts. A text file may have an item on each line, or one that runs over many."""
    place, lines = document.place, document.data.splitlines()
    if place.unit or len(lines) == 1:
        yield place, document.data.split(BETWEEN_CELLS.encode())
        return
    for number, line in enumerate(lines, 1):
        if line.strip():
            yield place._replace(unit="line", number=number), [line]
    yield place, [document.data]


@dataclass(frozen=True)
class DropContaminated:
    benchmarks: Benchmarks
    groups: tuple[str, ...] | None  # those that are exported, or None for all

    def __call__(self, batch: Batch) -> Batch:
        rows = np.flatnonzero(batch.documents.groups.is_in(self.groups))
        quoted_items = self.benchmarks.quoted_by(_searchable(batch.documents.take(rows)))
        items = {int(rows[row]): own for row, own in quoted_items.items()}
        places, matches = self.benchmarks.places, []
        for row in list(items)[:MATCHES_KEPT]:
            document = batch.documents.place(row).brief
            matches += [Match(document, str(places[item])) for item in items[row][:_ITEMS_PER_DOCUMENT]]
        batch = replace(batch, report=replace(batch.report, matches=matches))
        is_contaminated = np.isin(np.arange(len(batch)), list(items))
        return batch.without(is_contaminated, CONTAMINATED, lambda row: str(places[items[row][0]]))


def _searchable(documents: Documents) -> Documents:
    """A conversation is searched by its messages, since its row's text column may say something else."""
    if documents.conversations is None:
        return documents
    texts = (conversation.text if conversation else "" for conversation in documents.conversations)
    return documents.with_texts([text.encode(errors="replace") for text in texts])
