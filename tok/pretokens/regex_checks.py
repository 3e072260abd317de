"""Guards for the regular expressions that users write: they must be portable, and must not run for long."""

import re
import time

from tok.base import limits
from tok.base.errors import TokError

# Constructs that tokenizers 0.23, 1.0 and tiktoken read differently, so the ids would depend on the reader.
_UNPORTABLE = {
    r"\{\d*,\d*\}\+": "leave out the + after the braces",
    r"\\[pP][^{]": r"put the class in braces, as in \p{L}",
    r"\[:\^?[a-z]+:\]": r"use a Unicode class such as \p{L}",
    r"\(\?[a-z]*[ms][a-z]*[:)]": r"write [\s\S] for any character",
}


def unportable(expression: str) -> str | None:
    """Return a message if the expression has a construct whose meaning depends on the library."""
    for construct, advice in _UNPORTABLE.items():
        if found := re.search(construct, expression.replace("\\\\", "")):
            return f"Tokenizer libraries disagree on what {found[0]} means in a pattern: {advice}."
    return None


def find_matching(expression: str, texts: list[str], *, every_match: bool = False) -> list[bool]:
    """Say which of the texts a user's expression matches, or refuse it if that takes longer than the limit."""
    import regex

    deadline = time.monotonic() + limits.REGEX_SECONDS
    # The regex module unrolls counted repeats when it compiles, which no timeout covers.
    repeats = 1
    for count in re.findall(r"\{(\d+)", expression):
        repeats *= max(1, int(count[:9]))
    if repeats > 100_000:
        raise TokError("The regular expression's repeat counts multiply to more than 100,000. Use smaller ones.")
    try:
        compiled = regex.compile(expression)
        find = compiled.findall if every_match else compiled.search
        return [bool(find(text, timeout=max(deadline - time.monotonic(), 1e-6))) for text in texts]
    except (regex.error, RecursionError) as error:
        raise TokError(f"{expression!r} is not a valid regular expression: {error}.") from None
    except TimeoutError:
        raise TokError(
            f"The regular expression took more than {limits.REGEX_SECONDS:g} seconds. "
            "Nested repeats such as (a+)+ are the usual cause."
        ) from None
