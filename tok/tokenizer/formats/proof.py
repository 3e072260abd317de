"""Comparing two encoders on text that is chosen to tell them apart."""

from collections.abc import Callable, Mapping, Sequence

from tok.base.errors import excerpt, explain_library_errors
from tok.base.paths import SHIPPED_TEXTS
from tok.tokenizer.families.family import Family
from tok.tokenizer.families.json_family import JsonFamily
from tok.tokenizer.formats.file_kind import Inexact

Encode = Callable[[list[str]], Sequence[Sequence[int]]]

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


def varied_texts(family: Family | None = None) -> list[str]:
    """Awkward strings, a dozen languages, and a spread of the tokenizer's own tokens, alone and run together."""
    languages = [path.read_text(encoding="utf-8") for path in sorted((SHIPPED_TEXTS / "parallel").glob("*.txt"))]
    surfaces = family.surfaces[:: max(1, family.vocab_size // _TOKENS_TRIED)] if family else []
    tokens = [text for surface in surfaces if (text := surface.decode(errors="ignore"))]
    return [*AWKWARD, *languages, *tokens, *("".join(tokens[at : at + 3]) for at in range(0, len(tokens), 3))]


def first_difference(family: Family, other: Encode, *, extra: Sequence[str] = ()) -> str | None:
    """A sentence that shows the shortest text on which the two give other ids."""
    texts = [*extra, *varied_texts(family)]
    ours = family.plain_ids(texts)
    differing = [row for row in zip(texts, ours, map(list, other(texts)), strict=True) if row[1] != row[2]]
    if not differing:
        return None
    text, own, theirs = min(differing, key=lambda row: len(row[0]))
    return f"For example, {excerpt(text)} gives {own[:12]} in one and {[int(i) for i in theirs[:12]]} in the other."


def tiktoken_encoder(ranks: dict[bytes, int], pattern: str, specials: Mapping[str, int]) -> Encode:
    import tiktoken

    @explain_library_errors("tiktoken cannot encode with this pattern and these ranks")
    def encode(texts: list[str]) -> list[list[int]]:
        encoding = tiktoken.Encoding("proof", pat_str=pattern, mergeable_ranks=ranks, special_tokens=dict(specials))
        return [encoding.encode_ordinary(text) for text in texts]

    return encode


def prove(family: JsonFamily, encoder: Encode) -> None:
    if example := first_difference(family, encoder):
        raise Inexact(f"the written files, loaded again, encode differently. {example}")


def plain_pattern(family: JsonFamily) -> str:
    """The pattern of a tokenizer that is nothing but a pattern and byte-level merges."""
    if not family.is_byte_level:
        tokens = [family.spellings[i] for i in family.plain_ids(["Hello, worlds"])[0]]
        raise Inexact(f"it is a {family.kind} and not a byte-level BPE. For example, 'Hello, worlds' gives {tokens}.")
    if family.spec["model"].get("dropout"):
        raise Inexact("it drops merges at random, so for example the same word gives other ids each time.")
    if reason := family.abilities.why_not_plain:
        texts = ("e\u0301", *AWKWARD) if family.normalizers else ()
        changed = (text for text in texts if family.change(text.encode(), family.plain_ids([text])[0]))
        raise Inexact(next((f"{reason} For example, it changes {text!a}." for text in changed), reason))
    return family.pattern or ""
