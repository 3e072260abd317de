"""Each part of an export is encoded into a store, with a marker that lets a later attempt skip it."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby, takewhile
from operator import attrgetter
from pathlib import Path
from typing import ClassVar, NamedTuple, Protocol, Self

import numpy as np

from tok.base import limits
from tok.base.errors import TokError
from tok.base.files import read_record, storable, to_json, write_file
from tok.base.messages import opt
from tok.corpus.parts import Part
from tok.corpus.split.corpus_stats import CorpusStats
from tok.corpus.split.rules import SIDES
from tok.corpus.split_corpus import SplitCorpus
from tok.pipeline.documents import FALSE_BOUNDARY, Batch, Diagnostics, Document, Place, Skip, Totals
from tok.shards.runs import EncodedDocuments, Run
from tok.tokenizer.fast.bulk_encoder import BulkEncoder, Encoded

LOST, NORMALISED, HOLDS_SPECIAL = "loses text", "normalised", "holds a special id"
SPELLS_SPECIAL = "spells a special token"
_VERSION = 4


class Marks(NamedTuple):
    """The ids around each document, the one that tells documents apart, and the strings that pass for marks."""

    before: tuple[int, ...]
    after: tuple[int, ...]
    boundary_id: int
    boundary_token: str
    specials: tuple[str, ...]


@dataclass
class EncodedPart:
    index: int
    runs: dict[str, list[Run]]  # that it wrote to, as it left them
    totals: dict[str, Totals]
    checksums: dict[str, str] = field(default_factory=dict)  # of those runs' files
    skipped: Diagnostics = field(default_factory=Diagnostics)
    flaws: Diagnostics = field(default_factory=Diagnostics)  # of documents that were written all the same
    census: CorpusStats = field(default_factory=CorpusStats)
    groups: dict[str, dict[str, Totals]] = field(default_factory=dict)  # by group, then side
    version: int = _VERSION

    @staticmethod
    def marker(folder: Path, index: int) -> Path:
        return folder / f"{index}.json"

    def mark_in(self, folder: Path) -> None:
        write_file(self.marker(folder, self.index), to_json(storable(self)))

    @classmethod
    def marked_in(cls, folder: Path, index: int) -> Self | None:
        with suppress(TokError):
            return read_record(cls, cls.marker(folder, index))
        return None


class Store(Protocol):
    """Where encoded parts are kept, and marked as finished."""

    def resume(self, corpus: SplitCorpus) -> list[EncodedPart]:
        """The parts that an earlier attempt finished."""

    def add(self, part: EncodedPart, side: str, documents: EncodedDocuments) -> None:
        """Called by the part's worker, in order."""

    def close(self, part: EncodedPart) -> None:
        """Called by the part's worker, last."""

    def commit(self, part: EncodedPart) -> None:
        """Called where the command was given, in the order of the parts."""

    def runs(self, side: str, parts: list[EncodedPart]) -> list[Run]:
        """All ids of a side, in order."""


class EncodedBatch(NamedTuple):
    sides: dict[str, tuple[EncodedDocuments, Totals]]
    skipped: Diagnostics
    flaws: Diagnostics
    with_special_ids: set[Place]
    census: CorpusStats
    written: dict[str, list[Document]]  # of each side


@dataclass
class StoringTask:
    store: Store
    batch_bytes: ClassVar[int] = 2_000_000  # `bytes.join` keeps the GIL below a MiB

    def combine(self, part: Part, partials: Iterator[EncodedBatch]) -> EncodedPart:
        result = EncodedPart(part.index, {side: [] for side in SIDES}, {side: Totals() for side in SIDES})
        for batch in partials:
            result.skipped.update(batch.skipped)
            result.flaws.update(batch.flaws)
            result.census.update(batch.census)
            for side, (documents, totals) in batch.sides.items():
                self.keep(result, side, batch.written[side], documents)
                _count_groups(result, side, batch.written[side], documents.lengths.tolist())
                result.totals[side] += totals
        self.store.close(result)
        return result

    def keep(self, part: EncodedPart, side: str, documents: list[Document], encoded: EncodedDocuments) -> None:
        self.store.add(part, side, encoded)


