"""A job's progress in a notebook: one line that is updated in place, and is gone when the job ends."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from html import escape
from typing import Any

from tok.base import progress
from tok.display.notebook import framed
from tok.display.text import safe

_UPDATE_SECONDS = 0.2


class _Bar(progress.Listener):
    def __init__(self) -> None:
        self._output: Any = None
        self._phase = ""
        self._shown_at = 0.0

    def report(self, phase: str, done: float, total: float | None) -> None:
        if phase == self._phase and time.monotonic() < self._shown_at + _UPDATE_SECONDS:
            return
        self._phase, self._shown_at = phase, time.monotonic()
        value = f' value="{done / total:.3f}"' if total else ""  # With no value, the bar sways.
        label = safe(f"{phase}… {done / total:.0%}" if total else f"{phase}…")
        self._show({"text/plain": label, "text/html": framed([f"<progress{value}></progress> {escape(label)}"])})

    def close(self) -> None:
        if self._output:
            self._show({"text/plain": "", "text/html": ""})

    def _show(self, bundle: dict[str, str]) -> None:
        if self._output:
            self._output.update(bundle, raw=True)
        else:
            self._output = sys.modules["IPython.display"].display(bundle, raw=True, display_id=True)


@contextmanager
def progress_in_notebook() -> Iterator[None]:
    """Show the block's progress if this is a notebook, unless a command or an outer verb is listening already."""
    shell = sys.modules["IPython"].get_ipython() if "IPython.display" in sys.modules else None
    if not hasattr(shell, "kernel") or progress.has_listener():
        yield
        return
    bar = _Bar()
    try:
        with progress.listening(bar):
            yield
    finally:
        bar.close()
