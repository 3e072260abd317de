"""The rules for which text is held out. Each looks at a document's content alone, so duplicates fall together."""

import math
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tok.base.messages import Wording, opt
from tok.corpus import hashing
from tok.options.split import USUAL_SEED, USUAL_VAL_FRAC
from tok.pipeline.batch import Batch
from tok.pipeline.documents import Document, Documents

_LEAST_REACH = 256  # how far a tail's cut may move to find a line end or a space, in bytes


@dataclass(frozen=True)
class Split:
    """A rule, and the stage that applies it to a batch."""

    by: str = "hash"
    val_frac: float = USUAL_VAL_FRAC
    seed: int = USUAL_SEED

    @property
    def as_options(self) -> str:
        """The options that give this split."""
        return Wording(f"{opt('split_by', self.by)}, {opt('val_frac', self.val_frac)} and {opt('seed', self.seed)}")

    def digest(self, data: bytes) -> int:
        return hashing.digest(self.seed, data)

    def share_of(self, digest: int) -> float:
        """Return the share of the document with this digest that is held out, from its end."""
        return float(digest < self.val_frac * 2**64)

    def held_out_from(self, document: Document) -> int:
        return int(self.cuts(Documents.of([document]))[0])

    def __call__(self, batch: Batch) -> Batch:
        return replace(batch, cuts=self.cuts(batch.documents))

    def cuts(self, documents: Documents) -> NDArray[np.int64]:
        """Return the byte at which each document's held-out text starts."""
        shares = self._shares(documents)
        cuts = np.where(shares == 1, 0, documents.sizes)
        if documents.conversations is None:  # a conversation is never cut
            for row in np.flatnonzero((shares > 0) & (shares < 1)).tolist():
                cuts[row] = _tail_start(documents.text(row), float(shares[row]))
        return cuts

    def _shares(self, documents: Documents) -> NDArray[np.float64]:
        """Return `share_of` for each document."""
        if self.by == "tail" or not self.val_frac:
            return np.full(len(documents), self.val_frac)
        digests = hashing.digests(self.seed, documents)
        shares = (digests < math.ceil(self.val_frac * 2**64)).astype(np.float64)
        if excepted := self.excepted_digests:
            for row in np.flatnonzero(np.isin(digests, np.array(excepted, np.uint64))).tolist():
                shares[row] = self.share_of(int(digests[row]))
        return shares

    @property
    def excepted_digests(self) -> list[int]:
        return []

    @property
    def cuts_documents(self) -> bool:
        shares = map(self.share_of, self.excepted_digests)
        return bool(self.val_frac) and (self.by == "tail" or any(share < 1 for share in shares))

    def is_within(self, other: "Split") -> bool:
        """Whether all that this split holds out is sure to be held out by the other too."""
        if not {self.by, other.by} <= {"hash", "group"}:
            return self == other
        # The cuts of two different shares may land either way round.
        excepted = (*self.excepted_digests, *other.excepted_digests)
        agree = all(self.share_of(key) in (0, other.share_of(key)) or other.share_of(key) == 1 for key in excepted)
        return self.seed == other.seed and self.val_frac <= other.val_frac and agree


@dataclass(frozen=True)
class GroupSplit(Split):
    """The rule `hash`, with exceptions for the documents that give small groups their held-out text."""

    exceptions: dict[str, float] = field(kw_only=True)  # by digest in hex, the share that is held out

    def share_of(self, digest: int) -> float:
        return self.exceptions.get(f"{digest:016x}") or super().share_of(digest)

    @property
    def excepted_digests(self) -> list[int]:
        return [int(key, 16) for key in self.exceptions]


NO_SPLIT = Split(val_frac=0)
AnySplit = GroupSplit | Split  # for stored records, whose reader must know of both


def stored_split(stored: dict[str, Any]) -> Split:
    return GroupSplit(**stored) if "exceptions" in stored else Split(**stored)


def _tail_start(data: bytes, val_frac: float) -> int:
    """Return the byte at which a document's held-out end starts: after a line, else before a word or a character."""
    held = max(1, round(len(data) * val_frac))
    target = len(data) - held
    reach = min(max(held, _LEAST_REACH), len(data) // 2)
    # A line keeps its end, and a word its leading space.
    for delimiter, shift in ((b"\n", 1), (b" ", 0)):
        found = data.rfind(delimiter, max(0, target - reach), target), data.find(delimiter, target, target + reach)
        if cuts := [at + shift for at in found if at >= 0 and 0 < at + shift < len(data)]:
            return min(cuts, key=lambda cut: abs(cut - target))
    while target > 0 and data[target] & 0xC0 == 0x80:
        target -= 1
    return target or len(data)
