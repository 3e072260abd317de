"""Comparing two encoders, and showing a short text on which they differ."""

import unicodedata
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Protocol

import numpy as np

from tok.base.errors import UnencodableText, excerpt
from tok.tokenizer.backends.backend import Backend
from tok.tokenizer.comparison.texts import trial_texts
from tok.tokenizer.tokenizer_json.engine import Ids

_SHORT_ENOUGH = 12  # characters
_IDS_SHOWN = 12


class Encode(Protocol):
    """A function that encodes texts, such as `Backend.encode`."""

    def __call__(self, texts: list[str], *, allow_special: bool) -> Sequence[Sequence[int] | Ids]: ...


def ids_or_none(encode: Encode, texts: list[str], *, allow_special: bool = False) -> list[list[int] | None]:
    """Return the ids of each text, or None for one that the library refuses."""
    try:
        return [np.asarray(ids).tolist() for ids in encode(texts, allow_special=allow_special)]
    except UnencodableText:
        if len(texts) == 1:
            return [None]
        return [ids_or_none(encode, [text], allow_special=allow_special)[0] for text in texts]


def differing_texts(encoders: Sequence[Encode], texts: list[str], *, allow_special: bool) -> list[str]:
    """Return the texts to which two encoders give different ids, or which only one of them refuses."""
    ours, theirs = (ids_or_none(encode, texts, allow_special=allow_special) for encode in encoders)
    return [text for text, one, other in zip(texts, ours, theirs, strict=True) if one != other]


def changed_ids(backend: Backend, other: Encode, *, extra_texts: Iterable[str] = ()) -> str | None:
    """Try every trial text, with special tokens matched and not. Return a sentence that shows a difference, if any."""
    texts = list(dict.fromkeys((*extra_texts, *trial_texts(backend))))
    return first_difference(backend, other, texts) or first_difference(backend, other, texts, allow_special=True)


def first_difference(backend: Backend, other: Encode, texts: list[str], *, allow_special: bool = False) -> str | None:
    """Return a sentence that shows a short text, cut from one of these, to which the two give different ids."""
    encoders: list[Encode] = [backend.encode, other]
    text = shortest_example(texts, partial(differing_texts, encoders, allow_special=allow_special))
    if text is None:
        return None
    ours, theirs = (ids_or_none(encode, [text], allow_special=allow_special)[0] for encode in encoders)
    shared = _common_prefix_length(ours or [], theirs or [])
    start = shared - _IDS_SHOWN // 2 if shared >= _IDS_SHOWN else 0
    one, two = ("an error" if ids is None else ids[start : start + _IDS_SHOWN] for ids in (ours, theirs))
    # Text that is not in NFC is escaped, since it would look the same as text that is.
    quoted = excerpt(text) if unicodedata.is_normalized("NFC", text) else ascii(text)
    condition = "with special tokens matched, " if allow_special else ""
    place = f", from token {start + 1} on" if start else ""
    return f"For example, {condition}{quoted} gives {one} in one and {two} in the other{place}."


def shortest_example(texts: list[str], differing: Callable[[list[str]], list[str]]) -> str | None:
    """Take the plainest of the texts that `differing` picks, and shorten it for as long as it is still picked."""
    found = differing(texts)
    if not found:
        return None
    text = min(found, key=lambda text: (not text.isprintable(), not text.isascii(), len(text)))
    while len(text) > _SHORT_ENOUGH and (shorter := differing(_substrings(text))):
        text = shorter[0]
    return text


def _substrings(text: str) -> list[str]:
    """Return the start, middle and end of a text at three lengths, the shortest first."""
    substrings = []
    for length in (len(text) // 2, len(text) * 3 // 4, len(text) - 1):
        spare = len(text) - length
        substrings += [text[start : start + length] for start in (0, spare // 2, spare)]
    return substrings


def _common_prefix_length(first: list[int], second: list[int]) -> int:
    length = 0
    while length < min(len(first), len(second)) and first[length] == second[length]:
        length += 1
    return length
