"""Every vocabulary size from one measurement.

A smaller BPE is a prefix of a larger one's merges. Undoing the last merge hands its token's count to its two parts,
and gives exactly the histogram that the smaller tokenizer would have given.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from tok.analysis.measure.measurement import Counts, Measurement
from tok.analysis.measure.metrics import ratio
from tok.analysis.sweep.size_advice import Advice
from tok.base.encoding_path import EncodingPath
from tok.corpus.split.rules import AnySplit
from tok.pipeline.documents import Diagnostics
from tok.tokenizer.record import TrainingRecord
from tok.tokenizer.tokenizer import Tokenizer
from tok.tokenizer.tokenizer_json.bpe import Bpe

if TYPE_CHECKING:
    import pandas


class Unwinding:
    """Undoes merges, latest first. `order` lists the tokens that may go, earliest first."""

    def __init__(self, order: np.ndarray[Any, Any], parts: np.ndarray[Any, Any]) -> None:
        self._order, self._parts = order, parts
        depth = np.zeros(len(parts), np.int64)
        while not np.array_equal(deeper := depth[parts[order]].max(axis=1, initial=0) + 1, depth[order]):
            depth[order] = deeper
        # No token is a part of one on its own level or below, so a level is undone at once.
        self._levels = [order[depth[order] == level] for level in range(depth.max(), 0, -1)]

    @classmethod
    def of(cls, bpe: Bpe) -> "Unwinding":
        return cls(bpe.order, bpe.parts)

    def uses(self, histogram: Counts) -> Counts:
        """How often each token is built, on its own or on the way to a longer one."""
        uses = histogram.copy()
        for level in self._levels:
            np.add.at(uses, self._parts[level].ravel(), np.repeat(uses[level], 2))
        return uses

    def token_counts(self, histogram: Counts) -> Counts:
        """The token count with the first 0, 1, 2, … merges kept."""
        saved = np.append(0, np.cumsum(self.uses(histogram)[self._order]))
        return histogram.sum() + saved[-1] - saved

    def token_counts_by_group(self, measured: Measurement, kept: Counts) -> dict[str, Counts]:
        """At just these numbers of merges: whole curves for a thousand groups would take gigabytes."""
        size = len(self._parts)
        return {name: self.token_counts(group.histogram(size))[kept] for name, group in measured.groups.items()}

    def tokens_of(self, ids: list[int], kept: int) -> list[int]:
        """An encoding as it would be with the first `kept` merges, by the full tokenizer's ids."""
        gone, found, waiting = set(self._order[kept:].tolist()), [], ids[::-1]
        while waiting:
            if (token := waiting.pop()) in gone:
                waiting += self._parts[token, ::-1].tolist()
            else:
                found.append(token)
        return found

    def histogram(self, uses: Counts, kept: int) -> Counts:
        """By the full tokenizer's ids, with the first `kept` merges."""
        counts, built = uses.copy(), self._order[:kept]
        counts[self._order[kept:]] = 0
        np.subtract.at(counts, self._parts[built].ravel(), np.repeat(uses[built], 2))
        return counts


@dataclass
class SizeFigures:
    vocab_size: int
    tokens: int
    bytes_per_token: float
    groups: dict[str, int]  # tokens
    train_bytes_per_token: float | None = None  # beside held-out figures, on request
    weighted_bytes_per_token: float | None = None  # on held-out text of several groups

    @property
    def fair_bytes_per_token(self) -> float:
        return self.weighted_bytes_per_token or self.bytes_per_token