@dataclass
class PartEncoder(StoringTask):
    encoder: BulkEncoder
    marks: Marks
    watched_ids: tuple[int, ...]  # specials that ordinary text might produce; none under --allow-special
    skips_false_boundaries: bool
    dtype: str

    def work(self, batch: Batch) -> EncodedBatch:
        from tok.shards.export.kernels import marked  # the app's estimates need `Marks`, and no Numba

        result = EncodedBatch({}, batch.skipped, Diagnostics(), set(), CorpusStats.of(batch), {})
        for side in SIDES:
            documents = list(batch.side(side).values())
            documents, encoded = self._without_false_boundaries(documents, self.encoder.encode(documents), result)
            for document, change in self.encoder.changes(documents, encoded):
                result.flaws.add(Skip(NORMALISED if change.only_normalised else LOST, document.place, str(change)))
            written = marked(encoded, self.marks.before, self.marks.after, self.dtype)
            result.sides[side] = written, Totals.of(documents, len(written.ids))
            result.written[side] = documents
        for document, special in self._spelled_specials(batch.documents):
            if document.place not in result.with_special_ids:
                result.flaws.add(Skip(SPELLS_SPECIAL, document.place, special))
        return result

    @cached_property
    def _special_patterns(self) -> dict[bytes, re.Pattern[bytes]]:
        """By the first two bytes: looking for them is many times faster than any pattern, and rules out most text."""
        specials = sorted(special.encode() for special in self.marks.specials if special and self.watched_ids)
        return {opening: re.compile(_any_of(same)) for opening, same in groupby(specials, lambda special: special[:2])}

    def _spelled_specials(self, documents: list[Document]) -> list[tuple[Document, str]]:
        from tok.shards.export.kernels import holders

        patterns, texts = self._special_patterns, [document.data for document in documents]
        matches = [
            (match.start(), index, match[0].decode())
            for pattern, indices in zip(patterns.values(), holders(texts, list(patterns)), strict=True)
            for index in indices
            if (match := pattern.search(texts[index]))
        ]
        found = {index: special for _, index, special in sorted(matches, reverse=True)}  # the earliest in each
        return [(documents[index], found[index]) for index in sorted(found)]

    def _without_false_boundaries(
        self, documents: list[Document], encoded: Encoded, result: EncodedBatch
    ) -> tuple[list[Document], Encoded]:
        ids, watched = encoded.ids, self.watched_ids  # specials lie at one end of most vocabularies
        if not (watched and len(ids)) or ids.max() < min(watched) or ids.min() > max(watched):
            return documents, encoded
        found = np.flatnonzero(np.isin(encoded.ids, self.watched_ids))
        owners = np.searchsorted(np.cumsum(encoded.lengths), found, "right")
        is_mark = np.isin(encoded.ids[found], [self.marks.boundary_id, *self.marks.before, *self.marks.after])
        kept = np.ones(len(documents), bool)
        for owner in np.unique(owners[is_mark]).tolist():
            self._false_boundary(documents[owner].place, result.skipped)
            kept[owner] = False
        for owner, first in zip(*np.unique(owners, return_index=True), strict=True):
            result.with_special_ids.add(documents[owner].place)
            if kept[owner]:
                result.flaws.add(Skip(HOLDS_SPECIAL, documents[owner].place, f"id {encoded.ids[found[first]]}"))
        if kept.all():
            return documents, encoded
        rest = [document for document, keep in zip(documents, kept, strict=True) if keep]
        return rest, Encoded(encoded.ids[np.repeat(kept, encoded.lengths)], encoded.lengths[kept])

    def _false_boundary(self, place: Place, skipped: Diagnostics) -> None:
        if not self.skips_false_boundaries:
            raise TokError(
                f"{place}: the document's own text encodes to an id that marks documents "
                f"({self.marks.boundary_token} is {self.marks.boundary_id}), so a trainer would see the end of a "
                "document there. "
                f"Choose another {opt('boundary')}, or use {opt('on_error', 'skip')} to leave such documents out and "
                "count them."
            )
        skipped.add(Skip(FALSE_BOUNDARY, place))


def _count_groups(part: EncodedPart, side: str, documents: list[Document], lengths: list[int]) -> None:
    first = 0
    for group, members in groupby(documents, attrgetter("group")):
        own = list(members)
        if group in part.groups or len(part.groups) <= limits.GROUPS:  # one beyond shows that there are too many
            sides = part.groups.setdefault(group, {})
            sides[side] = sides.get(side, Totals()) + Totals.of(own, sum(lengths[first : first + len(own)]))
        first += len(own)


def _any_of(in_order: Iterable[bytes]) -> bytes:
    """A pattern in the shape of a trie, so that a thousand strings cost little more than one."""
    strings = list(in_order)
    pairs = zip(strings[0], strings[-1], strict=False)
    shared = bytes(byte for byte, _ in takewhile(lambda pair: pair[0] == pair[1], pairs))
    if shared == strings[0]:
        return re.escape(shared)
    branches = groupby((string[len(shared) :] for string in strings), lambda rest: rest[0])
    return b"%s(?:%s)" % (re.escape(shared), b"|".join(_any_of(branch) for _, branch in branches))
