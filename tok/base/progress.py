"""Long jobs say what they are doing here; the command line and the job runner listen."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from tok.base.errors import TokWarning


class Listener:
    """The default, for Python programs: silent but for warnings."""

    def report(self, phase: str, done: float, total: float | None) -> None:
        pass

    def note(self, message: str) -> None:
        pass

    def warn(self, message: str) -> None:
        warnings.warn(message, TokWarning, stacklevel=3)


_listeners = [Listener()]


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    _listeners.append(listener)
    try:
        yield
    finally:
        _listeners.remove(listener)


def report(phase: str, done: float = 0, total: float | None = None) -> None:
    _listeners[-1].report(phase, done, total)


def note(message: str) -> None:
    _listeners[-1].note(message)


def warn(message: str) -> None:
    _listeners[-1].warn(message)
