"""Working out what a smaller BPE would give, from the token counts of a larger one.

A smaller BPE is a prefix of a larger one's merges. Undoing the last merge hands its token's count to its two parts,
and gives exactly the histogram that the smaller tokenizer would have given.
"""

from typing import Any

import numpy as np

from tok.analysis.measure.measurement import Counts, Measurement
from tok.tokenizer.tokenizer_json.bpe import Bpe


class MergeHistory:
    """Undoes merges, the latest first. `order` lists the merged tokens from the earliest, and `parts` their halves."""

    def __init__(self, order: np.ndarray[Any, Any], parts: np.ndarray[Any, Any]) -> None:
        self._order, self._parts = order, parts
        depth = np.zeros(len(parts), np.int64)
        while True:  # a token lies one level deeper than the deeper of its parts
            deeper = depth[parts[order]].max(axis=1, initial=0) + 1
            if np.array_equal(deeper, depth[order]):
                break
            depth[order] = deeper
        # No token is a part of one on its own level or below, so a level is undone at once.
        self._levels = [order[depth[order] == level] for level in range(depth.max(), 0, -1)]

    @classmethod
    def of(cls, bpe: Bpe) -> "MergeHistory":
        return cls(bpe.order, bpe.parts)

    def uses(self, histogram: Counts) -> Counts:
        """Return how often each token is built, whether it stays or is merged into a longer one."""
        uses = histogram.copy()
        for level in self._levels:
            np.add.at(uses, self._parts[level].ravel(), np.repeat(uses[level], 2))
        return uses

    def token_counts(self, histogram: Counts) -> Counts:
        """Return the text's number of tokens with the first 0, 1, 2, … merges kept."""
        saved = np.append(0, np.cumsum(self.uses(histogram)[self._order]))
        return histogram.sum() + saved[-1] - saved

    def token_counts_by_group(self, measured: Measurement, kept: Counts) -> dict[str, Counts]:
        """Return each group's tokens at just these numbers of merges, as whole curves could take gigabytes."""
        size = len(self._parts)
        return {name: self.token_counts(group.histogram(size))[kept] for name, group in measured.groups.items()}

    def tokens_of(self, ids: list[int], kept: int) -> list[int]:
        """Return an encoding as it would be with the first `kept` merges, in the full tokenizer's ids."""
        undone = set(self._order[kept:].tolist())
        found = []
        stack = ids[::-1]
        while stack:
            token = stack.pop()
            if token in undone:
                stack += self._parts[token, ::-1].tolist()
            else:
                found.append(token)
        return found

    def histogram(self, uses: Counts, kept: int) -> Counts:
        """Return the count of each of the full tokenizer's ids, with the first `kept` merges."""
        counts = uses.copy()
        built = self._order[:kept]
        counts[self._order[kept:]] = 0
        np.subtract.at(counts, self._parts[built].ravel(), np.repeat(uses[built], 2))
        return counts
