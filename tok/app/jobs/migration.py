"""Jobs of format version 1 hold names. Before any name can change, they are given references."""

from contextlib import suppress
from itertools import pairwise
from typing import Any

from tok.api import names
from tok.api.load import load
from tok.app import saved as library
from tok.app.addresses import View
from tok.base.errors import TokError
from tok.tokenizer.published import reserved
from tok.workspace import jobs, refs, store
from tok.workspace.jobs import Job

_CORPUS_KEYS, _TOKENIZER_KEYS = ("corpus", "second"), ("name", "source", "tokenizer")
_BEFORE_A_TOKENIZER = ("-t", "--baseline", "--name", "extend", "prune")


def upgrade_jobs() -> None:
    for job in jobs.every():
        if job.version == 1 and not job.is_active:
            _upgrade(job)
            with suppress(OSError):  # in a workspace that cannot be written, no name changes either
                job.save()


def _upgrade(job: Job) -> None:
    context, commands = job.context, job.commands
    named = [word for words in commands for before, word in pairwise(words) if before in _BEFORE_A_TOKENIZER]
    tokenizers = {name: _tokenizer(job, name) for name in dict.fromkeys(named)}
    corpora = {name: _corpus(job, name) for name in filter(None, map(context.get, _CORPUS_KEYS))}
    uploads = {str(store.folder("corpora", name) / store.UPLOADS): ref for name, ref in corpora.items()}
    job.commands = [
        [
            (tokenizers if before in _BEFORE_A_TOKENIZER else uploads).get(word, word)
            for before, word in pairwise(["", *words])
        ]
        for words in commands
    ]
    for keys, known in ((_CORPUS_KEYS, corpora), (_TOKENIZER_KEYS, tokenizers)):
        context |= {key: known.get(context[key], context[key]) for key in keys if context.get(key)}
    context["tokenizers"] = [tokenizers.get(name, name) for name in context.get("tokenizers", tokenizers)]
    context["view"] = _view(job)
    job.version = Job.version


def _view(job: Job) -> View:
    """What the form was about, which these jobs did not keep."""
    context, (verb, *words) = job.context, job.commands[0]
    given, used = dict(pairwise(words)), context["tokenizers"]
    view: dict[str, list[Any]] = {key: [context.get(key)] for key in (*_CORPUS_KEYS, "path")}
    if job.kind == "train":
        view |= {"mode": [verb != "train" and verb.title()], "t": [context.get("source")]}
    elif job.kind == "sizes":
        others = [ref for ref in used if ref != context["name"]]
        view |= {"start": [verb == "sweep" and "existing"], "t": [context["name"]], "points": others}
    else:
        view |= {"decode_with" if job.kind == "inspect" else "t": used, "format": [given.get("--format")]}
    return {key: values for key, values in view.items() if any(values)}


def _corpus(job: Job, name: str) -> str:
    """The one that reads what the job read, by any name."""
    if name in names.SAMPLES:
        return name
    for saved in (name, *store.names("corpora")):
        with suppress(TokError):
            if any(set(store.corpus(saved).sources) <= set(words) for words in job.commands):
                return refs.pin("corpora", saved)
    return refs.lost("corpora", name)


def _tokenizer(job: Job, name: str) -> str:
    """The one that the job's results describe, by any name. Where they describe none, the one of this name."""
    base, at, size = name.partition("@")
    if base in reserved.NAMES or not store.is_name(base):
        return name
    if job.step == 0 and job.state != "done" and job.commands[0][-2:] == ["--name", name]:
        return refs.promise(name)
    facts = next(filter(None, (_facts(job, step, name) for step in range(job.finished_steps))), None)
    for saved in (base, *store.names("tokenizers")) if facts else (base,):
        with suppress(TokError):
            if store.has("tokenizers", saved) and (not facts or _fits(saved + at + size, facts)):
                return refs.pin("tokenizers", saved + at + size)
    return refs.lost("tokenizers", name)


def _facts(job: Job, step: int, name: str) -> dict[str, Any]:
    with suppress(TokError):
        result = job.result(step)
        if job.commands[step][-2:] == ["--name", name]:
            return {key: result.get(key) for key in ("vocab_size", "corpus", "settings", "split")}
        for each in (result, *result.get("results", ())):
            files = {file["path"]: file["sha256"] for file in each.get("tokenizer_files", ())}
            if each.get("tokenizer") == name and (sha256 := each.get("sha256") or files.get("tokenizer.json")):
                return {"sha256": sha256}
    return {}


def _fits(name: str, facts: dict[str, Any]) -> bool:
    if "sha256" in facts:
        return load(refs.argument(refs.pin("tokenizers", name))).sha256 == facts["sha256"]
    record = library.tokenizer_record(name)
    return all(record.get(key) == value for key, value in facts.items())
