"""How a text differs from what its ids decode to."""

import unicodedata
from typing import NamedTuple

_CONTEXT = 20


class Change(NamedTuple):
    only_normalised: bool  # equal after NFC
    original: str  # around the first difference
    decoded: str

    @classmethod
    def between(cls, original: str, decoded: str) -> "Change":
        composed = [unicodedata.normalize("NFC", text) for text in (original, decoded)]
        only_normalised = composed[0] == composed[1]
        before, after = (original, decoded) if only_normalised else composed
        at = next((at for at, pair in enumerate(zip(before, after, strict=False)) if pair[0] != pair[1]), None)
        start = max(0, (min(len(before), len(after)) if at is None else at) - _CONTEXT)
        return cls(only_normalised, before[start : start + 3 * _CONTEXT], after[start : start + 3 * _CONTEXT])

    def __str__(self) -> str:
        return f"{self.original!r} comes back as {self.decoded!r}"
