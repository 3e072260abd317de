"""An export, from a corpus to shards. `_write_export` shows its steps in order."""

from dataclasses import replace
from pathlib import Path

from tok.base import progress, staging
from tok.base.errors import explain_os_errors
from tok.base.files import remove, to_json
from tok.base.ownership import MANIFEST_FILE
from tok.pipeline.checkpoints import remove_checkpoints
from tok.shards.export import output_folder
from tok.shards.export.chat_date import DATE_FILES, with_start_date
from tok.shards.export.encoding import encode_corpus
from tok.shards.export.filters.duplicates import HASH_FOLDERS
from tok.shards.export.job import ExportJob, WorkFolders
from tok.shards.export.mix import mixer
from tok.shards.export.packing import packed
from tok.shards.export.shard_files import cut_into_shards, write_shards
from tok.shards.export.shuffle import shuffled_split
from tok.shards.export.summary import manifest_of
from tok.shards.manifest import Manifest


@explain_os_errors()
def export(job: ExportJob, *, force: bool) -> Manifest:
    """Work in a hidden folder, so that an earlier export stays whole until the new one is."""
    folder = job.folder
    kept = output_folder.kept_files(folder, job.tokenizer)
    staging.check_replaceable(folder, output_folder.in_the_way(folder, kept), force=force)
    with staging.writing(folder) as staged:
        folders = WorkFolders(staged)
        kept = output_folder.kept_files(folder, job.tokenizer)  # again, now that no other writer can change them
        job = replace(job, layout=with_start_date(job.layout, folders.work, job.corpus.plan.fingerprint))
        remove(folders.scratch)
        folders.scratch.mkdir()
        manifest = _write_export(job, folders)
        manifest.tokenizer_files = output_folder.write_tokenizer_files(job, kept, folders)
        (staged / MANIFEST_FILE).write_bytes(to_json(manifest))
        staging.commit(staged, folder, output_folder.in_the_way(folder, kept), force=force)
        _clean_up(folders.work, folders.scratch)
    manifest.skipped.announce()
    progress.warn(*manifest.warnings)
    return manifest


def _write_export(job: ExportJob, folders: WorkFolders) -> Manifest:
    layout = job.layout

    # Read, filter, split and encode. A mix encodes only a selection, which grows until it fills every quota.
    selection = mixer.first_selection(job)
    filtering = job.filters.start(job.corpus, job.mix.groups, folders.work)
    encoded = encode_corpus(job, filtering, selection, folders.work)
    while larger := mixer.larger_selection(job, selection, encoded):
        selection = larger
        remove_checkpoints(folders.work)
        encoded = encode_corpus(job, filtering, selection, folders.work)
    duplicates = filtering.count_duplicates(encoded.report)

    # Draw each group to its quota, and interleave the groups.
    contents = mixer.mixed(job, selection, encoded, folders.scratch) if selection else encoded.everything_once()
    if not any(total.documents for total in contents.totals.values()):
        raise job.corpus.plan.nothing_to_read(encoded.report.skipped)

    # Shuffle, pack and cut each split, of all groups together or of each apart.
    shards = []
    for number, split, group, runs in contents.in_order():
        stem = folders.scratch / f"{split}-{number}"
        is_shuffled_by_mix = split == "train" and job.mix.draws
        if layout.options.shuffle and not is_shuffled_by_mix:
            runs = shuffled_split(runs, stem, job.corpus.split.seed, split)
        if layout.packing:
            runs = [packed(runs, stem.with_suffix(".packed"), layout.packing, layout.dtype.str)]
        shards += cut_into_shards(runs, split, group, layout)

    # Write the trainer's files, and describe them.
    written = write_shards(job, shards, contents, folders)
    return manifest_of(job, encoded.report, contents, written, duplicates)


def _clean_up(work: Path, scratch: Path) -> None:
    remove(scratch)
    remove_checkpoints(work)
    for path in (*work.glob(DATE_FILES), *work.glob(HASH_FOLDERS)):
        remove(path)
