"""Whether the files and tokenizers behind a stored result are still the ones that it is about."""

import shlex
from dataclasses import replace
from pathlib import Path
from typing import Any

from tok.analysis.compare.result import Comparison
from tok.api.verify import verify
from tok.app.logic import saved
from tok.base.errors import TokError, listed
from tok.base.files import digest, to_record
from tok.base.messages import opt
from tok.base.ownership import MANIFEST_FILE
from tok.base.paths import permitted
from tok.choosing.result import Choice
from tok.corpus.plan import Plan, make_plan
from tok.requests.request import Request
from tok.requests.shards import ExportRequest
from tok.requests.stored_commands import stored_values
from tok.requests.training import ChooseRequest, TrainRequest
from tok.shards.manifest import Manifest, read_manifest
from tok.shards.verification import stray_files
from tok.tokenizer.tokenizer import Tokenizer
from tok.workspace import jobs, refs
from tok.workspace.jobs import Job

_HASHED_AT_ONCE_BYTES = 200_000_000


def export_fault(folder: Path, made: Manifest, verified_at: float | None) -> str | None:
    """Say what has happened to an export's files, or return None if they are as they were made."""
    if not (folder / MANIFEST_FILE).exists():
        return f"{folder} has been deleted or moved."
    if read_manifest(folder) != made:
        return f"{folder} now holds a later export."
    stats = {file.path: path.stat() for file in made.every_file if (path := folder / file.path).is_file()}
    if missing := [file.path for file in made.every_file if file.path not in stats]:
        return f"{folder} has lost {listed(missing, 3)}."
    if changed := [file.path for file in made.every_file if stats[file.path].st_size != file.size]:
        return f"{listed(changed, 3)} in {folder} changed after the export."
    if strays := stray_files(folder, made):
        return f"{folder} has gained {listed(strays, 3)}, which a trainer might read."
    # A copy can keep an older file's time of modification, but not its time of change.
    changed_at = {name: max(stat.st_mtime, stat.st_ctime) for name, stat in stats.items()}
    if touched := [name for name, time in changed_at.items() if verified_at and time > verified_at]:
        if sum(stat.st_size for stat in stats.values()) > _HASHED_AT_ONCE_BYTES:
            return f"{listed(touched, 3)} in {folder} may have changed since it was verified."
        return " ".join(verify(folder).problems[:3]) or None
    return None


def is_work_of(job: Job) -> bool:
    """Whether the job's output folder holds the export that this job made."""
    made = to_record(Manifest, job.result(0), "The job's result") if job.finished_steps else None
    return made == read_manifest(job.request(ExportRequest).folder)


def stamp(path: str) -> str:
    """Return a digest that changes whenever a file at or below the path does."""
    top = permitted(path)
    files = (file for file in sorted([top, *top.rglob("*")]) if file.is_file() and not file.name.startswith("."))
    return digest([(str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in files])


def unchanged(ref: str, sha256: str) -> Tokenizer:
    """Open a tokenizer, unless its content has changed. One that was given by its path has no other identity."""
    tokenizer = saved.opened(ref)
    if tokenizer.sha256 != sha256:
        raise refs.Gone(f"The tokenizer {tokenizer.name} has changed since it was measured. Measure it again.")
    return tokenizer


def with_current_names(choice: Choice, job: Job) -> Choice:
    """Return a choice whose commands work today. Saved things and uploaded files move when they are renamed."""
    today = jobs.resolved(job.request(ChooseRequest))
    corpus, sources = job.corpus, choice.corpus["sources"]
    moved: dict[str, Any] = {}
    if refs.is_reference(corpus) and not refs.is_gone(corpus) and saved.is_uploaded(corpus):
        sources = moved["corpus"] = [refs.argument(corpus)]

    def training(line: str) -> str:
        return _line(TrainRequest, _values(TrainRequest, line) | moved)

    candidates = [replace(each, command=each.command and training(each.command)) for each in choice.candidates]
    values = _values(ChooseRequest, choice.command) | moved
    well_known = values.get("tokenizers", [])[len(today.tokenizers) :]  # they follow the user's own
    values |= {"tokenizers": [*today.tokenizers, *well_known], "eval": today.options.eval}
    record = choice.corpus | {"sources": sources}
    return replace(choice, candidates=candidates, command=_line(ChooseRequest, values), corpus=record)


def _values(kind: type[Request], line: str) -> dict[str, Any]:
    _tok, _verb, *words = shlex.split(line)
    return stored_values(kind, words)


def _line(kind: type[Request], values: dict[str, Any]) -> str:
    return jobs.shown_command(kind.restore(values))


def measured_plan(result: Comparison, corpus: str) -> Plan:
    """Plan to read the text that a comparison measured, or raise an error if that text has changed."""
    as_read = saved.corpus_as_read(corpus, result.corpus)
    chat = result.settings.get("chat", False)
    plan = make_plan(as_read, seed=result.seed, parallel=result.parallel, chat=chat)
    # Uploads never change, though their paths, and so their fingerprint, do with the name.
    if not saved.is_uploaded(corpus) and (not plan.fingerprint or plan.fingerprint != result.corpus["fingerprint"]):
        raise TokError("The corpus has changed since it was measured. Compare again.")
    if plan.sample and "sample" not in result.corpus:
        raise TokError(f"This was measured on another sample than {opt('max_bytes')} draws. Compare again.")
    return plan


def measured_text(result: Comparison, corpus: str, part: int, position: int) -> str:
    """Return the measured text of one of a comparison's `differing` documents."""
    document = measured_plan(result, corpus).document(part, position)
    cut = result.split.held_out_from(document) if result.split else len(document.data)
    return (document.data[cut:] if result.on == "val" else document.data[:cut]).decode()
