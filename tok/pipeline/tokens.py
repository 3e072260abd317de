"""Encoded documents as named columns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tok.pipeline.columns import Array, Rows, gathered, starts_of

PER_TOKEN = ("ids", "loss_mask", "is_first")
PER_DOCUMENT = ("lengths", "text_bytes")


@dataclass(frozen=True)
class Tokens:
    """The ids of many documents, end to end. A column that a job has no use for is None."""

    ids: Array
    lengths: Array  # the tokens of each document
    loss_mask: Array | None = None  # for each token of a conversation, whether it carries loss
    is_first: Array | None = None  # for each token of a packed sequence, whether a document starts there
    text_bytes: Array | None = None  # the size of each document's text

    @staticmethod
    def concatenated(pieces: Sequence["Tokens"]) -> "Tokens":
        names = pieces[0].columns()
        return Tokens(**{name: np.concatenate([getattr(piece, name) for piece in pieces]) for name in names})

    def __len__(self) -> int:
        return len(self.lengths)

    def columns(self) -> dict[str, Array]:
        """Return the columns that it has, by name."""
        return {name: column for name, column in vars(self).items() if column is not None}

    def take(self, rows: Rows) -> "Tokens":
        """Return some of the documents. A slice of them is a view, and any other choice is a copy."""
        starts, lengths = starts_of(self.lengths)[rows], self.lengths[rows]
        taken = {}
        for name, column in self.columns().items():
            if name in PER_DOCUMENT:
                taken[name] = column[rows]
            elif isinstance(rows, slice):
                first = int(starts[0]) if len(starts) else 0
                taken[name] = column[first : first + int(lengths.sum())]
            else:
                taken[name] = gathered(column, starts, lengths)
        return Tokens(**taken)

    def truncated(self, most: int) -> "Tokens":
        """Keep the first `most` tokens of each document."""
        starts, lengths = starts_of(self.lengths), np.minimum(self.lengths, most)
        columns = {name: column for name, column in self.columns().items() if name in PER_TOKEN}
        return replace(self, lengths=lengths, **{name: gathered(own, starts, lengths) for name, own in columns.items()})

    def count_in_each(self, mask: str) -> Array:
        """Return how many tokens of each document are true in the column of this name."""
        true_tokens = np.flatnonzero(self.columns()[mask])
        return np.diff(true_tokens.searchsorted(np.cumsum(self.lengths)), prepend=0)
