"""One text, as a user hands it over."""

import sys

from tok.base import limits
from tok.base.errors import TokError
from tok.base.messages import opt
from tok.base.paths import exists, permitted
from tok.base.units import short


def read_exactly(file: str | None) -> str:
    """A file, or standard input, with its newlines and any byte-order mark."""
    name = "Standard input" if file in (None, "-") else file
    if file and file != "-" and not exists(file):
        raise TokError(f"There is no file {file!r}. To encode a string, put {opt('text')} before it.")
    with sys.stdin.buffer if file is None or file == "-" else permitted(file).open("rb") as stream:
        data = stream.read(limits.DOCUMENT_BYTES + 1)
    if len(data) > limits.DOCUMENT_BYTES:
        raise TokError(f"{name} is over {short(limits.DOCUMENT_BYTES, 'B')}, the limit for one text. Use `tok export`.")
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        raise TokError(f"{name} is not UTF-8 (byte {error.start}). Convert it first, for example with iconv.") from None
