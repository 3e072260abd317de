"""A vocabulary as a table to search."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator
from functools import lru_cache
from typing import TYPE_CHECKING

from tok.analysis.token_spelling import shown, unescaped, without_signs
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
_MARKS_OF_A_FILE = re.compile("[▁ĠĊ]")
_ID_OR_RANGE = re.compile(r"(\d{1,9})(?:([-–])(\d{0,9}))?")
_MARKS_OF_A_PAGE = re.compile(r"##|</w>|0x|\\x")


def ordinary_tokens(tokenizer: Tokenizer) -> dict[bytes, int]:
    """Ids by what each token stands for in text. A WordPiece that starts a word stands for a space too.

    Where two stand for the same, as `<0x41>` and `A` do, the earlier one is listed by its spelling.
    """
    backend = tokenizer.backend
    specials = () if backend.special_tokens_are_bytes else set(backend.special_tokens.values())
    tokens: dict[bytes, int] = {}
    for token_id, surface in enumerate(backend.token_bytes):
        if surface and token_id not in specials:
            starts_word = backend.kind == "WordPiece" and surface.decode() == backend.token_strings[token_id]
            text = b" " + surface if starts_word else surface
            if text in tokens:
                earlier = tokens.pop(text)
                tokens[(backend.token_strings[earlier] or "").encode()] = earlier
            tokens[text] = token_id
    return tokens


def table(tokenizer: Tokenizer) -> "pandas.DataFrame":
    import pandas

    backend, rows = tokenizer.backend, []
    specials = set(backend.special_tokens.values())
    for token_id, (spelling, surface) in enumerate(zip(backend.token_strings, backend.token_bytes, strict=True)):
        if spelling is not None:
            text = surface.decode(errors="replace")
            kind = "special" if token_id in specials else _kind(text) if text.encode() == surface else "fragment"
            token = shown(backend, token_id)
            rows.append((token_id, token, len(surface), kind, _script(text), text, spelling, surface.hex(" ")))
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
    """Rows of `table`. `by` is text (in any case), id (`7`, `10-20`, `50000-`, or several) or regex."""
    for column, allowed in (("script", scripts), ("kind", kinds)):
        tokens = tokens[tokens[column].isin(allowed)] if allowed else tokens
    if lengths:
        tokens = tokens[tokens["bytes"].between(*lengths)]
    if not query or tokens.empty:
        return tokens
    if by == "id":
        return tokens[_has_id(tokens["id"], query)]
    plain, readings = without_signs(query), _readings(tokens, query)
    if by == "regex":
        return tokens[next(filter(any, (find_matching(plain, texts) for texts in readings)), [False] * len(tokens))]
    is_exact = tokens["token"] == query
    if query.isascii() or _MARKS_OF_A_FILE.search(query) or _spells_text_as_bytes(query):
        is_exact |= tokens["spelling"] == query
    wanted = plain.lower(), unescaped(query).lower()

    def holding(texts: list[str]) -> list[bool]:
        return [wanted[0] in text or wanted[1] in text for text in map(str.lower, texts)]

    matches = next(filter(any, map(holding, readings)), [False] * len(tokens))
    found = tokens[is_exact.to_numpy() | matches]
    closeness = 2 * is_exact[found.index] + (found["text"].str.strip() == plain.strip())
    return found.iloc[(-closeness).argsort(kind="stable")]


def _readings(tokens: "pandas.DataFrame", query: str) -> Iterator[list[str]]:
    r"""The spellings that a query may be in, likeliest first. In all of them at once, `^\w+$` would find `Ġthe`."""
    if _MARKS_OF_A_FILE.search(query):
        yield tokens["spelling"].tolist()
    if _MARKS_OF_A_PAGE.search(query):
        yield list(map(unescaped, tokens["token"].tolist()))
        return
    yield tokens["text"].tolist()
    if _spells_text_as_bytes(query):
        yield tokens["spelling"].tolist()


def _spells_text_as_bytes(query: str) -> bool:
    """A byte-level file spells é as `Ã©`. It spells a stray byte as `ł`, but whoever types that means the letter."""
    data = None if query.isascii() else token_to_bytes(query)
    return data is not None and data.decode(errors="ignore").encode() == data


def _has_id(ids: "pandas.Series[int]", query: str) -> "pandas.Series[bool]":
    wanted = ids < 0
    for term in id_words(query):
        if not (asked := _ID_OR_RANGE.fullmatch(term)):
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
