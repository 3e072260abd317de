"""Comparing two encoders on text that is chosen to tell them apart."""

import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import takewhile
from operator import eq
from typing import Protocol

import numpy as np

from tok.base.errors import excerpt, explain_library_errors
from tok.base.paths import SHIPPED_TEXTS
from tok.tokenizer.backends.backend import Backend
from tok.tokenizer.comparison.texts import seeded_texts
from tok.tokenizer.tokenizer_json.engine import Ids


class Encode(Protocol):
    def __call__(self, texts: list[str], *, allow_special: bool) -> Sequence[Sequence[int] | Ids]: ...


_SHORT_ENOUGH = 12
_IDS_SHOWN = 12
_TOKENS_TRIED = 4000
AWKWARD = (
    "Hello, world! It's 1234567 o'clock; THEY'LL say I'VE paid $3.50.",
    "def f(x):\n\tif x:\n        return x ** 2  # note\r\n\r\n\n",
    "  leading,   inner and trailing spaces \n  ",
    "line one\nline two \n\n/path/to\n/",
    "a🦊b 👩‍👩‍👧 🇵🇱 e\u0301 é ½ ﬁn x² Ⅷ ſ K",
    "camelCaseWord HTTPServer ÉCOLE snake_case ǅ",
    "\x00\x04\x1c\x7f\x85\xa0\u200b\u2028\u3000\ufeff",
    "ACGT" * 40,
)


def varied_texts(backend: Backend | None = None) -> list[str]:
    """Awkward strings, a dozen languages, and a spread of the tokenizer's own tokens, alone and run together."""
    languages = [path.read_text(encoding="utf-8") for path in sorted((SHIPPED_TEXTS / "parallel").glob("*.txt"))]
    surfaces = backend.token_bytes[:: max(1, backend.vocab_size // _TOKENS_TRIED)] if backend else []
    tokens = [text for surface in surfaces if (text := surface.decode(errors="ignore"))]
    return [*AWKWARD, *languages, *tokens, *("".join(tokens[at : at + 3]) for at in range(0, len(tokens), 3))]


def proof_texts(backend: Backend) -> list[str]:
    """Every text on which a conversion is tried, and on which `diff` compares two tokenizers."""
    return [*varied_texts(backend), *seeded_texts(backend)]


def changed_ids(backend: Backend, other: Encode, *, extra: Iterable[str] = ()) -> str | None:
    """A sentence that shows a text to which the two give other ids, with special tokens matched or not."""
    texts = list(dict.fromkeys((*extra, *proof_texts(backend))))
    return first_difference(backend, other, texts) or first_difference(backend, other, texts, allow_special=True)


def first_difference(backend: Backend, other: Encode, texts: list[str], *, allow_special: bool = False) -> str | None:
    """A sentence that shows a short text, from among these, to which the two give other ids."""

    def differing(tried: list[str]) -> list[str]:
        ours, theirs = backend.encode(tried, allow_special=allow_special), other(tried, allow_special=allow_special)
        return [text for text, one, two in zip(tried, ours, theirs, strict=True) if not np.array_equal(one, two)]

    if (text := shortest(texts, differing)) is None:
        return None
    before, after = ([int(i) for i in run([text], allow_special=allow_special)[0]] for run in (backend.encode, other))
    alike = sum(1 for _ in takewhile(bool, map(eq, before, after)))
    start = alike - _IDS_SHOWN // 2 if alike >= _IDS_SHOWN else 0
    shown = slice(start, start + _IDS_SHOWN)
    quoted = excerpt(text) if unicodedata.is_normalized("NFC", text) else ascii(text)  # else it would look composed
    condition = "with special tokens matched, " if allow_special else ""
    place = f", from token {start + 1} on" if start else ""
    return f"For example, {condition}{quoted} gives {before[shown]} in one and {after[shown]} in the other{place}."


def shortest(texts: list[str], differing: Callable[[list[str]], list[str]]) -> str | None:
    """The plainest of the texts that `differing` picks, cut down for as long as it is still picked."""
    if not (found := differing(texts)):
        return None
    text = min(found, key=lambda text: (not text.isprintable(), not text.isascii(), len(text)))
    while len(text) > _SHORT_ENOUGH and (shorter := differing(_stretches(text))):
        text = shorter[0]
    return text


def _stretches(text: str) -> list[str]:
    """Shorter parts of a text, the shortest first."""
    sizes = len(text) // 2, len(text) * 3 // 4, len(text) - 1
    return [text[at : at + size] for size in sizes for at in (0, (len(text) - size) // 2, len(text) - size)]


def tiktoken_encoder(ranks: dict[bytes, int], pattern: str, specials: Mapping[str, int]) -> Encode:
    import tiktoken

    problem = "tiktoken cannot encode with this pattern and these ranks"
    with explain_library_errors(problem):
        encoding = tiktoken.Encoding("proof", pat_str=pattern, mergeable_ranks=ranks, special_tokens=dict(specials))

    def encode(texts: list[str], *, allow_special: bool) -> list[list[int]]:
        with explain_library_errors(problem):
            if allow_special:
                return [encoding.encode(text, allowed_special="all", disallowed_special=()) for text in texts]
            return [encoding.encode_ordinary(text) for text in texts]

    return encode
