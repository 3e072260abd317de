"""Commands between one text and its ids."""

import os
import sys
from itertools import cycle
from typing import Annotated

from typer import Argument, Option, style

import tok
from tok.base.errors import TokError
from tok.base.messages import opt
from tok.cli.flags import Json, TokenizerOption, only
from tok.cli.output import as_json

_BACKGROUNDS = (153, 223, 157, 218, 189)  # pale ones of a terminal's 256, under black


def encode(
    tokenizer: TokenizerOption,
    file: Annotated[str | None, Argument(help="A UTF-8 file, read exactly. [default: standard input]")] = None,
    text: Annotated[str | None, Option(help="Encode this string.")] = None,
    bos: Annotated[bool, Option("--bos", help="Put the BOS token before the text.")] = False,
    eos: Annotated[bool, Option("--eos", help="Put the EOS token after the text.")] = False,
    allow_special: Annotated[
        bool, Option("--allow-special", help="Give special tokens in the text their ids.")
    ] = False,
    tokens: Annotated[bool, Option("--tokens", help="Show each token's text beside its id.")] = False,
    json: Annotated[bool, Option("--json", help="Print each token with its byte and character spans.")] = False,
) -> str | bytes:
    """Print the ids of a file, a string or standard input.

    \b
      tok encode -t gpt2 --text "Hello, world" --tokens
      tok encode -t mine story.txt | tok decode -t mine
    """
    from tok.api.texts import read_exactly

    if text is not None and file is not None:
        raise TokError(f"Give either a FILE or {opt('text')}, not both.")
    loaded = tok.load(only(tokenizer))
    text = read_exactly(file) if text is None else text
    if json:
        return as_json({"tokens": loaded.offsets(text, bos=bos, eos=eos, allow_special=allow_special)})
    ids = loaded.encode(text, bos=bos, eos=eos, allow_special=allow_special)
    return _beside_their_texts(loaded, ids) if tokens else " ".join(map(str, ids))


def _beside_their_texts(tokenizer: "tok.Tokenizer", ids: list[int]) -> str:
    """A line a token for a pipe. A terminal gets them in colours, running on as the text does."""
    from tok.analysis.token_spelling import shown

    texts = {token_id: shown(tokenizer.backend, token_id) for token_id in set(ids)}
    if not sys.stdout.isatty() or os.environ.get("NO_COLOR"):
        return "\n".join(f"{token_id}\t{texts[token_id]}" for token_id in ids)
    return "".join(
        style(texts[i], fg=16, bg=colour) + style(str(i), dim=True) + ("\n" if texts[i].endswith("↵") else " ")
        for i, colour in zip(ids, cycle(_BACKGROUNDS))
    )


def decode(
    tokenizer: TokenizerOption,
    ids: Annotated[list[str] | None, Argument(metavar="[ID]...", help="[default: standard input]")] = None,
    skip_special: Annotated[bool, Option("--skip-special", help="Leave special tokens out.")] = False,
    json: Json = False,
) -> str | bytes:
    """Print the bytes that ids stand for, exactly.

    \b
      tok decode -t gpt2 15496 11 995
    """
    from tok.base.pasted_ids import parse_ids

    typed = " ".join(ids) if ids else sys.stdin.buffer.read().decode(errors="replace")
    data = tok.load(only(tokenizer)).decode_bytes(parse_ids(typed), skip_special=skip_special)
    return as_json({"text": data.decode(errors="replace"), "hex": data.hex()}) if json else data
