"""The checks of how a tokenizer splits numbers, whitespace and the end of a prompt."""

from collections.abc import Iterator

from tok.analysis.check.findings import Finding, unless_unencodable
from tok.analysis.token_spelling import shown
from tok.base.errors import listed
from tok.base.messages import Wording, opt
from tok.tokenizer import marks
from tok.tokenizer.tokenizer import Tokenizer

# These numbers have seven digits. Every group of three digits starts one of them, and ends one.
_NUMBERS = [f"{group:03}{group % 9 + 1}{group:03}" for group in range(1000)]
# The keys are the digits in each token of a number.
_EVEN_SPLITS = {
    (1,) * 7: "Every digit is a token, which suits arithmetic best, and takes the most tokens.",
    (1, 3, 3): "Digits go in threes from the right, so a token keeps its place value, which suits arithmetic.",
    (3, 3, 1): (
        "Digits go in threes from the left, which takes few tokens, but a token's place value depends on what follows."
    ),
}
# Each is a prompt and its completion, by what the prompt ends in.
_PROMPT_ENDINGS = {
    "a space": ("The answer is ", "yes"),
    "a line end": ("Answer:\n", "\nyes"),
    "an indent": ("if x:\n    ", "return x"),
    "a colon": ("See http:", "//example.org"),
    "a quote": ('{"name": "', '"}'),
    "a bracket": ("print(", "self)"),
    "a digit": ("It costs 1", "0 dollars"),
}
# Each word has a mark as its second character.
_WORDS_WITH_MARKS = {"Hindi": "हिन्दी", "Bengali": "বাংলা", "Thai": "ที่นี่"}


def findings(tokenizer: Tokenizer) -> Iterator[Finding]:
    yield from unless_unencodable("digits", _digits(tokenizer))
    yield from unless_unencodable("whitespace", _whitespace(tokenizer))
    yield from unless_unencodable("prompt-endings", _prompt_endings(tokenizer))
    yield from _marks(tokenizer)


def _describe_split(tokenizer: Tokenizer, text: str) -> str:
    tokens = [shown(tokenizer.backend, token_id) for token_id in tokenizer.encode(text)]
    return f"{text!r} splits as: {' | '.join(tokens)}"


def _digits_per_token(tokenizer: Tokenizer, ids: list[int]) -> tuple[int, ...]:
    """Return the number of digits in each token that has any."""
    token_bytes = tokenizer.backend.token_bytes
    counts = (sum(byte in b"0123456789" for byte in token_bytes[token_id]) for token_id in ids)
    return tuple(count for count in counts if count)


def number_splits(tokenizer: Tokenizer) -> set[tuple[int, ...]]:
    """Return the ways in which numbers of seven digits are split, each as the number of digits in every token."""
    return {_digits_per_token(tokenizer, ids) for ids in tokenizer.encode_batch(_NUMBERS)}


def _digits(tokenizer: Tokenizer) -> Iterator[Finding]:
    example = _describe_split(tokenizer, "1234567 2024")
    shapes = number_splits(tokenizer)
    shape = min(shapes)
    if len(shapes) > 1:
        verdict = f"Numbers split unevenly, which makes arithmetic harder. Seven digits split in {len(shapes)} ways."
    elif not shape:
        verdict = "It has no tokens for digits."
    else:
        verdict = _EVEN_SPLITS.get(shape, "Numbers of one length all split alike.")
    advice = ""
    if len(shapes) > 1 or shape == (3, 3, 1):
        advice = Wording(f"If arithmetic matters, train with {opt('digits', '1')} or {opt('digits', '3-right')}.")
    yield Finding("digits", "info", f"{verdict} {example}", advice=advice)


def _whitespace(tokenizer: Tokenizer) -> Iterator[Finding]:
    yield Finding("whitespace", "info", _describe_split(tokenizer, "a    b\n\n\tc"))


def _prompt_endings(tokenizer: Tokenizer) -> Iterator[Finding]:
    changed = {}
    for ending, (prompt, completion) in _PROMPT_ENDINGS.items():
        alone, joined = tokenizer.encode_batch([prompt, prompt + completion])
        if joined[: len(alone)] != alone:
            changed[f"{ending} ({prompt!r} + {completion!r})"] = alone[-1]
    if not changed:
        message = f"All {len(_PROMPT_ENDINGS)} test prompts keep their ids before a completion."
        yield Finding("prompt-endings", "info", message)
        return
    message = f"A prompt's last ids can change once a completion is joined, if it ends in {listed(changed)}."
    advice = "Do not end a prompt there: move a last space into the completion. For training, encode both as one text."
    yield Finding("prompt-endings", "info", message, sorted(set(changed.values())), advice)


def _marks(tokenizer: Tokenizer) -> Iterator[Finding]:
    backend = tokenizer.backend
    cut = {language: word for language, word in _WORDS_WITH_MARKS.items() if marks.cuts_at(backend, word[1])}
    if not cut:
        return
    language, word = next(iter(cut.items()))
    message = (
        f"Its split pattern cuts words at vowel signs and other combining marks: the {language} word {word} falls into "
        f"{len(backend.pretokens(word) or ())} pre-tokens. So such languages take many tokens, whatever is added."
    )
    advice = Wording(f"For them, train with {opt('pattern', 'o200k')}.")
    if marks.with_marks_as_letters(backend):
        advice = Wording(f"For them, train with {opt('pattern', 'o200k')}, or extend with {opt('keep_marks', True)}.")
    yield Finding("cuts-marks", "info", message, advice=advice)
