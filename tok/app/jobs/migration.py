"""Jobs of format version 1 hold plain names. Before any name can change, they are given references instead."""

from contextlib import suppress
from typing import Any

from tok.api.corpora import SAMPLES
from tok.api.load import load
from tok.app.logic import saved
from tok.app.logic.addresses import View
from tok.base.errors import TokError
from tok.requests.measuring import SweepRequest
from tok.requests.shards import ExportRequest, InspectRequest
from tok.tokenizer.published import reserved
from tok.workspace import jobs, refs, store
from tok.workspace.jobs import Job


def upgrade_jobs() -> None:
    for job in jobs.every():
        if job.context.needs_references and not job.is_active:
            _upgrade(job)
            with suppress(OSError):  # in a workspace that cannot be written, no name changes either
                job.save()


def _upgrade(job: Job) -> None:
    context = job.context
    tokenizers = {name: _tokenizer_reference(job, name) for name in _tokenizer_names(job)}
    corpora = {name: _corpus_reference(job, name) for name in (context.corpus, context.second_corpus) if name}
    uploads = {str(store.folder("corpora", name) / store.UPLOADS): ref for name, ref in corpora.items()}

    def reference(keyword: str, name: str) -> str:
        return (uploads if keyword == "corpus" else tokenizers).get(name, name)

    job.requests = [request.renamed(reference) for request in job.requests]
    context.corpus = corpora.get(context.corpus or "")
    context.second_corpus = corpora.get(context.second_corpus or "")
    context.view = _view(job, list(tokenizers.values()))
    context.needs_references = False


def _tokenizer_names(job: Job) -> list[str]:
    names = [name for request in job.requests for keyword, name in request.names() if keyword != "corpus"]
    return list(dict.fromkeys(names))


def _view(job: Job, tokenizers: list[str]) -> View:
    """Work out what the job's form showed, which version 1 did not store."""
    first = job.requests[0]
    view: dict[str, list[Any]] = {"corpus": [job.context.corpus], "second": [job.context.second_corpus]}
    if job.kind == "train":
        view["mode"] = [] if first.verb == "train" else [first.verb.title()]
        view["t"] = [job.base_tokenizer]
    elif job.kind == "sizes":
        swept = job.request(SweepRequest).tokenizer
        view["start"] = ["existing"] if isinstance(first, SweepRequest) else []
        view["t"] = [swept]
        view["points"] = [ref for ref in tokenizers if ref != swept]
    elif isinstance(first, InspectRequest):
        view["path"] = [first.path]
        view["decode_with"] = tokenizers
    else:
        view["t"] = tokenizers
        if isinstance(first, ExportRequest):
            view["format"] = [first.options.format]
    return {key: values for key, values in view.items() if any(values)}


def _corpus_reference(job: Job, name: str) -> str:
    """Refer to the saved corpus that reads what the job read, whatever its name is today."""
    if name in SAMPLES:
        return name
    read = [set(request.stored().get("corpus", ())) for request in job.requests]
    for candidate in (name, *store.names("corpora")):
        with suppress(TokError):
            if any(set(store.corpus(candidate).sources) <= sources for sources in read):
                return refs.pin("corpora", candidate)
    return refs.lost("corpora", name)


def _tokenizer_reference(job: Job, name: str) -> str:
    """Refer to the saved tokenizer that the job's results describe or, if they describe none, to that of this name."""
    base, at, size = name.partition("@")
    if base in reserved.NAMES or not store.is_name(base):
        return name
    if name == job.new_tokenizer and not job.made:
        return refs.promise(name)
    facts = _facts(job, name)
    candidates = [base, *store.names("tokenizers")] if facts else [base]
    for candidate in candidates:
        with suppress(TokError):
            if store.has("tokenizers", candidate) and (not facts or _fits(candidate + at + size, facts)):
                return refs.pin("tokenizers", candidate + at + size)
    return refs.lost("tokenizers", name)


def _facts(job: Job, name: str) -> dict[str, Any]:
    """Return what the first result that describes the tokenizer says: its training record, or else its checksum."""
    for step in range(job.finished_steps):
        try:
            result = job.result(step)
        except TokError:
            continue
        if job.requests[step].saved_as == name:
            return {key: result.get(key) for key in ("vocab_size", "corpus", "settings", "split")}
        for each in (result, *result.get("results", ())):
            checksums = {file["path"]: file["sha256"] for file in each.get("tokenizer_files", ())}
            sha256 = each.get("sha256") or checksums.get("tokenizer.json")
            if each.get("tokenizer") == name and sha256:
                return {"sha256": sha256}
    return {}


def _fits(name: str, facts: dict[str, Any]) -> bool:
    if "sha256" in facts:
        return load(refs.argument(refs.pin("tokenizers", name))).sha256 == facts["sha256"]
    record = saved.tokenizer_record(name)
    return all(record.get(key) == value for key, value in facts.items())
