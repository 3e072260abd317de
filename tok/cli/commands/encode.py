"""`tok encode` and `tok decode`."""

import os
import sys
from itertools import cycle

import click

import tok
from tok.base.pasted_ids import parse_ids
from tok.cli.command import Output, command
from tok.cli.help import Flag
from tok.cli.output import as_json
from tok.requests.text import DecodeRequest, EncodeRequest

_BACKGROUNDS = (153, 223, 157, 218, 189)  # pale ones among a terminal's 256 colours
_BLACK = 16


@command(EncodeRequest, Flag("--json", is_flag=True, help="Print each token with its byte and character spans."))
def encode(request: EncodeRequest, json: bool) -> Output:
    """Print the ids of a file, a string or standard input.

    \b
      tok encode -t gpt2 --text "Hello, world" --tokens
      tok encode -t mine story.txt | tok decode -t mine
    """
    from tok.cli.text_input import read_exactly

    options = request.options
    tokenizer = tok.load(request.tokenizer)
    text = read_exactly(request.file) if options.text is None else options.text
    if json:
        tokens = tokenizer.offsets(text, bos=options.bos, eos=options.eos, allow_special=options.allow_special)
        return as_json({"tokens": tokens})
    ids = tokenizer.encode(text, bos=options.bos, eos=options.eos, allow_special=options.allow_special)
    return _with_their_texts(tokenizer, ids) if options.tokens else " ".join(map(str, ids))


def _with_their_texts(tokenizer: "tok.Tokenizer", ids: list[int]) -> str:
    """Give a pipe one line per token. A terminal gets the tokens in colours, running on as the text does."""
    from tok.analysis.token_spelling import shown

    texts = {token_id: shown(tokenizer.backend, token_id) for token_id in set(ids)}
    if not sys.stdout.isatty() or os.environ.get("NO_COLOR"):
        return "\n".join(f"{token_id}\t{texts[token_id]}" for token_id in ids)
    parts = []
    for token_id, background in zip(ids, cycle(_BACKGROUNDS)):
        text = texts[token_id]
        parts.append(click.style(text, fg=_BLACK, bg=background))
        parts.append(click.style(str(token_id), dim=True))
        parts.append("\n" if text.endswith("↵") else " ")
    return "".join(parts)


@command(DecodeRequest)
def decode(request: DecodeRequest, json: bool) -> Output:
    """Print the bytes that ids stand for, exactly.

    \b
      tok decode -t gpt2 15496 11 995
    """
    typed = " ".join(request.ids) if request.ids else sys.stdin.buffer.read().decode(errors="replace")
    tokenizer = tok.load(request.tokenizer)
    data = tokenizer.decode_bytes(parse_ids(typed), skip_special=request.options.skip_special)
    return as_json({"text": data.decode(errors="replace"), "hex": data.hex()}) if json else data
