"""The record of how a tokenizer was made, which is saved as `training.json`. It has only the keys that apply."""

from typing import Any, NotRequired, TypedDict

VERSION = 1


class Effect(TypedDict):
    """The tokens that a corpus needed before and after an extension or a pruning."""

    on: str  # the split that was measured
    before: int
    after: int
    change: NotRequired[float]  # If `weighted`, each group counts by its share of the corpus.
    weighted: NotRequired[bool]
    groups: dict[str, dict[str, int]]
    unknown: NotRequired[dict[str, int]]  # the unknown tokens `before` and `after`, if there were any


class OtherText(TypedDict):
    """What became of the sample sentences in one language."""

    sentences: int
    changed: int  # those that get other tokens
    before: int  # the tokens of them all
    after: int


class GainPoint(TypedDict):
    """The tokens that a corpus needs with only the first `added` of an extension's tokens."""

    added: int
    tokens: int
    change: NotRequired[float]


class FirstStage(TypedDict):
    """The plain BPE that a SuperBPE grew from."""

    vocab_size: int
    pattern: str


class Share(TypedDict):
    """The tokens that a group needs under parity-aware BPE, and under plain BPE of the same size and text."""

    bytes: int
    tokens: int
    plain_tokens: int
    premium: float  # the ratio to the reference group, in tokens on parallel text and otherwise in tokens per byte
    plain_premium: float
    change: float  # the relative change in its tokens from plain BPE


class Parity(TypedDict):
    on: str  # dev, val or train
    reference: str  # the group that plain BPE serves best
    groups: dict[str, Share]


class ModelChange(TypedDict):
    """What an extension or a pruning did to the model that was saved with it."""

    source: str
    tensors: list[str]  # those with a row for each token
    source_rows: int
    rows: int
    new_tokens: int
    source_parameters: int  # A tied matrix counts once.
    parameters: int


class TrainingRecord(TypedDict, total=False):
    kind: str  # trained, extended, pruned, cut or imported
    source: str
    source_vocab_size: int
    renamed: dict[str, str]
    settings: dict[str, Any]
    corpus: dict[str, Any]
    split: dict[str, Any]
    seen: list[dict[str, Any]]  # every corpus that it has learned from, for `Seen`
    train: dict[str, Any]  # documents, bytes and tokens
    val: dict[str, Any]
    weighted_bytes_per_token: float | None
    effect: Effect
    other_text: dict[str, OtherText]
    gain: list[GainPoint]
    model: ModelChange
    first_stage: FirstStage
    parity: Parity
    skipped: dict[str, Any]
    dropped_pieces: int
    secrets_left_out: dict[str, int]  # how many of each kind the training text had
    repeated_lines: dict[str, int]  # the `lines` and `bytes` of the copies that were not learned from
    warnings: list[str]
    # These are added when it is saved.
    version: int
    vocab_size: int
    special_ids: dict[str, int]
    files: dict[str, str]


def after_cutting(record: TrainingRecord, source: str, size: int) -> TrainingRecord:
    """Return the record of a smaller copy. The token counts no longer hold, but the training text is the same."""
    kept: Any = {key: value for key, value in record.items() if key in ("corpus", "split", "seen")}
    first_stage = record.get("first_stage")
    if first_stage and size > first_stage["vocab_size"]:
        kept["first_stage"] = first_stage
    return kept | {"kind": "cut", "source": source}
