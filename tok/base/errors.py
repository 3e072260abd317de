"""The one exception and the one warning that Tok raises."""

import errno
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class TokError(Exception):
    """Bad input. The message names the cause and the way out."""


class TokWarning(UserWarning):
    """The work went on, but the result has a flaw or a limit that its user should know."""


def excerpt(text: str, length: int = 60) -> str:
    """Quote a user's text for a message."""
    return repr(text) if len(text) <= length else f"{text[:length]!r}…"


def listed(names: Iterable[object], most: int = 20) -> str:
    shown = [str(name) for name in names]
    return ", ".join(shown[:most]) + (f" and {len(shown) - most} more" if len(shown) > most else "")


def utf8(text: str, what: str = "The text") -> bytes:
    try:
        return text.encode()
    except UnicodeEncodeError as error:
        raise TokError(f"{what} is not valid Unicode: character {error.start} is a lone surrogate.") from None


@contextmanager
def explain_os_errors() -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        where = f" ({error.filename})" if error.filename else ""
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise TokError(
                f"The disk is full{where}: {error.strerror}. Free some space or choose another folder, "
                "then run this again. Earlier results are untouched."
            ) from error
        raise TokError(f"{error.strerror or error}{where}.") from error
