"""A vocabulary as a table to search, and tokens as people can read them."""

import unicodedata
from collections import Counter
from collections.abc import Collection
from functools import lru_cache
from typing import TYPE_CHECKING

from tok.base.errors import TokError
from tok.pieces.patterns import find_matching
from tok.tokenizer.tokenizer import Tokenizer

if TYPE_CHECKING:
    import pandas

KINDS = ("word", "number", "whitespace", "punctuation", "mixed", "fragment", "special")
NO_SCRIPT = "none"

_VISIBLE = {" ": "␣", "\n": "↵", "\t": "⇥", "\r": "␍"}
_SCRIPT_NAMES = {"CJK": "Han", "IDEOGRAPHIC": "Han", "KATAKANA-HIRAGANA": "Katakana"}


def readable(surface: bytes) -> str:
    """With whitespace made visible, and stray bytes and control characters as escapes."""
    text = surface.decode(errors="backslashreplace")
    return "".join(_VISIBLE.get(c) or (c if c.isprintable() else ascii(c)[1:-1]) for c in text)


def ordinary_tokens(tokenizer: Tokenizer) -> dict[bytes, int]:
    """Ids by what each token stands for in text. A WordPiece that starts a word stands for a space too."""
    family = tokenizer.family
    specials = () if family.specials_are_bytes else set(family.specials.values())
    tokens = {}
    for token_id, surface in enumerate(family.surfaces):
        if surface and token_id not in specials:
            starts_word = family.kind == "WordPiece" and surface.decode() == family.spellings[token_id]
            tokens[b" " + surface if starts_word else surface] = token_id
    return tokens


def table(tokenizer: Tokenizer) -> "pandas.DataFrame":
    import pandas

    family, rows = tokenizer.family, []
    specials = set(family.specials.values())
    for token_id, (spelling, surface) in enumerate(zip(family.spellings, family.surfaces, strict=True)):
        if spelling is not None:
            text = surface.decode(errors="replace")
            kind = "special" if token_id in specials else _kind(text) if text.encode() == surface else "fragment"
            shown = readable(surface if family.is_byte_level and kind != "special" else spelling.encode())
            rows.append((token_id, shown, len(surface), kind, _script(text), text))
    return pandas.DataFrame(rows, columns=["id", "token", "bytes", "kind", "script", "text"])


def search(
    tokens: "pandas.DataFrame",
    query: str = "",
    by: str = "text",
    *,
    scripts: Collection[str] = (),
    kinds: Collection[str] = (),
    lengths: tuple[int, int] | None = None,
) -> "pandas.DataFrame":
    """Rows of `table`. `by` is text (in any case), id (`7`, `10-20`, or several) or regex."""
    for column, allowed in (("script", scripts), ("kind", kinds)):
        tokens = tokens[tokens[column].isin(allowed)] if allowed else tokens
    if lengths:
        tokens = tokens[tokens["bytes"].between(*lengths)]
    if not query or tokens.empty:
        return tokens
    query = query.translate({ord(sign): character for character, sign in _VISIBLE.items()})  # as the table shows them
    if by == "regex":
        return tokens[find_matching(query, tokens["text"].tolist())]
    if by == "id":
        return tokens[_has_id(tokens["id"], query)]
    found = tokens[tokens["text"].str.contains(query, case=False, regex=False)]
    return found.iloc[(found["text"].str.strip() != query.strip()).argsort(kind="stable")]


def _has_id(ids: "pandas.Series[int]", query: str) -> "pandas.Series[bool]":
    wanted = ids < 0
    for term in query.replace(",", " ").split():
        first, _, last = term.partition("-")
        if not all(number.isdecimal() and len(number) < 10 for number in (first, last or first)):
            raise TokError(f"{term!r} is not an id. Type a number such as 262, or a range such as 100-200.")
        wanted |= ids.between(int(first), int(last or first))
    return wanted


def _kind(text: str) -> str:
    if not (bare := text.strip()):
        return "whitespace"
    classes = {unicodedata.category(character)[0] for character in bare}
    if classes <= {"L", "M"}:
        return "word"
    if classes == {"N"}:
        return "number"
    return "mixed" if classes & {"L", "M", "N"} else "punctuation"


def _script(text: str) -> str:
    if text.isascii():
        return "Latin" if text.lower() != text.upper() else NO_SCRIPT
    scripts = Counter(script for character in text if (script := _script_of(character)))
    return scripts.most_common(1)[0][0] if scripts else NO_SCRIPT


@lru_cache(1 << 16)
def _script_of(character: str) -> str | None:
    """The first word of a letter's Unicode name."""
    if unicodedata.category(character) not in ("Lu", "Ll", "Lt", "Lo", "Mc", "Mn"):
        return None
    word = unicodedata.name(unicodedata.normalize("NFKC", character)[0], "COMBINING").split()[0]
    return None if word in ("COMBINING", "VARIATION") else _SCRIPT_NAMES.get(word, word.title())
