"""`training.json`: how a tokenizer was made. It is a plain dict to its users, with only the keys that apply."""

from typing import Any, NotRequired, TypedDict

VERSION = 1


class Effect(TypedDict):
    on: str  # the side that was measured
    before: int
    after: int
    change: NotRequired[float]  # with each group weighted by its share of the corpus, if `weighted`
    weighted: NotRequired[bool]
    groups: dict[str, dict[str, int]]


class GainPoint(TypedDict):
    added: int
    tokens: int
    change: NotRequired[float]


class FirstStage(TypedDict):
    """The plain BPE that a SuperBPE grew from."""

    vocab_size: int
    pattern: str


class Share(TypedDict):
    """A group's price under parity-aware BPE, and under plain BPE of the same size and text."""

    bytes: int
    tokens: int
    plain_tokens: int
    premium: float  # against the reference group: in tokens on parallel text, else in tokens per byte
    plain_premium: float
    change: float  # in its tokens, from plain BPE's


class Parity(TypedDict):
    on: str  # dev, val or train
    reference: str  # the group that plain BPE serves best
    groups: dict[str, Share]


class TrainingRecord(TypedDict, total=False):
    kind: str  # trained, extended, pruned, cut or imported
    source: str
    source_vocab_size: int
    renamed: dict[str, str]
    settings: dict[str, Any]
    corpus: dict[str, Any]
    split: dict[str, Any]
    seen: list[dict[str, Any]]  # its whole history, which only `Seen` reads
    train: dict[str, Any]  # documents, bytes and tokens
    val: dict[str, Any]
    weighted_bytes_per_token: float | None
    effect: Effect
    gain: list[GainPoint]
    first_stage: FirstStage
    parity: Parity
    skipped: dict[str, Any]
    dropped_pieces: int
    secrets_left_out: dict[str, int]  # how many of each kind the training text had
    warnings: list[str]
    # Added when it is saved:
    version: int
    vocab_size: int
    special_ids: dict[str, int]
    files: dict[str, str]


def after_cutting(record: TrainingRecord, source: str, size: int) -> TrainingRecord:
    """Its counts no longer hold, but it has seen what it had."""
    kept: Any = {key: value for key, value in record.items() if key in ("corpus", "split", "seen")}
    if (stage := record.get("first_stage")) and size > stage["vocab_size"]:
        kept["first_stage"] = stage
    return kept | {"kind": "cut", "source": source}
