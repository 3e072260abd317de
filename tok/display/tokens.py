"""Shows the `Tokens` of a text: in a notebook as coloured pieces, and otherwise as a table."""

from html import escape
from itertools import cycle

from tok.analysis.token_spelling import shown
from tok.base.units import counted
from tok.display import notebook
from tok.display.blocks import Blocks, Table
from tok.tokenizer.offsets.spans import Tokens

_BACKGROUNDS = ("#afd7ff", "#ffd7af", "#afffaf", "#ffafd7", "#d7d7ff")
_CHIP = "color:#14171f;display:inline-block;border-radius:3px;margin:1px;padding:0 2px;font-family:monospace"
_MOST_TOKENS = 400
_MOST_LINES = 16


def describe(tokens: Tokens) -> Blocks:
    rows = [
        (str(token.id), shown(tokens.backend, token.id), _span(token.chars), _span(token.bytes)) for token in tokens
    ]
    yield Table(("id", "token", "chars", "bytes"), rows, text_columns=2)


def bundle(tokens: Tokens) -> dict[str, str]:
    chips, lines = [], 0
    for token, background in zip(tokens[:_MOST_TOKENS], cycle(_BACKGROUNDS)):
        text = shown(tokens.backend, token.id)
        tip = f"id {token.id}, characters {_span(token.chars)}"
        chip = f'<bdi title="{tip}" style="{_CHIP};background:{background}">{escape(text)}</bdi>'
        ends_line = text.endswith("↵")
        chips.append(f"{chip}<br>" if ends_line else chip)
        lines += ends_line
        if lines == _MOST_LINES:
            break
    caption = counted(len(tokens), "token")
    if len(chips) < len(tokens):
        caption += f", of which these are the first {len(chips)}"
    plain = " ".join(shown(tokens.backend, token.id) for token in tokens[: len(chips)])
    return {"text/plain": f"{plain}\n{caption}", "text/html": notebook.framed([*chips, notebook.small_print(caption)])}


def _span(span: tuple[int, int]) -> str:
    return f"{span[0]}:{span[1]}"
