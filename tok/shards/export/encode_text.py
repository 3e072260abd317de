"""The stages that turn plain text into ids."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tok.base.messages import Wording, opt
from tok.pipeline.batch import Batch
from tok.pipeline.columns import gathered, starts_of
from tok.pipeline.diagnostics import FALSE_BOUNDARY
from tok.pipeline.tokens import Tokens
from tok.shards.export import flaws
from tok.shards.export.layout import Separators
from tok.tokenizer.backends.backend import Backend
from tok.tokenizer.backends.text_changes import Change
from tok.tokenizer.fast.bulk_encoder import BulkEncoder
from tok.tokenizer.fast.string_trie import NO_MATCH, StringFinder


@dataclass(frozen=True)
class EncodeText:
    encoder: BulkEncoder
    encodes = True  # On many cores, a large job then runs on processes.

    def __call__(self, batch: Batch) -> Batch:
        batch, encoded = batch.attempt(lambda rows: self.encoder.encode(rows.documents), self.encoder.check)
        flag_changes(batch, self.encoder.changes(batch.documents, encoded))
        return batch.with_tokens(Tokens(encoded.ids, encoded.lengths))


def flag_changes(batch: Batch, changes: Iterable[tuple[int, Change]]) -> None:
    for row, change in changes:
        batch.flag(row, flaws.NORMALISED if change.only_normalised else flaws.LOST, str(change))


@dataclass(frozen=True)
class CheckSpecialTokens:
    """Refuses a document whose own text encodes to a separator, and flags one that holds any other special token."""

    strings: tuple[str, ...]
    ids: tuple[int, ...]  # those that ordinary text should never produce
    separators: Separators

    @classmethod
    def of(cls, backend: Backend, separators: Separators) -> "CheckSpecialTokens":
        ids = [token_id for token_id in backend.special_tokens.values() if token_id != backend.unknown_id]
        return cls(tuple(backend.special_tokens), (separators.boundary_id, *ids), separators)

    def __call__(self, batch: Batch) -> Batch:
        rows, ids = self._special_ids(batch.tokens)
        spelled = self._finder.first_in_each(batch.documents)
        if not len(rows) and spelled.max(initial=NO_MATCH) == NO_MATCH:
            return batch
        for row, first in zip(*np.unique(rows, return_index=True), strict=True):
            batch.flag(row, flaws.HOLDS_SPECIAL, f"id {ids[first]}")

        spelled[np.isin(batch.positions, batch.positions[rows])] = NO_MATCH  # those have the graver flaw
        spelling_rows = np.flatnonzero(spelled != NO_MATCH)
        for first in np.unique(batch.positions[spelling_rows], return_index=True)[1].tolist():  # once for a document
            batch.flag(spelling_rows[first], flaws.SPELLS_SPECIAL, self.strings[spelled[spelling_rows[first]]])

        holds_separator = np.zeros(len(batch), bool)
        holds_separator[rows[np.isin(ids, self.separators.all_ids)]] = True
        return batch.without_faults(holds_separator, FALSE_BOUNDARY, self._explanation)

    def _special_ids(self, tokens: Tokens) -> tuple[np.ndarray, np.ndarray]:
        """Return each special id that occurs, and the row that holds it."""
        ids = tokens.ids
        if not len(ids) or ids.max() < min(self.ids) or ids.min() > max(self.ids):  # as in most vocabularies
            return np.zeros(0, int), ids[:0]
        found = np.flatnonzero(np.isin(ids, self.ids))
        return np.searchsorted(np.cumsum(tokens.lengths), found, "right"), ids[found]

    @cached_property
    def _finder(self) -> StringFinder:
        return StringFinder(self.strings)

    @property
    def _explanation(self) -> str:
        return Wording(
            "the document's own text encodes to an id that marks documents "
            f"({self.separators.boundary_token} is {self.separators.boundary_id}), so a trainer would see the end of a "
            f"document there. Choose another {opt('boundary')}, or use {opt('on_error', 'skip')} to leave such "
            "documents out and count them."
        )


@dataclass(frozen=True)
class AddSeparators:
    """Puts each document between its separators, and gives the ids the width that is written."""

    separators: Separators
    dtype: str

    def __call__(self, batch: Batch) -> Batch:
        ids, lengths = batch.tokens.ids.astype(self.dtype, copy=False), batch.tokens.lengths
        before, after = self.separators.before, self.separators.after
        ids = gathered(ids, starts_of(lengths), lengths, before=before, after=after)
        return batch.with_tokens(Tokens(ids, lengths + self.separators.per_document))
