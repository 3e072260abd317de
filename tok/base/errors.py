"""The exceptions and the warning that Tok raises."""

import errno
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from tok.base.messages import Wording, opt, quoted


class TokError(Exception):
    """Bad input. The message names the cause and the way out."""

    option: str | None = None  # the one at fault, so that a form can say so at its field

    def __init__(self, message: str) -> None:
        self.message = Wording(message)
        super().__init__(self.message)

    def __str__(self) -> str:
        return self.message.in_python_words


class OptionError(TokError):
    """Its message begins with the option."""

    def __init__(self, option: str, problem: str) -> None:
        super().__init__(f"{opt(option)} {quoted(problem)}")
        self.option = option
        self.args = option, Wording(problem)  # pickle makes the error again from these


class TokWarning(UserWarning):
    """The work went on, but the result has a flaw or a limit that its user should know."""


@contextmanager
def blamed_on(option: str) -> Iterator[None]:
    try:
        yield
    except TokError as error:
        error.option = error.option or option
        raise


def excerpt(text: str, length: int = 60) -> str:
    """Quote a user's text for a message."""
    return repr(text) if len(text) <= length else f"{text[:length]!r}…"


def listed(names: Iterable[object], most: int = 20) -> str:
    shown = [str(name) for name in names]
    return ", ".join(shown[:most]) + (f" and {len(shown) - most:,} more" if len(shown) > most else "")


def utf8(text: str, what: str = "The text") -> bytes:
    try:
        return text.encode()
    except UnicodeEncodeError as error:
        raise TokError(f"{what} is not valid Unicode: character {error.start} is a lone surrogate.") from None


@contextmanager
def explain_library_errors(what: str) -> Iterator[None]:
    try:
        yield
    except (KeyboardInterrupt, SystemExit, MemoryError, GeneratorExit):
        raise
    except BaseException as error:  # a Rust panic is no Exception
        raise TokError(f"{what}: {quoted(error)}") from None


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
