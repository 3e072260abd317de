"""The result of `tok sweep`, which is a curve of figures over vocabulary sizes, and the ways to work it out."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from tok.analysis.measure.measurement import Measurement
from tok.analysis.measure.metrics import SPLIT_TEXTS, WEIGHED, ratio
from tok.analysis.sweep.merge_history import MergeHistory
from tok.analysis.sweep.size_advice import Advice
from tok.base.displayed import Plotted
from tok.base.encoding_path import EncodingPath
from tok.base.units import short
from tok.corpus.split.rules import AnySplit
from tok.pipeline.diagnostics import Diagnostics
from tok.tokenizer.record import TrainingRecord
from tok.tokenizer.tokenizer import Tokenizer
from tok.tokenizer.tokenizer_json.bpe import Bpe

if TYPE_CHECKING:
    import pandas


@dataclass
class SizeFigures:
    vocab_size: int
    tokens: int
    bytes_per_token: float
    groups: dict[str, int]  # tokens
    train_bytes_per_token: float | None = None  # beside held-out figures, on request
    weighted_bytes_per_token: float | None = None  # on held-out text of several groups
    min_tokens: int | None = None  # on request: no vocabulary of this size needs fewer

    @property
    def most_saved(self) -> float | None:
        """The largest share of these tokens that a better vocabulary could save, to a tenth of a percent."""
        if self.min_tokens is None:
            return None
        saved = max(0, self.tokens - self.min_tokens)
        return math.ceil(ratio(1000 * saved, self.tokens)) / 1000  # Rounded down, it would not be true.

    @property
    def fair_bytes_per_token(self) -> float:
        return self.weighted_bytes_per_token or self.bytes_per_token


@dataclass
class Curve:
    """One of the curves of a sweep that has trained its sizes."""

    name: str
    method: str | None  # None for the given BPE, which is cut
    sizes: list[SizeFigures]
    loses_text: bool = False

    @property
    def label(self) -> str:
        """Its name for tables and charts. A curve that loses text looks too good, and can even pass the bound."""
        return f"{self.name} (loses text)" if self.loses_text else self.name


@dataclass(repr=False)
class Sweep(Plotted):
    """The figures at each size. The fields are the keys of `tok sweep --json`."""

    tokenizer: str
    sha256: str | None  # None where only methods were given
    sizes: list[SizeFigures]
    documents: int
    bytes: int
    group_bytes: dict[str, int]
    on: str
    split: AnySplit | None
    corpus: dict[str, Any]
    why_reencoded: str | None  # None where one pass gave every size
    measurements: list[str | None]  # keys in the workspace: one per stage, or one per size if each was encoded again
    skipped: Diagnostics
    advice: Advice | None = None
    warnings: list[str] = field(default_factory=list)
    settings: dict[str, Any] = field(default_factory=dict)
    cut_note: str | None = None  # what a smaller size means, unless it is what training to that size gives
    encoding_path: EncodingPath | None = None
    curves: list[Curve] = field(default_factory=list)  # where sizes were trained. `sizes` is then the first of them
    bound_note: str | None = None  # the text that `min_tokens` holds for

    @property
    def all_curves(self) -> list[Curve]:
        return self.curves or [Curve(self.tokenizer, None, self.sizes)]

    def bound_verdict(self, vocab_size: int) -> str:
        """Say how much a better vocabulary could gain at one of the sizes, over the best curve that loses no text."""
        index = [row.vocab_size for row in self.sizes].index(vocab_size)
        best = min(self.all_curves, key=lambda each: (each.loses_text, each.sizes[index].tokens))
        most_saved = best.sizes[index].most_saved
        return f"No vocabulary of {vocab_size:,} can save more than {most_saved:.1%} of the tokens of {best.name} here."

    def to_frame(self, *, by_group: bool = False) -> "pandas.DataFrame":
        """Return a row for each size, or for each size and group. Trained curves add the column `curve`."""
        import pandas

        frames = [self._frame_of(each.sizes, by_group) for each in self.all_curves]
        if not self.curves:
            return frames[0]
        joined = pandas.concat(frames, keys=[each.name for each in self.curves], names=["curve", None])
        return joined.reset_index("curve").reset_index(drop=True)

    def _frame_of(self, sizes: list[SizeFigures], by_group: bool) -> "pandas.DataFrame":
        import pandas

        rows: list[dict[str, Any]]
        if by_group:
            rows = [
                {
                    "vocab_size": size.vocab_size,
                    "group": name,
                    "tokens": tokens,
                    "bytes_per_token": ratio(self.group_bytes[name], tokens),
                }
                for size in sizes
                for name, tokens in size.groups.items()
            ]
        else:
            columns = ("vocab_size", "tokens", "bytes_per_token", "weighted_bytes_per_token", "train_bytes_per_token")
            rows = [{column: getattr(size, column) for column in (*columns, "min_tokens")} for size in sizes]
        return pandas.DataFrame(rows).dropna(axis="columns", how="all")


def scope_of(sweep: Sweep, corpus: str) -> str:
    """Say which text of the named corpus a sweep was measured on."""
    scope = f"measured on {SPLIT_TEXTS[sweep.on]} of {corpus} ({short(sweep.bytes, 'B')})"
    return f"{scope}, {WEIGHED}" if sweep.sizes[0].weighted_bytes_per_token else scope


def _size_figures(vocab_size: int, tokens: dict[str, int], measured: Measurement) -> SizeFigures:
    total = sum(tokens.values())
    weighted = measured.weighted_bytes_per_token(tokens)
    by_group = dict(sorted(tokens.items()))
    return SizeFigures(vocab_size, total, ratio(measured.total("bytes"), total), by_group, None, weighted)


def figures_at_sizes(bpe: Bpe, measured: Measurement, sizes: Sequence[int]) -> list[SizeFigures]:
    """Work out the figures at each size from one measurement of the whole BPE."""
    history = MergeHistory.of(bpe)
    kept = np.minimum(sizes, bpe.largest_size) - bpe.smallest_size
    curves = history.token_counts_by_group(measured, kept)
    return [
        _size_figures(size, {name: int(tokens[index]) for name, tokens in curves.items()}, measured)
        for index, size in enumerate(sizes)
    ]


def stages(full: Tokenizer) -> list[Tokenizer]:
    """Return the tokenizers that must be measured to give every size, the largest first.

    That is `full` alone, except for a SuperBPE, whose first stage splits text by another pattern.
    """
    first = full.training.get("first_stage")
    if first and first["vocab_size"] < full.vocab_size:
        return [full, full.at_size(first["vocab_size"])]
    return [full]


def stage_of(size: int, stages: Sequence[Tokenizer]) -> int:
    """Return the index of the smallest stage that has this size."""
    return sum(size <= each.vocab_size for each in stages[1:])


def staged_figures(
    stages: Sequence[Tokenizer], measured: Sequence[Measurement], sizes: Sequence[int]
) -> list[SizeFigures]:
    """Work out the figures at each size from a measurement of each stage."""
    curves = [figures_at_sizes(each.backend.bpe, own, sizes) for each, own in zip(stages, measured, strict=True)]
    return [curves[stage_of(size, stages)][index] for index, size in enumerate(sizes)]


def reencoded_figures(measured: Sequence[Measurement], sizes: Sequence[int]) -> list[SizeFigures]:
    """Return the figures of sizes that were each measured by themselves."""
    return [_size_figures(size, each.group_tokens, each) for size, each in zip(sizes, measured, strict=True)]


def cut_note(name: str, record: TrainingRecord) -> str | None:
    """Explain what a smaller size of this tokenizer is, unless it is what training to that size gives."""
    kind = record.get("kind", "imported")
    if first := record.get("first_stage"):
        return (
            f"Up to its transition at {first['vocab_size']:,}, a smaller size of {name} is plain BPE, and above it, "
            "SuperBPE with that same transition. This is not the curve of training SuperBPE to each size, which would "
            "change over earlier and need fewer tokens."
        )
    if kind == "trained":
        return None
    explanations = {
        "pruned": "was pruned. Pruning to that size would keep the most used instead, and training would learn others",
        "extended": "was extended, so the added tokens are lost first. Pruning or training to that size gives others",
    }
    if_imported = "was not trained here. Pruning or training to that size on this corpus can give other tokens"
    meaning = explanations.get(kind, if_imported)
    return f"A smaller size keeps the earliest merges of {name}, which {meaning}."


def why_not_exact(bpe: Bpe, spellings: Sequence[str | None]) -> str | None:
    """Explain why undoing merges would not give this BPE's smaller sizes exactly, or return None if it would."""
    if not len(bpe.irregular):
        return None
    return (
        f"{len(bpe.irregular):,} of its tokens, such as {spellings[bpe.irregular[0]]!r}, are not built by one merge of "
        "two earlier tokens, so a curve from one pass would not be exact."
    )
