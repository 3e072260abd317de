"""Long jobs: `tok` commands run by a detached supervisor, with their state on disk.

The supervisor holds a file lock for as long as it lives, so a job that says "running" with its lock free has died.
"""

import os
import shlex
import subprocess
import sys
import time
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from itertools import chain, pairwise
from pathlib import Path
from typing import Any, Literal

from tok.base.errors import TokError, explain_os_errors
from tok.base.files import parse_json, read_record, remove, storable, to_json, write_file
from tok.base.messages import Wording, with_messages
from tok.base.paths import data_root, home
from tok.base.redaction import Json, redacted, without_secret
from tok.workspace import refs

State = Literal["starting", "running", "done", "failed", "cancelled", "interrupted", "damaged"]

PROGRESS_VARIABLE = "TOK_PROGRESS_FILE"
DELETED = "This job has been deleted"
_START_SECONDS = 30


@dataclass
class Progress:
    """Written by the running command."""

    phase: str = "Starting"
    done: float = 0
    total: float | None = None
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    error: str | None = None
    in_result: list[str] = field(default_factory=list)  # its messages that name options, which the JSON only spells
    version: int = 1


@dataclass
class Job:
    id: str
    kind: str  # which page shows it
    title: str
    commands: list[list[str]]  # arguments after `tok`, with references in place of names
    context: dict[str, Any]  # whatever that page needs to show the result
    created: float
    state: State = "starting"
    step: int = 0
    ended: float | None = None
    error: str | None = None
    version: int = 2

    @property
    def folder(self) -> Path:
        return home() / "jobs" / self.id

    @property
    def is_active(self) -> bool:
        return self.state in ("starting", "running")

    @property
    def seconds(self) -> float:
        return (self.ended or time.time()) - self.created

    @property
    def age(self) -> float:
        return time.time() - self.created

    @property
    def finished_steps(self) -> int:
        return self.step + (self.state == "done")

    @property
    def references(self) -> list[str]:
        """To all that it uses or makes."""
        values = (each for value in self.context.values() for each in (value if isinstance(value, list) else [value]))
        return list(dict.fromkeys(filter(refs.is_reference, values)))

    @property
    def made(self) -> str | None:
        """Its new tokenizer, once there is one."""
        return self.context["name"] if self.finished_steps and "--name" in self.commands[0] else None

    @property
    def label(self) -> str:
        title = self.title
        for ref in sorted(self.references, key=len, reverse=True):
            title = title.replace(ref, refs.label(ref))
        return title

    @property
    def shown(self) -> str:
        return "\n".join(as_typed(spelled(command, self.references)) for command in self.commands)

    def without_secrets(self, value: Json) -> Json:
        """A traceback, or what an earlier release wrote, may quote one of the job's URLs whole."""
        return redacted(value, chain.from_iterable(self.commands))

    def keep_promise(self, name: str) -> None:
        """From now on, it refers to the tokenizer that it has made."""
        old, new = refs.promise(name), refs.pin("tokenizers", name)

        def kept(value: Any) -> Any:
            return list(map(kept, value)) if isinstance(value, list) else new if value == old else value

        self.commands, self.title = kept(self.commands), self.title.replace(old, new)
        self.context = {key: kept(value) for key, value in self.context.items()}

    def path(self, what: str, step: int) -> Path:
        return self.folder / f"{what}-{step}.json"

    def progress(self, step: int | None = None) -> Progress:
        path = self.path("progress", self.step if step is None else step)
        try:
            return read_record(Progress, path)
        except TokError:  # not yet written, or lost in a power cut
            return Progress()

    def warnings(self) -> list[str]:
        warnings = (warning for step in range(self.step + 1) for warning in self.progress(step).warnings)
        return self.without_secrets(list(dict.fromkeys(warnings)))

    def notes(self) -> list[str]:
        notes = (note for step in range(self.step + 1) for note in self.progress(step).notes)
        return self.without_secrets(list(dict.fromkeys(notes)))

    @explain_os_errors()
    def result(self, step: int = -1) -> Any:
        step %= len(self.commands)
        path = self.path("result", step)
        content = self.without_secrets(parse_json(path.read_bytes(), path))
        return with_messages(content, map(Wording, self.progress(step).in_result))

    def log(self) -> str:
        path = self.folder / "log.txt"
        return self.without_secrets(path.read_text(encoding="utf-8", errors="replace")) if path.exists() else ""

    def cancel(self) -> None:
        try:
            (self.folder / "cancel").touch()
        except FileNotFoundError:
            raise TokError(f"{DELETED}.") from None

    def save(self) -> None:
        write_file(self.folder / "job.json", to_json(storable(self)), private=True)  # a URL may hold a password

    def lock(self) -> Any:
        from filelock import FileLock

        return FileLock(self.folder / "lock")

    def delete(self) -> None:
        if self.is_active:
            raise TokError("The job is still running. Cancel it first.")
        remove(self.folder)


def as_typed(command: list[str]) -> str:
    return shlex.join(["tok", *map(without_secret, command)])


def spelled(command: list[str], references: Collection[str]) -> list[str]:
    """With these references as the names and paths that they stand for today."""
    by_name = ("--name", "--dev")  # a saved corpus's name brings its reading options along
    return [
        word if word not in references else refs.last_name(word) if before in by_name else refs.argument(word)
        for before, word in pairwise(["", *command])
    ]


def new(kind: str, title: str, commands: list[list[str]], context: dict[str, Any] | None = None) -> Job:
    return Job(f"{time.time_ns():x}", kind, title, commands, context or {}, time.time())


@explain_os_errors()
def run(job: Job) -> Job:
    """Start a new job, or take up one that did not finish at the command where it stopped."""
    job.state, job.created, job.ended, job.error = "starting", time.time(), None, None
    for leftover in (job.folder / "cancel", job.path("progress", job.step)):
        remove(leftover)
    job.save()
    with (job.folder / "log.txt").open("ab") as log:
        subprocess.Popen(
            [sys.executable, "-P", "-m", "tok.workspace.supervisor", job.id],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            cwd=data_root(),
            env={**os.environ, "TOK_HOME": str(home())},
            start_new_session=True,  # it outlives the app and its terminal
        )
    return job


def stored(job_id: str) -> Job:
    job = read_record(Job, home() / "jobs" / job_id / "job.json")
    job.error = job.without_secrets(job.error)
    return job


def get(job_id: str) -> Job | None:
    if not (job_id.isalnum() and len(job_id) < 40 and (path := home() / "jobs" / job_id / "job.json").exists()):
        return None
    try:
        job = stored(job_id)
    except TokError as error:  # it must still be listed, to be deleted
        changed = path.stat().st_mtime
        return Job(
            job_id, "damaged", "A job that cannot be read", [], {}, changed, "damaged", 0, changed, error.message
        )
    if job.state == "running" or (job.state == "starting" and job.seconds > _START_SECONDS):
        try:
            with job.lock().acquire(blocking=False):
                if (job := stored(job_id)).is_active:  # read again: it may have just finished
                    job.state, job.ended = "interrupted", time.time()
                    job.save()
        except TimeoutError:
            pass
    return job


def every() -> Iterator[Job]:
    """Newest first."""
    return filter(None, (get(path.parent.name) for path in sorted((home() / "jobs").glob("*/job.json"), reverse=True)))


def newest(kind: str) -> Job | None:
    return next((job for job in every() if job.kind == kind), None)
