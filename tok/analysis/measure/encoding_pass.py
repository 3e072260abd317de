"""The pipeline that makes measurements."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np

from tok.analysis.count.lengths import histogram_of
from tok.analysis.measure.measurement import SAMPLE_ROW, Example, Group, Measurement, sparse
from tok.analysis.measure.text_counts import characters_and_words
from tok.chat.encoder import ChatEncoder
from tok.chat.screening import ScreenChats
from tok.corpus.split_corpus import SplitCorpus
from tok.kernels.jit import Int32s, Int64s, item_at, leaf
from tok.pipeline.batch import Batch, Report
from tok.pipeline.checksums import crc32_of_each
from tok.pipeline.columns import starts_of
from tok.pipeline.stages import CollectStats, Reduce, Stage
from tok.tokenizer.fast.bulk_encoder import BulkEncoder, check_with_each
from tok.tokenizer.tokenizer import Tokenizer

Encoder = BulkEncoder | ChatEncoder
Result = TypeVar("Result")

_TRIAL_BYTES = 2_000_000
_SCATTER = np.uint32(0x9E3779B1)  # so that the lowest keys are not just the first lines


def measure(
    corpus: SplitCorpus,
    wanted: Sequence[tuple[Tokenizer, str]],
    screen: ScreenChats | None,
    *,
    by_line: bool,
    allow_special: bool,
    may_skip: bool = False,
) -> list[Measurement]:
    """Measure each tokenizer on its split (all, train or val), in a single reading. `by_line` is for parallel text."""
    encoders: dict[Tokenizer, Encoder] = {}
    for tokenizer in dict.fromkeys(tokenizer for tokenizer, _ in wanted):
        if screen:
            encoders[tokenizer] = ChatEncoder(tokenizer, screen.template_of(tokenizer.name), allow_special)
        else:
            encoders[tokenizer] = BulkEncoder(tokenizer.backend, allow_special)
    targets = [_Target(tokenizer.name, encoders[tokenizer], tokenizer.vocab_size, split) for tokenizer, split in wanted]

    stages: list[Stage] = [CollectStats()]
    if screen:
        stages.append(screen)
    measure_batch = _MeasureBatch(targets, by_line, corpus.plan.size, may_skip)
    sink = Reduce(measure_batch, partial(_merged, by_line=by_line), encodes=True)
    empty = [Measurement(target.vocab_size, split=target.split) for target in targets]
    measurements, report = corpus.reduce(stages, sink, empty, "Encoding")
    for measurement in measurements:
        measurement.skipped.update(report.skipped)
        measurement.stats = report.stats
    return measurements


class _Target(NamedTuple):
    name: str
    encoder: Encoder
    vocab_size: int
    split: str


class _SplitText:
    """The documents of a batch in one split, and what is known of them without a tokenizer."""

    def __init__(self, batch: Batch, by_line: bool) -> None:
        self.documents = documents = batch.documents.compacted()
        self.rows_by_group = documents.groups.rows_by_value()
        counts = documents.sizes, *characters_and_words(documents)
        self.totals = {
            name: (len(rows), *(int(each[rows].sum()) for each in counts)) for name, rows in self.rows_by_group.items()
        }
        self.sample = sample = np.zeros(len(documents), SAMPLE_ROW)
        sample["part"] = batch.part
        sample["position"] = batch.positions
        sample["line"] = documents.numbers
        sample["bytes"] = documents.sizes
        sample["key"] = documents.numbers if by_line else crc32_of_each(documents)
        sample["key"] *= _SCATTER
        for number, rows in enumerate(self.rows_by_group.values()):
            sample["group"][rows] = number


@dataclass(frozen=True)
class _MeasureBatch:
    targets: list[_Target]
    by_line: bool
    corpus_bytes: int
    may_skip: bool

    def __call__(self, batch: Batch) -> list[Measurement]:
        splits = {each.split for each in self.targets}
        wanted = batch.split(*splits) if len(splits) == 1 else batch
        measured, measurements = self._attempt(wanted, partial(self._measurements, splits), self.targets)
        for measurement in measurements:
            measurement.unencodable = len(wanted) - len(measured)
        # Held-out text is too little to show that a tokenizer loses none, so some training text is tried too.
        for target, measurement in zip(self.targets, measurements, strict=True):
            if target.split == "val" and target.encoder.may_lose_text and not measurement.first_lost:
                find_loss = partial(_first_loss, target.encoder)
                _, measurement.first_lost = self._attempt(self._trial_documents(batch), find_loss, [target])
        return measurements

    def _attempt(self, batch: Batch, work: Callable[[Batch], Result], targets: list[_Target]) -> tuple[Batch, Result]:
        if not self.may_skip:
            return batch, work(batch)
        return batch.attempt(work, partial(check_with_each, [(each.name, each.encoder) for each in targets]))

    def _measurements(self, splits: set[str], batch: Batch) -> list[Measurement]:
        texts = {name: _SplitText(batch.split(name), self.by_line) for name in splits}
        return [_measure(texts[target.split], target) for target in self.targets]

    def _trial_documents(self, batch: Batch) -> Batch:
        """Return the first training documents of each group, up to the batch's share of all that is tried."""
        share = _TRIAL_BYTES / self.corpus_bytes if self.corpus_bytes else float(batch.first == 0)  # a stream's start
        sizes, is_chosen = batch.documents.sizes, np.zeros(len(batch), bool)
        is_candidate = (batch.cuts == sizes) & (sizes <= _TRIAL_BYTES)
        for rows in batch.documents.groups.rows_by_value().values():
            candidates = rows[is_candidate[rows]]
            is_chosen[candidates] = starts_of(sizes[candidates]) < share * sizes[rows].sum()
        return replace(batch.take(is_chosen), report=Report())  # They are not measured, so none counts as skipped.


def _merged(totals: list[Measurement], more: list[Measurement], *, by_line: bool) -> list[Measurement]:
    return [total.add(other, by_line=by_line) for total, other in zip(totals, more, strict=True)]


def _measure(text: _SplitText, target: _Target) -> Measurement:
    encoded = target.encoder.encode(text.documents)
    measurement = Measurement(target.vocab_size, sample=text.sample.copy(), lengths=histogram_of(encoded.lengths))
    measurement.sample["tokens"] = encoded.lengths
    bounds = np.append(0, np.cumsum(encoded.lengths))
    for name, rows in text.rows_by_group.items():
        counts = np.zeros(target.vocab_size, np.int64)
        _count_ids(encoded.ids, bounds, rows, counts)
        measurement.groups[name] = Group(*sparse(counts), *text.totals[name])
    for row, change in target.encoder.changes(text.documents, encoded):
        example = Example(text.documents.place(row), change.original, change.decoded)
        if change.only_normalised:
            measurement.normalised_documents += 1
            measurement.first_normalised = measurement.first_normalised or example
        else:
            measurement.lost_documents += 1
            measurement.first_lost = measurement.first_lost or example
    return measurement


def _first_loss(encoder: Encoder, batch: Batch) -> Example | None:
    if len(documents := batch.documents):
        for row, change in encoder.changes(documents, encoder.encode(documents)):
            if not change.only_normalised:
                return Example(documents.place(row), change.original, change.decoded)
    return None


@leaf
def _count_ids(ids: Int32s, bounds: Int64s, documents: Int64s, counts: Int64s) -> None:
    """Add the ids of some documents to `counts`. `np.bincount` would copy the ids twice first."""
    for document in documents:
        for at in range(bounds[document], bounds[document + 1]):
            counts[np.uint32(item_at(ids, at))] += 1
