"""Where in a corpus two tokenizers spend different numbers of tokens.

Text is cut wherever both end a token, so the differences of all pieces add up to the whole difference.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from tok.corpus.split_corpus import SplitCorpus
from tok.pipeline.batch import Batch
from tok.pipeline.diagnostics import Diagnostics
from tok.pipeline.documents import Documents
from tok.pipeline.stages import Reduce
from tok.tokenizer.fast.lazy_encoder import LazyEncoder
from tok.tokenizer.offsets.spans import locate
from tok.tokenizer.tokenizer_json.engine import Ids

_BATCH_BYTES = 2_000_000
_PIECES_KEPT = 200_000
_LONGEST_PIECE_BYTES = 1000


@dataclass
class PieceGap:
    text: str
    occurrences: int
    tokens: tuple[int, int]  # in all of them, with each tokenizer
    difference: int  # the second's tokens, less the first's


@dataclass
class Gaps:
    tokens: tuple[int, int] = (0, 0)
    seen: Counter[tuple[bytes, int, int]] = field(default_factory=Counter)  # by a piece and its tokens with each
    differ: bool = False  # in any id
    is_exact: bool = True  # until rare pieces are dropped, which may then be counted short

    def add(self, other: "Gaps") -> "Gaps":
        self.tokens = self.tokens[0] + other.tokens[0], self.tokens[1] + other.tokens[1]
        self.seen.update(other.seen)
        self.differ |= other.differ
        self.is_exact &= other.is_exact
        if len(self.seen) > 2 * _PIECES_KEPT:
            self.seen, self.is_exact = Counter(dict(self.seen.most_common(_PIECES_KEPT))), False
        return self

    def largest(self, most: int) -> list[PieceGap]:
        """Either way."""
        totals: dict[bytes, tuple[int, int, int]] = {}
        for (piece, first, second), times in self.seen.items():
            so_far = totals.get(piece, (0, 0, 0))
            totals[piece] = so_far[0] + times, so_far[1] + times * first, so_far[2] + times * second
        ranked = sorted(totals.items(), key=lambda item: (-abs(item[1][2] - item[1][1]), item[0]))[:most]
        return [PieceGap(piece.decode(), times, (a, b), b - a) for piece, (times, a, b) in ranked if a != b]


@dataclass
class GapFinding:
    encoders: Sequence[LazyEncoder]

    def in_corpus(self, corpus: SplitCorpus) -> tuple[Gaps, Diagnostics]:
        gaps, report = corpus.reduce([], Reduce(self._in_batch, Gaps.add), Gaps(), "Encoding", batch_bytes=_BATCH_BYTES)
        return gaps, report.skipped

    def _in_batch(self, batch: Batch) -> Gaps:
        return Gaps().add(self.gaps(batch.documents))

    def gaps(self, documents: Documents) -> Gaps:
        data = b"".join(documents.texts())
        bounds = np.append(0, np.cumsum(documents.sizes))
        encoded = [encoder.encode(documents) for encoder in self.encoders]
        ends = [self._ends(which, documents, own.rows(), bounds) for which, own in enumerate(encoded)]
        is_cut = np.append(np.frombuffer(data, np.uint8) & 0xC0 != 0x80, True)  # never inside a character
        for own in ends:
            is_end = np.zeros(len(is_cut), bool)
            is_end[own] = is_end[bounds] = True
            is_cut &= is_end
        cuts = np.flatnonzero(is_cut)
        first, second = (np.diff(np.searchsorted(own, cuts, "right")) for own in ends)
        at = np.flatnonzero((first != second) & (np.diff(cuts) <= _LONGEST_PIECE_BYTES))
        pieces = map(data.__getitem__, map(slice, cuts[at].tolist(), cuts[at + 1].tolist()))
        seen = Counter(zip(pieces, first[at].tolist(), second[at].tolist(), strict=True))
        return Gaps((len(ends[0]), len(ends[1])), seen, differ=not np.array_equal(encoded[0].ids, encoded[1].ids))

    def _ends(self, which: int, documents: Documents, rows: list[Ids], bounds: NDArray[np.int64]) -> NDArray[np.int64]:
        """Of each token, in the documents laid end to end."""
        encoder, ends = self.encoders[which], [np.zeros(0, np.int64)]
        for text, ids, start in zip(documents.texts(), rows, bounds, strict=False):
            own = self._token_bytes[which][ids].cumsum()
            if len(ids) and not (encoder.backend.decodes_by_joining and own[-1] == len(text)):
                spans = locate(encoder.backend, text.decode(), ids.tolist()).bytes
                own = np.maximum.accumulate(spans[:, 1]).clip(1)
            ends.append(own + start)
        return np.concatenate(ends)

    @cached_property
    def _token_bytes(self) -> list[NDArray[np.int64]]:
        return [np.fromiter(map(len, encoder.backend.token_bytes), np.int64) for encoder in self.encoders]
