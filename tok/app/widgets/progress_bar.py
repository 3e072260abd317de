"""Shows the progress of work that a page waits for, such as the survey of a corpus."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from tok.base import progress


class _BarListener(progress.Listener):
    def __init__(self) -> None:
        self.placeholder = st.empty()
        self._thread = threading.get_ident()
        self._shown: tuple[str, int] | None = None

    def report(self, phase: str, done: float, total: float | None) -> None:
        if threading.get_ident() != self._thread:  # Only the page's own thread may draw.
            return
        percent = int(100 * done / total) if total else 0
        if (phase, percent) != self._shown:
            self._shown = phase, percent
            self.placeholder.progress(percent, f"{phase}… {percent}%")


@contextmanager
def progress_bar(label: str) -> Iterator[None]:
    """Show a spinner, and a bar while the block reports progress. A cache's own spinner would cover the bar."""
    bar = _BarListener()
    try:
        with st.spinner(label), progress.listening(bar):
            yield
    finally:
        bar.placeholder.empty()
