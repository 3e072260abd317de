"""How a tokenizer splits numbers, spaces and the end of a prompt."""

from collections.abc import Iterator

from tok.analysis.check.findings import Finding
from tok.analysis.token_spelling import shown
from tok.base.errors import listed
from tok.base.messages import Wording, opt
from tok.tokenizer.tokenizer import Tokenizer

# Of seven digits, with every group of three at the start, and at the end.
_NUMBERS = [f"{group:03}{group % 9 + 1}{group:03}" for group in range(1000)]
_EVEN_SPLITS = {
    (1,) * 7: "Every digit is a token, which suits arithmetic best, and takes the most tokens.",
    (1, 3, 3): "Digits go in threes from the right, so a token keeps its place value, which suits arithmetic.",
    (
        3,
        3,
        1,
    ): "Digits go in threes from the left, which takes few tokens, but a token's place value depends on what follows.",
}
_JOINS = {
    "a space": ("The answer is ", "yes"),
    "a line end": ("Answer:\n", "\nyes"),
    "an indent": ("if x:\n    ", "return x"),
    "a colon": ("See http:", "//example.org"),
    "a quote": ('{"name": "', '"}'),
    "a bracket": ("print(", "self)"),
    "a digit": ("It costs 1", "0 dollars"),
}


def findings(tokenizer: Tokenizer) -> Iterator[Finding]:
    yield _digits(tokenizer)
    yield Finding("whitespace", "info", _split(tokenizer, "a    b\n\n\tc"))
    yield _prompt_endings(tokenizer)


def _split(tokenizer: Tokenizer, text: str) -> str:
    return f"{text!r} splits as: {' | '.join(shown(tokenizer.backend, each) for each in tokenizer.encode(text))}"


def _digits(tokenizer: Tokenizer) -> Finding:
    surfaces, example = tokenizer.backend.token_bytes, _split(tokenizer, "1234567 2024")
    shapes = {
        tuple(filter(None, (sum(map(b"0123456789".__contains__, surfaces[token_id])) for token_id in ids)))
        for ids in tokenizer.encode_batch(_NUMBERS)
    }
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
    return Finding("digits", "info", f"{verdict} {example}", advice=advice)


def _prompt_endings(tokenizer: Tokenizer) -> Finding:
    changed = {}
    for ending, (prompt, completion) in _JOINS.items():
        alone, joined = tokenizer.encode_batch([prompt, prompt + completion])
        if joined[: len(alone)] != alone:
            changed[f"{ending} ({prompt!r} + {completion!r})"] = alone[-1]
    if not changed:
        return Finding("prompt-endings", "info", f"All {len(_JOINS)} test prompts keep their ids before a completion.")
    message = f"A prompt's last ids can change once a completion is joined, if it ends in {listed(changed)}."
    advice = "Do not end a prompt there: move a last space into the completion. For training, encode both as one text."
    return Finding("prompt-endings", "info", message, sorted(set(changed.values())), advice)
