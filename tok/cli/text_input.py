"""Reading the one text that `tok encode` is given."""

import sys

from tok.base import limits
from tok.base.errors import TokError
from tok.base.messages import opt
from tok.base.paths import exists, permitted
from tok.base.units import short


def read_exactly(file: str | None) -> str:
    """Read a file, or standard input, keeping its newlines and any byte-order mark."""
    if file is None or file == "-":
        name, stream = "Standard input", sys.stdin.buffer
    elif file and not exists(file):
        raise TokError(f"There is no file {file!r}. To encode a string, put {opt('text')} before it.")
    else:
        name, stream = file, permitted(file).open("rb")
    with stream:
        data = stream.read(limits.DOCUMENT_BYTES + 1)
    if len(data) > limits.DOCUMENT_BYTES:
        raise TokError(f"{name} is over {short(limits.DOCUMENT_BYTES, 'B')}, the limit for one text. Use `tok export`.")
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        raise TokError(f"{name} is not UTF-8 (byte {error.start}). Convert it first, for example with iconv.") from None
