"""How a text differs from what its ids decode to."""

import unicodedata
from typing import NamedTuple

_CHARACTERS_BEFORE = 20
_CHARACTERS_SHOWN = 60


class Change(NamedTuple):
    """Excerpts of a text and of its decoded form, around the first place where they differ."""

    only_normalised: bool  # whether the two are equal after NFC
    original: str
    decoded: str

    @classmethod
    def between(cls, original: str, decoded: str) -> "Change":
        original_nfc = unicodedata.normalize("NFC", original)
        decoded_nfc = unicodedata.normalize("NFC", decoded)
        only_normalised = original_nfc == decoded_nfc
        if not only_normalised:  # Then show a difference that NFC does not explain.
            original, decoded = original_nfc, decoded_nfc
        pairs = enumerate(zip(original, decoded, strict=False))
        shorter_length = min(len(original), len(decoded))
        first_difference = next((at for at, (one, other) in pairs if one != other), shorter_length)
        start = max(0, first_difference - _CHARACTERS_BEFORE)
        shown = slice(start, start + _CHARACTERS_SHOWN)
        return cls(only_normalised, original[shown], decoded[shown])

    def __str__(self) -> str:
        return f"{self.original!r} comes back as {self.decoded!r}"
