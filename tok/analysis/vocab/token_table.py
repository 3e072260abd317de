"""Building a table with a row for each token, and searching it."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from functools import lru_cache, partial
from typing import TYPE_CHECKING

from tok.analysis.token_spelling import is_whole_text, shown, unescaped, without_signs
from tok.base.errors import TokError
from tok.base.pasted_ids import id_words
from tok.pretokens.regex_checks import find_matching
from tok.tokenizer.tokenizer import Tokenizer
from tok.tokenizer.tokenizer_json.alphabet import token_to_bytes

if TYPE_CHECKING:
    import pandas

KINDS = ("word", "number", "whitespace", "punctuation", "mixed", "fragment", "special")
NO_SCRIPT = "none"
UNSHOWN_COLUMNS = ["text", "spelling", "hex"]  # for searches and files

_SCRIPT_NAMES = {"CJK": "Han", "IDEOGRAPHIC": "Han", "KATAKANA-HIRAGANA": "Katakana"}
_FILE_NOTATION = re.compile("[▁ĠĊ]")
_ID_OR_RANGE = re.compile(r"(\d{1,9})(?:([-–])(\d{0,9}))?")
_SHOWN_NOTATION = re.compile(r"##|</w>|0x|\\x")


def ordinary_tokens(tokenizer: Tokenizer) -> dict[bytes, int]:
    """Return the id of each token but the special ones, by the bytes that it stands for in text.

    A WordPiece token that starts a word stands for a space too. Where two tokens stand for the same bytes, as `<0x41>`
    and `A` do, the earlier one is listed by its spelling.
    """
    backend = tokenizer.backend
    special_ids = () if backend.special_tokens_are_bytes else set(backend.special_tokens.values())
    tokens: dict[bytes, int] = {}
    for token_id, data in enumerate(backend.token_bytes):
        if data and token_id not in special_ids:
            starts_word = backend.kind == "WordPiece" and data.decode() == backend.token_strings[token_id]
            text = b" " + data if starts_word else data
            if text in tokens:
                earlier = tokens.pop(text)
                tokens[(backend.token_strings[earlier] or "").encode()] = earlier
            tokens[text] = token_id
    return tokens


def table(tokenizer: Tokenizer) -> "pandas.DataFrame":
    import pandas

    backend = tokenizer.backend
    rows = []
    special_ids = set(backend.special_tokens.values())
    for token_id, (spelling, data) in enumerate(zip(backend.token_strings, backend.token_bytes, strict=True)):
        if spelling is not None:
            text = data.decode(errors="replace")
            if token_id in special_ids:
                kind = "special"
            elif is_whole_text(data):
                kind = _kind(text)
            else:
                kind = "fragment"
            token = shown(backend, token_id)
            rows.append((token_id, token, len(data), kind, _script(text), text, spelling, data.hex(" ")))
    return pandas.DataFrame(rows, columns=["id", "token", "bytes", "kind", "script", *UNSHOWN_COLUMNS])


def search(
    tokens: "pandas.DataFrame",
    query: str = "",
    by: str = "text",
    *,
    scripts: Collection[str] = (),
    kinds: Collection[str] = (),
    lengths: tuple[int, int] | None = None,
) -> "pandas.DataFrame":
    """Filter the rows of `table`. `by` is text (in any case), id (`7`, `10-20`, `50000-`, or several) or regex."""
    for column, allowed in (("script", scripts), ("kind", kinds)):
        if allowed:
            tokens = tokens[tokens[column].isin(allowed)]
    if lengths:
        tokens = tokens[tokens["bytes"].between(*lengths)]
    if not query or tokens.empty:
        return tokens
    if by == "id":
        return tokens[_has_id(tokens["id"], query)]
    if by == "regex":
        return tokens[_first_matches(tokens, query, partial(find_matching, without_signs(query)))]
    return _search_text(tokens, query)


def _search_text(tokens: "pandas.DataFrame", query: str) -> "pandas.DataFrame":
    """Return the tokens that hold the query: an exact match first, then those that differ only by spaces."""
    plain = without_signs(query)
    is_exact = tokens["token"] == query
    if query.isascii() or _FILE_NOTATION.search(query) or _spells_text_as_bytes(query):
        is_exact |= tokens["spelling"] == query
    as_typed = plain.lower()
    as_unescaped = unescaped(query).lower()

    def holds_query(texts: list[str]) -> list[bool]:
        return [as_typed in text or as_unescaped in text for text in map(str.lower, texts)]

    found = tokens[is_exact.to_numpy() | _first_matches(tokens, query, holds_query)]
    closeness = 2 * is_exact[found.index] + (found["text"].str.strip() == plain.strip())
    return found.iloc[(-closeness).argsort(kind="stable")]


def _first_matches(tokens: "pandas.DataFrame", query: str, match: Callable[[list[str]], list[bool]]) -> list[bool]:
    """Say which tokens match, in the first of their spellings in which any does."""
    for texts in _spellings_to_search(tokens, query):
        matches = match(texts)
        if any(matches):
            return matches
    return [False] * len(tokens)


def _spellings_to_search(tokens: "pandas.DataFrame", query: str) -> Iterator[list[str]]:
    r"""Yield the tokens in each spelling that the query may be in, the likeliest first.

    They are not all searched at once, since `^\w+$` would then find `Ġthe`.
    """
    if _FILE_NOTATION.search(query):
        yield tokens["spelling"].tolist()
    if _SHOWN_NOTATION.search(query):
        yield list(map(unescaped, tokens["token"].tolist()))
        return
    yield tokens["text"].tolist()
    if _spells_text_as_bytes(query):
        yield tokens["spelling"].tolist()


def _spells_text_as_bytes(query: str) -> bool:
    """Say whether the query is text as a byte-level file spells it, such as `Ã©` for é.

    Such a file spells a stray byte as `ł`, but whoever types that means the letter.
    """
    data = None if query.isascii() else token_to_bytes(query)
    return data is not None and is_whole_text(data)


def _has_id(ids: "pandas.Series[int]", query: str) -> "pandas.Series[bool]":
    wanted = ids < 0
    for term in id_words(query):
        asked = _ID_OR_RANGE.fullmatch(term)
        if not asked:
            raise TokError(f"{term!r} is not an id. Type a number such as 262, or a range such as 100-200 or 50000-.")
        first, dash, last = asked.groups()
        if not dash:
            wanted |= ids == int(first)
        elif not last:
            wanted |= ids >= int(first)
        else:
            wanted |= ids.between(*sorted((int(first), int(last))))
    return wanted


def _kind(text: str) -> str:
    bare = text.strip()
    if not bare:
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
    """Return the script of a letter, which is taken from the first word of its Unicode name."""
    if unicodedata.category(character) not in ("Lu", "Ll", "Lt", "Lo", "Mc", "Mn"):
        return None
    word = unicodedata.name(unicodedata.normalize("NFKC", character)[0], "COMBINING").split()[0]
    return None if word in ("COMBINING", "VARIATION") else _SCRIPT_NAMES.get(word, word.title())