@dataclass
class Sweep:
    """What `tok.sweep` returns. Its fields are the keys of `tok sweep --json`."""

    tokenizer: str
    sha256: str
    sizes: list[SizeFigures]
    documents: int
    bytes: int
    group_bytes: dict[str, int]
    on: str
    split: AnySplit | None
    corpus: dict[str, Any]
    why_reencoded: str | None  # None where one pass gave every size
    measurements: list[str | None]  # keys in the workspace: one a stage, or one a size where each was encoded again
    skipped: Diagnostics
    advice: Advice | None = None
    warnings: list[str] = field(default_factory=list)
    settings: dict[str, Any] = field(default_factory=dict)
    cut_note: str | None = None  # what a smaller size means, unless it is what training to that size gives
    encoding_path: EncodingPath | None = None

    def to_frame(self, *, by_group: bool = False) -> "pandas.DataFrame":
        """A row for each size, or for each size and group."""
        import pandas

        rows: list[dict[str, Any]]
        if by_group:
            sizes = self.group_bytes
            rows = [
                {"vocab_size": size.vocab_size, "group": name, "tokens": n, "bytes_per_token": ratio(sizes[name], n)}
                for size in self.sizes
                for name, n in size.groups.items()
            ]
        else:
            columns = ("vocab_size", "tokens", "bytes_per_token", "weighted_bytes_per_token", "train_bytes_per_token")
            rows = [{column: getattr(size, column) for column in columns} for size in self.sizes]
        return pandas.DataFrame(rows).dropna(axis="columns", how="all")


def _size_figures(vocab_size: int, tokens: dict[str, int], measured: Measurement) -> SizeFigures:
    total, weighted = sum(tokens.values()), measured.weighted_bytes_per_token(tokens)
    by_group = dict(sorted(tokens.items()))
    return SizeFigures(vocab_size, total, ratio(measured.total("bytes"), total), by_group, None, weighted)


def unwound_figures(bpe: Bpe, measured: Measurement, sizes: Sequence[int]) -> list[SizeFigures]:
    unwinding, kept = Unwinding.of(bpe), np.minimum(sizes, bpe.largest_size) - bpe.smallest_size
    curves = unwinding.token_counts_by_group(measured, kept)
    return [
        _size_figures(size, {name: int(tokens[index]) for name, tokens in curves.items()}, measured)
        for index, size in enumerate(sizes)
    ]


def stages(full: Tokenizer) -> list[Tokenizer]:
    """Those whose measurements give every size, largest first. A SuperBPE's first stage splits text another way."""
    first = full.training.get("first_stage")
    return [full, full.at_size(first["vocab_size"])] if first and first["vocab_size"] < full.vocab_size else [full]


def stage_of(size: int, stages: Sequence[Tokenizer]) -> int:
    return sum(size <= each.vocab_size for each in stages[1:])


def staged_figures(
    stages: Sequence[Tokenizer], measured: Sequence[Measurement], sizes: Sequence[int]
) -> list[SizeFigures]:
    curves = [unwound_figures(each.backend.bpe, own, sizes) for each, own in zip(stages, measured, strict=True)]
    return [curves[stage_of(size, stages)][index] for index, size in enumerate(sizes)]


def reencoded_figures(measured: Sequence[Measurement], sizes: Sequence[int]) -> list[SizeFigures]:
    return [_size_figures(size, each.group_tokens, each) for size, each in zip(sizes, measured, strict=True)]


def cut_note(name: str, record: TrainingRecord) -> str | None:
    kind = record.get("kind", "imported")
    if first := record.get("first_stage"):
        return (
            f"Up to its transition at {first['vocab_size']:,}, a smaller size of {name} is plain BPE, and above it, "
            "SuperBPE with that same transition. This is not the curve of training SuperBPE to each size, which would "
            "change over earlier and need fewer tokens."
        )
    if kind == "trained":
        return None
    meaning = {
        "pruned": "was pruned. Pruning to that size would keep the most used instead, and training would learn others",
        "extended": "was extended, so the added tokens are lost first. Pruning or training to that size gives others",
    }.get(kind, "was not trained here. Pruning or training to that size on this corpus can give other tokens")
    return f"A smaller size keeps the earliest merges of {name}, which {meaning}."


def why_not_exact(bpe: Bpe, spellings: Sequence[str | None]) -> str | None:
    if not len(bpe.irregular):
        return None
    return (
        f"{len(bpe.irregular):,} of its tokens, such as {spellings[bpe.irregular[0]]!r}, are not built by one merge of "
        "two earlier tokens, so a curve from one pass would not be exact."
    )
