"""Progress and warnings on standard error: bars on a terminal, lines elsewhere, and a file for the app's jobs."""

import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tok.base import progress
from tok.base.errors import TokError
from tok.base.files import storable, to_json, write_file
from tok.base.messages import messages_in
from tok.display.text import safe
from tok.workspace.progress_file import PROGRESS_VARIABLE, Progress

_SAVE_SECONDS = 0.2


class Lines(progress.Listener):
    """Prints a line for each phase, note, warning and error, and remembers them in `state`."""

    def __init__(self) -> None:
        self.state = Progress()

    def report(self, phase: str, done: float, total: float | None) -> None:
        if phase != self.state.phase:
            self._begin(phase)
        self.state.phase, self.state.done, self.state.total = phase, done, total

    def note(self, message: str) -> None:
        if message not in self.state.notes:
            self.state.notes.append(message)
            self._say(message)

    def warn(self, message: str) -> None:
        if message not in self.state.warnings:
            self.state.warnings.append(message)
            self._say(f"Warning: {message}")

    def fail(self, error: TokError) -> None:
        self.state.error = error.message
        self._say(f"Error: {error.message}")

    def close(self) -> None:
        pass

    def _begin(self, phase: str) -> None:
        self._say(f"{phase}…")

    def _say(self, line: str) -> None:
        print(safe(line), file=sys.stderr)


class _Bars(Lines):
    """Shows each phase as a progress bar, for a terminal."""

    def __init__(self) -> None:
        super().__init__()
        self._bars: Any = None

    def _begin(self, phase: str) -> None:
        from rich import progress as bars
        from rich.console import Console

        self.close()
        bar = bars.BarColumn(), bars.TaskProgressColumn(), bars.TimeElapsedColumn()
        columns = bars.SpinnerColumn(), "{task.description}", *bar
        self._bars = bars.Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
        self._task = self._bars.add_task(phase, total=None)
        self._bars.start()

    def report(self, phase: str, done: float, total: float | None) -> None:
        super().report(phase, done, total)
        self._bars.update(self._task, completed=done, total=total)

    def close(self) -> None:
        if self._bars:
            self._bars.stop()


class _JobFile(Lines):
    """Saves the state for the app. A timer does that, so a worker thread's note shows while the main thread waits."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self._path, self._closed = path, threading.Event()
        self._saver = threading.Thread(target=self._keep_saving, args=(os.getppid(),), daemon=True)
        self._saver.start()

    def result(self, value: object) -> None:
        self.state.in_result = list(messages_in(value))

    def _keep_saving(self, supervisor: int) -> None:
        while not self._closed.wait(_SAVE_SECONDS):
            if os.getppid() != supervisor:  # the job already reads as interrupted, and nobody could cancel it
                os._exit(1)
            write_file(self._path, to_json(storable(self.state)))

    def close(self) -> None:
        self._closed.set()
        self._saver.join()
        write_file(self._path, to_json(storable(self.state)))

    def _say(self, line: str) -> None:
        super()._say(f"{time.strftime('%H:%M:%S')} {line}")


@contextmanager
def listener() -> Iterator[Lines]:
    """Listen to progress in the way that suits where this command runs."""
    display: Lines
    if path := os.environ.pop(PROGRESS_VARIABLE, None):
        display = _JobFile(Path(path))
    elif sys.stderr.isatty():
        display = _Bars()
    else:
        display = Lines()
    try:
        with progress.listening(display):
            yield display
    finally:
        display.close()
