"""Renames and deletes what the Library lists, unless a running job uses it."""

from tok.app.jobs import migration
from tok.app.logic import saved
from tok.base.errors import TokError
from tok.requests.shards import ExportRequest
from tok.workspace import jobs, refs, store


def rename(kind: store.Kind, ref: str, new_name: str) -> None:
    name = refs.current_name(ref)
    if name != new_name:
        saved.check_new_name(kind, new_name)
        _check_not_in_use(kind, name)
        store.rename(kind, name, new_name)


def delete(kind: store.Kind, ref: str) -> None:
    name = refs.current_name(ref)
    _check_not_in_use(kind, name)
    store.delete(kind, name)


def _check_not_in_use(kind: store.Kind, name: str) -> None:
    migration.upgrade_jobs()  # Jobs of an old format hold names, which must become references before a name changes.
    for job in jobs.every():
        if not job.is_active:
            continue
        is_export = kind == "exports" and job.kind == "export"
        is_written = is_export and job.request(ExportRequest).folder == saved.export_folder(name)
        if is_written or any(refs.is_to(ref, kind, name) for ref in job.references):
            raise TokError(f"A running job uses {name}: {job.label}. Wait for it, or cancel it first.")
