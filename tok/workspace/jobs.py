"""Long jobs: requests that a detached supervisor runs as `tok` commands, with their state on disk.

The supervisor holds a file lock for as long as it lives, so a job that says "running" with its lock free has died.
"""

import os
import shlex
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, TypeVar

from tok.base import files
from tok.base.errors import TokError, explain_os_errors
from tok.base.messages import Wording, quoted, with_messages
from tok.base.paths import data_root, home
from tok.base.redaction import Json, redacted, without_secret
from tok.requests.by_verb import REQUESTS
from tok.requests.request import Request
from tok.requests.training import ExtendRequest, PruneRequest
from tok.workspace import old_jobs, refs
from tok.workspace.progress_file import Progress

State = Literal["starting", "running", "done", "failed", "cancelled", "interrupted", "damaged"]
SomeRequest = TypeVar("SomeRequest", bound=Request)

DELETED = "This job has been deleted"
_START_SECONDS = 30


@dataclass
class Context:
    """What the app needs to show a job, and cannot read from its requests."""

    corpus: str | None = None  # a reference to the saved corpus, of which a request has only the sources and options
    second_corpus: str | None = None  # the same for the corpus that an extended or pruned tokenizer is also measured on
    page: str | None = None
    view: dict[str, list[str]] | None = None  # the page's form as it was submitted
    is_first_training: bool = False  # it was started by the button that Explore shows to a new user
    files_stamp: str | None = None  # changes when the shards that were inspected do
    needs_references: bool = False  # it comes from format version 1, and still holds plain names


@dataclass
class Job:
    id: str
    kind: str  # which page shows it
    title: str
    requests: list[Request] = field(compare=False)  # one for each step, with references in place of names
    context: Context
    created: float
    state: State = "starting"
    step: int = 0
    ended: float | None = None
    error: str | None = None
    version: int = 3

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
        return self.step + 1 if self.state == "done" else self.step

    def request(self, kind: type[SomeRequest]) -> SomeRequest:
        """Return its first request of this type."""
        return next(request for request in self.requests if isinstance(request, kind))

    def step_of(self, kind: type[Request]) -> int:
        return self.requests.index(self.request(kind))

    @property
    def corpus(self) -> str:
        """The reference to its corpus. A job that reads none has an empty one."""
        return self.context.corpus or ""

    @property
    def base_tokenizer(self) -> str | None:
        """The tokenizer that it extends or prunes, if it does."""
        adapting = (each for each in self.requests if isinstance(each, ExtendRequest | PruneRequest))
        return next((str(request.tokenizer) for request in adapting), None)

    @property
    def new_tokenizer(self) -> str:
        """The reference to the tokenizer that its first step saves. It is empty if that step saves none."""
        return (self.requests[0].saved_as or "") if self.requests else ""

    @property
    def made(self) -> str | None:
        """Its new tokenizer, once that has been saved."""
        return self.new_tokenizer if self.finished_steps and self.new_tokenizer else None

    @property
    def references(self) -> list[str]:
        """The references to all that it uses or makes."""
        names = [self.context.corpus or "", self.context.second_corpus or ""]
        for request in self.requests:
            names += [name for _, name in request.names()]
        return list(dict.fromkeys(filter(refs.is_reference, names)))

    @property
    def label(self) -> str:
        """Its title, with the names that things have today."""
        title = self.title
        for ref in sorted(self.references, key=len, reverse=True):
            title = title.replace(ref, refs.label(ref))
        return title

    @property
    def shown(self) -> str:
        """Its commands as a user would type them, one per line."""
        return "\n".join(map(shown_command, self.requests))

    def without_secrets(self, value: Json) -> Json:
        """Take the secrets out of the job's URLs, which a traceback or an earlier release's record may quote whole."""
        return redacted(value, (word for request in self.requests for word in request.command()))

    def keep_promise(self, promise: str) -> None:
        """Replace the promise of a new tokenizer by a reference to the tokenizer, which now exists."""
        made = refs.pin("tokenizers", refs.first_name(promise))
        self.requests = [each.renamed(lambda _, name: made if name == promise else name) for each in self.requests]
        self.title = self.title.replace(promise, made)

    def path(self, what: str, step: int) -> Path:
        return self.folder / f"{what}-{step}.json"

    def progress(self, step: int | None = None) -> Progress:
        path = self.path("progress", self.step if step is None else step)
        try:
            return files.read_record(Progress, path)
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
        """Return the JSON that a step printed, by default the last."""
        step %= len(self.requests)
        path = self.path("result", step)
        content = self.without_secrets(files.parse_json(path.read_bytes(), path))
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
        requests = [{"verb": request.verb, "values": request.stored()} for request in self.requests]
        content = files.storable({**vars(self), "requests": requests})
        files.write_file(self.folder / "job.json", files.to_json(content), private=True)  # a URL may hold a password

    def lock(self) -> Any:
        from filelock import FileLock

        return FileLock(self.folder / "lock")

    def delete(self) -> None:
        if self.is_active:
            raise TokError("The job is still running. Cancel it first.")
        files.remove(self.folder)


