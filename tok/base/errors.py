"""Defines the exceptions and the warning that Tok raises, and helpers for writing their messages."""

import errno
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from tok.base.messages import Wording, opt, quoted


class TokError(Exception):
    """An error that is caused by bad input. Its message names the cause and how to fix it."""

    option: str | None = None  # This names the option at fault, so that a form can show the error at its field.

    def __init__(self, message: str) -> None:
        self.message = Wording(message)
        super().__init__(self.message)

    def __str__(self) -> str:
        return self.message.in_python_words


class OptionError(TokError):
    """An error in the value of one option. Its message begins with that option's name."""

    def __init__(self, option: str, problem: str) -> None:
        super().__init__(f"{opt(option)} {quoted(problem)}")
        self.option = option
        self.args = option, Wording(problem)  # Pickle rebuilds the error from these.


class UnencodableText(TokError):
    """A tokenizer's library refuses a text, as it does if some of it has no token and there is no unknown token."""


class TokWarning(UserWarning):
    """The work went on, but the result has a flaw or a limit that its user should know."""


@contextmanager
def blamed_on(option: str) -> Iterator[None]:
    """Attribute any TokError in the block to this option, unless it names one already."""
    try:
        yield
    except TokError as error:
        error.option = error.option or option
        raise


def excerpt(text: str, length: int = 60) -> str:
    """Quote a user's text for a message."""
    return repr(text) if len(text) <= length else f"{text[:length]!r}…"


def listed(names: Iterable[object], most: int = 20) -> str:
    """Join the first `most` names with commas, and say how many more there are."""
    texts = [str(name) for name in names]
    joined = ", ".join(texts[:most])
    if len(texts) > most:
        return f"{joined} and {len(texts) - most:,} more"
    return joined


def utf8(text: str, what: str = "The text") -> bytes:
    """Encode the text as UTF-8, or raise a TokError that calls it `what`."""
    try:
        return text.encode()
    except UnicodeEncodeError as error:
        raise TokError(f"{what} is not valid Unicode: character {error.start} is a lone surrogate.") from None


@contextmanager
def explain_library_errors(what: str, kind: type[TokError] = TokError) -> Iterator[None]:
    """Turn whatever a tokenizer's library raises into a TokError whose message begins with `what`."""
    try:
        yield
    except (KeyboardInterrupt, SystemExit, MemoryError, GeneratorExit):
        raise
    except BaseException as error:  # A Rust panic does not derive from Exception.
        raise kind(f"{what}: {quoted(error)}") from None


@contextmanager
def explain_os_errors() -> Iterator[None]:
    """Turn an OSError into a TokError that names the file."""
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
