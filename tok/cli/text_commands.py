"""Commands between one text and its ids."""

import sys
from typing import Annotated

from typer import Argument, Option

import tok
from tok.base.errors import TokError
from tok.cli.flags import Json, TokenizerOption, only
from tok.cli.output import as_json


def encode(
    tokenizer: TokenizerOption,
    file: Annotated[str | None, Argument(help="A UTF-8 file, read exactly. [default: standard input]")] = None,
    text: Annotated[str | None, Option(help="Encode this string.")] = None,
    bos: Annotated[bool, Option("--bos", help="Put the BOS token before the text.")] = False,
    eos: Annotated[bool, Option("--eos", help="Put the EOS token after the text.")] = False,
    allow_special: Annotated[bool, Option("--allow-special", help="Read specials in the text as special.")] = False,
    json: Annotated[bool, Option("--json", help="Print each token with its byte and character spans.")] = False,
) -> str | bytes:
    """Print the ids of a file, a string or standard input.

    \b
      tok encode -t gpt2 --text "Hello, world"
      tok encode -t mine story.txt | tok decode -t mine
    """
    from tok.api.texts import read_exactly

    if text is not None and file is not None:
        raise TokError("Give either a FILE or --text, not both.")
    loaded = tok.load(only(tokenizer))
    text = read_exactly(file) if text is None else text
    if json:
        return as_json({"tokens": loaded.offsets(text, bos=bos, eos=eos, allow_special=allow_special)})
    return " ".join(map(str, loaded.encode(text, bos=bos, eos=eos, allow_special=allow_special)))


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
    from tok.api.texts import parse_ids

    typed = " ".join(ids) if ids else sys.stdin.buffer.read().decode(errors="replace")
    data = tok.load(only(tokenizer)).decode_bytes(parse_ids(typed), skip_special=skip_special)
    return as_json({"text": data.decode(errors="replace"), "hex": data.hex()}) if json else data