def resolved(request: SomeRequest) -> SomeRequest:
    """Return the request with the names and paths that its references stand for today."""

    def today(keyword: str, name: str) -> str:
        is_option = keyword in request.declared()  # as a name, a saved corpus brings its reading options along
        return refs.last_name(name) if is_option else refs.argument(name)

    return request.renamed(today)


def command(request: Request) -> list[str]:
    """Spell a request as the words after `tok`, with today's names and paths."""
    return resolved(request).command()


def shown_command(request: Request) -> str:
    """Spell a request as a line for a shell, without the secrets of its URLs."""
    return shlex.join(["tok", *map(without_secret, command(request))])


def new(kind: str, title: str, requests: list[Request], context: Context | None = None) -> Job:
    return Job(f"{time.time_ns():x}", kind, title, requests, context or Context(), time.time())


@explain_os_errors()
def run(job: Job) -> Job:
    """Start a new job, or resume one that did not finish at the step where it stopped."""
    job.state = "starting"
    job.created = time.time()
    job.ended = job.error = None
    files.remove(job.folder / "cancel")
    files.remove(job.path("progress", job.step))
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


@explain_os_errors()
def stored(job_id: str) -> Job:
    """Read a job of any format version as it is on disk, or raise an error if it is damaged."""
    path = _job_file(job_id)
    content = files.restored(files.parse_json(path.read_bytes(), path))
    files.check_version(content, Job.version, path)
    try:
        if content["version"] < Job.version:
            content = old_jobs.as_version_3(content)
        requests = [REQUESTS[each["verb"]].restore(each["values"]) for each in content["requests"]]
    except (TokError, KeyError, TypeError, ValueError, AttributeError) as error:
        raise TokError(f"{path} is damaged: its requests cannot be read ({quoted(error)}).") from None
    job = files.to_record(Job, {**content, "requests": []}, path)
    job.requests = requests
    job.error = job.without_secrets(job.error)
    return job


def get(job_id: str) -> Job | None:
    """Return the job in its true state, or None if there is no such job. The id may come from a page's address."""
    is_valid_id = job_id.isalnum() and len(job_id) < 40
    if not (is_valid_id and _job_file(job_id).exists()):
        return None
    try:
        job = stored(job_id)
    except TokError as error:
        return _damaged(job_id, error)
    has_supervisor = job.state == "running" or (job.state == "starting" and job.seconds > _START_SECONDS)
    return _marked_if_dead(job) if has_supervisor else job


def every() -> Iterator[Job]:
    """Yield every job, the newest first."""
    for path in sorted((home() / "jobs").glob("*/job.json"), reverse=True):
        if job := get(path.parent.name):
            yield job


def newest(kind: str) -> Job | None:
    return next((job for job in every() if job.kind == kind), None)


def _job_file(job_id: str) -> Path:
    return home() / "jobs" / job_id / "job.json"


def _damaged(job_id: str, error: TokError) -> Job:
    """Stand in for a job that cannot be read, which must still be listed so that it can be deleted."""
    modified = _job_file(job_id).stat().st_mtime
    title = "A job that cannot be read"
    return Job(job_id, "damaged", title, [], Context(), modified, "damaged", ended=modified, error=error.message)


def _marked_if_dead(job: Job) -> Job:
    """Mark an active job as interrupted if no supervisor holds its lock."""
    try:
        with job.lock().acquire(blocking=False):
            job = stored(job.id)  # read again, since it may have just finished
            if job.is_active:
                job.state, job.ended = "interrupted", time.time()
                job.save()
    except TimeoutError:
        pass
    return job
