"""Describes what the Library lists."""

from pathlib import Path

from tok.app.logic import saved
from tok.base.errors import TokError
from tok.base.messages import Wording, quoted
from tok.base.ownership import MANIFEST_FILE
from tok.base.redaction import shown
from tok.requests.shards import ExportRequest
from tok.shards.manifest import read_manifest
from tok.workspace import jobs, store


def describe(kind: store.Kind, name: str) -> tuple[str, bool]:
    """Return a line about a saved item, and whether it is intact. A damaged one is still listed, to be deleted."""
    try:
        if kind == "corpora":
            return _describe_corpus(name), True
        if kind == "tokenizers":
            return _describe_tokenizer(name), True
        return _describe_export(name)
    except (TokError, KeyError, TypeError) as error:
        return Wording(f"damaged: {quoted(error)}"), False


def _describe_corpus(name: str) -> str:
    sources = store.corpus(name).sources
    return "uploaded" if saved.is_uploaded(name) else ", ".join(map(shown, sources))


def _describe_tokenizer(name: str) -> str:
    record = saved.tokenizer_record(name)
    origin = f" from {record['source']}" if "source" in record else ""
    return f"{record['vocab_size']:,} tokens · {record['kind']}{origin}"


def _describe_export(name: str) -> tuple[str, bool]:
    folder = store.export_path(name)
    if not (folder / MANIFEST_FILE).exists():
        return f"not finished, or moved · {folder}", False
    manifest = read_manifest(folder)
    tokens = sum(split.tokens for split in manifest.splits.values())
    return f"{manifest.format} · {tokens:,} tokens · {folder}", True


def export_jobs() -> dict[Path, jobs.Job]:
    """Return, for each folder, the newest job that finished writing it, or else the newest that began to."""
    exports = [job for job in jobs.every() if job.kind == "export"]
    exports.sort(key=lambda job: (job.finished_steps > 0, job.created))
    return {job.request(ExportRequest).folder: job for job in exports}
