"""Which text is held out. Every command splits by this one rule."""

from dataclasses import dataclass
from hashlib import blake2b

from tok.base.errors import TokError
from tok.corpus.documents import Document
from tok.corpus.plan import Plan

SIDES = ("train", "val")
_FEW_DOCUMENTS = 1000
_LEAST_REACH = 256  # how far a tail's cut may move to find a line end or a space, in bytes


@dataclass(frozen=True)
class Split:
    by: str = "hash"
    val_frac: float = 0.01
    seed: int = 42

    def __post_init__(self) -> None:
        if not 0 <= self.val_frac < 1:
            raise TokError(f"--val-frac must be at least 0 and below 1, not {self.val_frac}.")
        if not 0 <= self.seed < 2**64:
            raise TokError(f"--seed must be from 0 to 2^64 - 1, not {self.seed}.")

    def holds_out(self, data: bytes) -> bool:
        hasher = blake2b(self.seed.to_bytes(8, "little"), digest_size=8)
        hasher.update(data)
        return int.from_bytes(hasher.digest(), "little") < self.val_frac * 2**64

    def held_out_from(self, document: Document) -> int:
        """The byte at which its held-out text starts."""
        return len(self.cut(document.data)[0])

    def cut(self, data: bytes) -> tuple[bytes, bytes]:
        """A document's training text and its held-out text. Either may be empty."""
        if not self.val_frac:
            return data, b""
        if self.by == "hash":
            return (b"", data) if self.holds_out(data) else (data, b"")
        at = _tail_start(data, self.val_frac)
        return data[:at], data[at:]


def choose_split(plan: Plan, val_frac: float, seed: int, split_by: str | None) -> Split:
    """`hash`, unless the corpus has so few documents that it would leave a side empty."""
    if split_by not in (None, "hash", "tail"):
        raise TokError(f"--split-by is hash or tail, not {split_by!r}.")
    split = Split(split_by or "hash", val_frac, seed)
    if split_by or not val_frac or plan.is_stream:
        return split
    seen = set()
    for count, document in enumerate(plan.documents(), 1):
        seen.add(split.holds_out(document.data))
        if len(seen) == 2 or count == _FEW_DOCUMENTS:
            return split
    return Split("tail", val_frac, seed)


def _tail_start(data: bytes, val_frac: float) -> int:
    held = max(1, round(len(data) * val_frac))
    target, reach = len(data) - held, min(max(held, _LEAST_REACH), len(data) // 2)
    # A line keeps its end, and a word its leading space.
    for mark, shift in ((b"\n", 1), (b" ", 0)):
        found = data.rfind(mark, max(0, target - reach), target), data.find(mark, target, target + reach)
        if cuts := [at + shift for at in found if at >= 0 and 0 < at + shift < len(data)]:
            return min(cuts, key=lambda cut: abs(cut - target))
    while target > 0 and data[target] & 0xC0 == 0x80:
        target -= 1
    return target or len(data)
