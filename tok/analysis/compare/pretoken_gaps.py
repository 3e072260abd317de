"""Finding where in a corpus two tokenizers spend different numbers of tokens.

Text is cut into spans wherever both end a token, so the differences of all spans add up to the whole difference.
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
from tok.pipeline.documents import Document, Documents
from tok.pipeline.stages import Reduce
from tok.tokenizer.fast.lazy_encoder import LazyEncoder
from tok.tokenizer.offsets.spans import locate
from tok.tokenizer.tokenizer_json.engine import Ids

_BATCH_BYTES = 2_000_000
_SPANS_KEPT = 200_000
_LONGEST_SPAN_BYTES = 1000


@dataclass
class PretokenGap:
    """A span of text that the two tokenizers spend different numbers of tokens on."""

    text: str
    occurrences: int
    tokens: tuple[int, int]  # in all of them, with each tokenizer
    difference: int  # the second's tokens, less the first's


@dataclass
class Gaps:
    tokens: tuple[int, int] = (0, 0)
    seen: Counter[tuple[bytes, int, int]] = field(default_factory=Counter)  # by a span and its tokens with each
    differ: bool = False  # in any id
    is_exact: bool = True  # until rare spans are dropped, which may then be counted short

    def add(self, other: "Gaps") -> "Gaps":
        self.tokens = self.tokens[0] + other.tokens[0], self.tokens[1] + other.tokens[1]
        self.seen.update(other.seen)
        self.differ |= other.differ
        self.is_exact &= other.is_exact
        if len(self.seen) > 2 * _SPANS_KEPT:
            self.seen = Counter(dict(self.seen.most_common(_SPANS_KEPT)))
            self.is_exact = False
        return self

    def largest(self, most: int) -> list[PretokenGap]:
        """Return the spans that account for the largest differences, in either direction."""
        totals: dict[bytes, tuple[int, int, int]] = {}
        for (span, first, second), times in self.seen.items():
            occurrences, first_total, second_total = totals.get(span, (0, 0, 0))
            totals[span] = occurrences + times, first_total + times * first, second_total + times * second

        def rank(span: bytes) -> tuple[int, bytes]:
            _, first_total, second_total = totals[span]
            return -abs(second_total - first_total), span

        gaps = []
        for span in sorted(totals, key=rank)[:most]:
            occurrences, first, second = totals[span]
            if first != second:
                gaps.append(PretokenGap(span.decode(), occurrences, (first, second), second - first))
        return gaps


@dataclass
class GapFinding:
    encoders: Sequence[LazyEncoder]

    def in_corpus(self, corpus: SplitCorpus) -> tuple[Gaps, Diagnostics]:
        gaps, report = corpus.reduce([], Reduce(self._in_batch, Gaps.add), Gaps(), "Encoding", batch_bytes=_BATCH_BYTES)
        return gaps, report.skipped

    def _in_batch(self, batch: Batch) -> Gaps:
        _, gaps = batch.attempt(lambda rows: self.gaps(rows.documents), self._check)
        return Gaps().add(gaps)

    def _check(self, document: Document) -> None:
        for encoder in self.encoders:
            encoder.check(document)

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
        at = np.flatnonzero((first != second) & (np.diff(cuts) <= _LONGEST_SPAN_BYTES))
        spans = map(data.__getitem__, map(slice, cuts[at].tolist(), cuts[at + 1].tolist()))
        seen = Counter(zip(spans, first[at].tolist(), second[at].tolist(), strict=True))
        return Gaps((len(ends[0]), len(ends[1])), seen, differ=not np.array_equal(encoded[0].ids, encoded[1].ids))

    def _ends(self, which: int, documents: Documents, rows: list[Ids], bounds: NDArray[np.int64]) -> NDArray[np.int64]:
        """Return the byte at which each token ends, in the documents laid end to end."""
        encoder = self.encoders[which]
        ends = [np.zeros(0, np.int64)]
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
