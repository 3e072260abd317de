"""Renaming and deleting what the Library lists."""

from tok.app import saved
from tok.app.jobs import migration
from tok.base.errors import TokError
from tok.requests.shards import ExportRequest
from tok.workspace import jobs, refs, store


def rename(kind: store.Kind, ref: str, new_name: str) -> None:
    if (name := refs.current_name(ref)) != new_name:
        saved.check_new_name(kind, new_name)
        _prepare(kind, name)
        store.rename(kind, name, new_name)


def delete(kind: store.Kind, ref: str) -> None:
    _prepare(kind, name := refs.current_name(ref))
    store.delete(kind, name)


def _prepare(kind: store.Kind, name: str) -> None:
    migration.upgrade_jobs()
    for job in (job for job in jobs.every() if job.is_active):
        is_export = kind == "exports" and job.kind == "export"
        is_written = is_export and job.request(ExportRequest).folder == saved.export_folder(name)
        if is_written or any(refs.is_to(ref, kind, name) for ref in job.references):
            raise TokError(f"A running job uses {name}: {job.label}. Wait for it, or cancel it first.")
