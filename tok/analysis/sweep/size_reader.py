"""Reading more out of a finished sweep, without reading the corpus again."""

from collections.abc import Sequence
from functools import cache

from tok.analysis.measure import evaluator, metrics
from tok.analysis.measure.measurement import Counts, Measurement
from tok.analysis.sweep import size_advice
from tok.analysis.sweep.curve import SizeFigures, Sweep, stage_of, stages
from tok.analysis.sweep.merge_history import MergeHistory
from tok.analysis.sweep.size_advice import Advice, Model
from tok.analysis.token_spelling import shown
from tok.base.errors import TokError
from tok.tokenizer.tokenizer import Tokenizer


class SizeReader:
    """Gives figures at any of a sweep's sizes. It uses the measurements given, or else those in the workspace."""

    def __init__(self, result: Sweep, full: Tokenizer, measured: Sequence[Measurement] = ()) -> None:
        if full.sha256 != result.sha256:
            raise TokError(f"{result.tokenizer} has changed since this curve was measured. Measure it again.")
        self._result = result
        self._full = full
        self._bpe = full.backend.bpe
        self._measured = measured
        self._stages = stages(full)
        self._history = cache(lambda stage: MergeHistory.of(self._stages[stage].backend.bpe))
        self._uses = cache(lambda stage: self._history(stage).uses(self._measurement(stage).histogram()))

    def _measurement(self, index: int) -> Measurement:
        if self._measured:
            return self._measured[index]
        key = self._result.measurements[index]
        measurement = evaluator.stored(key) if key else None
        if measurement is None:
            raise TokError("This curve's measurement is no longer in the workspace. Measure it again.")
        return measurement

    def histogram(self, size: int) -> Counts:
        if not self._result.why_reencoded:
            stage = stage_of(size, self._stages)
            return self._history(stage).histogram(self._uses(stage), size - self._bpe.smallest_size)
        index = [row.vocab_size for row in self._result.sizes].index(size)
        return self._measurement(index).histogram()

    def last_added(self, size: int, count: int) -> list[str]:
        """Return the newest tokens at a size, the newest first."""
        newest = self._bpe.order[: size - self._bpe.smallest_size][::-1][:count]
        return [shown(self._full.backend, token_id) for token_id in newest.tolist()]

    def tokens(self, text: str, size: int) -> list[str]:
        """Return the tokens that the text is split into at a size."""
        if self._result.why_reencoded:
            smaller = self._full.at_size(size)
            return [shown(smaller.backend, token_id) for token_id in smaller.encode(text)]
        stage = stage_of(size, self._stages)
        encoder = self._stages[stage]
        ids = self._history(stage).tokens_of(encoder.encode(text), size - self._bpe.smallest_size)
        return [shown(encoder.backend, token_id) for token_id in ids]

    def advise(self, model: Model, rows: Sequence[SizeFigures] | None = None) -> Advice:
        figures = {row.vocab_size: row.fair_bytes_per_token for row in rows or self._result.sizes}
        advice = size_advice.advise(figures, self._result.bytes, model, self.histogram)
        if self._result.sizes[0].weighted_bytes_per_token:
            advice.limits.append(f"It is based on held-out text, {metrics.WEIGHED}.")
        return advice
