"""Passes a job's progress, notes and warnings to the listener that its caller set. Each thread's job has its own."""

import inspect
import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar

from tok.base.errors import TokWarning
from tok.base.messages import Wording


class Listener:
    """The default listener, for Python programs, which ignores everything but warnings."""

    def report(self, phase: str, done: float, total: float | None) -> None:
        pass

    def note(self, message: str) -> None:
        pass

    def warn(self, message: str) -> None:
        warnings.warn(Wording(message).in_python_words, TokWarning, stacklevel=_depth_of_caller())

    def result(self, value: object) -> None:
        """Receive the result that a command is about to print as JSON."""


def _depth_of_caller() -> int:
    """Count the frames up to the user's own code, so that a warning points at their line."""
    frame, depth = inspect.currentframe(), 0
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] in ("tok", "contextlib"):
        frame, depth = frame.f_back, depth + 1
    return depth


_DEFAULT = Listener()
_listener = ContextVar("listener", default=_DEFAULT)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    earlier = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(earlier)


def has_listener() -> bool:
    return _listener.get() is not _DEFAULT


class _TrialListener(Listener):
    def __init__(self, name: str, outer: Listener) -> None:
        self._name = name
        self._outer = outer

    def report(self, phase: str, done: float, total: float | None) -> None:
        self._outer.report(f"{self._name}: {phase}", done, total)

    def warn(self, message: str) -> None:
        pass


def trial(name: str) -> AbstractContextManager[None]:
    """Pass on only the progress of one of several attempts, under its name. The caller reports any warnings itself."""
    return listening(_TrialListener(name, _listener.get()))


def report(phase: str, done: float = 0, total: float | None = None) -> None:
    _listener.get().report(phase, done, total)


def note(message: str) -> None:
    _listener.get().note(Wording(message))


def result(value: object) -> None:
    _listener.get().result(value)


def warn(*messages: str) -> None:
    for message in messages:
        _listener.get().warn(Wording(message))
