"""Telling the user when a split pattern holds an extension back, and widening it for `keep_marks`."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable

from tok.base.errors import OptionError, TokError
from tok.base.messages import Wording, opt, quoted
from tok.pretokens import patterns
from tok.tokenizer import marks
from tok.tokenizer.backends.backend import Backend
from tok.tokenizer.tokenizer import Tokenizer
from tok.training.scripts import Scripts

_VOWEL_SIGN = "\u093f"
_HARMFUL_SHARE = 0.02  # of the tokens, that hold a mark at which the pattern cuts
_MARKS_TRIED = 50


def with_marks_kept(start: Tokenizer, scripts: Scripts | None) -> Tokenizer:
    """Widen the pattern. With `scripts`, only their own marks join words, so that other text keeps its ids."""
    wanted = sorted(filter(_is_mark, scripts.characters)) if scripts else [_VOWEL_SIGN]
    if not any(marks.cuts_at(start.backend, mark) for mark in wanted):
        which = "the marks of that script" if scripts else "combining marks"
        raise OptionError("keep_marks", f"is not needed: {start.name} has no pattern that cuts words at {which}.")
    widened = marks.with_marks_as_letters(start.backend, marks.as_ranges(wanted) if scripts else marks.ALL_MARKS)
    if widened is None or marks.cuts_at(widened, wanted[0]):
        raise OptionError("keep_marks", f"cannot widen the pattern of {start.name}, which is not of a usual form.")
    return Tokenizer(widened, start.config, start.name, start.training)


def cost_of_keeping(backend: Backend) -> str:
    """Say what a widened pattern means for other runtimes."""
    in_transformers = (
        "In transformers, a model's own tokenizer class would put the old pattern back, so keep the generic class that "
        "Tok writes, or open it with PreTrainedTokenizerFast."
    )
    if name := patterns.name_of(backend.pattern):
        return f"The split pattern now keeps combining marks in their words: it is {name}. {in_transformers}"
    return (
        "The split pattern now keeps combining marks in their words. llama.cpp has no such pre-tokenizer, so this "
        f"tokenizer does not convert to GGUF, and Tok's exports with it are slower. {in_transformers}"
    )


def limit_of_pattern(
    backend: Backend, uses: Iterable[tuple[int, int]], try_keeping: Callable[[], object]
) -> str | None:
    """Warn if the pattern cuts a text at many of its marks. `uses` has ids, with how often that text has each.

    `try_keeping` plans the same job with `keep_marks`, so that it is advised only where it would not be refused.
    """
    by_mark = Counter[str]()
    total = 0
    for token_id, count in uses:
        total += count
        if mark := next(filter(_is_mark, backend.token_bytes[token_id].decode(errors="ignore")), None):
            by_mark[mark] += count
    cut = sum(count for mark, count in by_mark.most_common(_MARKS_TRIED) if marks.cuts_at(backend, mark))
    if cut <= _HARMFUL_SHARE * total:
        return None
    advice = _advice(backend, try_keeping)
    return Wording(
        "Its split pattern cuts words at vowel signs and other combining marks, which this text is full of. No token "
        f"can cross such a cut, so more text or more tokens will gain little.{quoted(advice)}"
    )


def _advice(backend: Backend, try_keeping: Callable[[], object]) -> str:
    try:
        try_keeping()
    except TokError:
        return ""
    if patterns.name_of(backend.pattern) == "qwen2":
        return Wording(
            f" {opt('keep_marks', True)} widens the pattern, which llama.cpp may then not know, and {opt('model')} "
            "refuses it for a model of the type qwen2."
        )
    return Wording(f" {opt('keep_marks', True)} widens the pattern, which llama.cpp may then not know.")


def _is_mark(character: str) -> bool:
    return unicodedata.category(character).startswith("M")
