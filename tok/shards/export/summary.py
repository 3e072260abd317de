"""The manifest of an export whose shards are written."""

from tok.base.messages import Wording, opt
from tok.corpus.split.missing_groups import missing_groups
from tok.pipeline.batch import SPLITS, Report
from tok.pipeline.diagnostics import Place, note
from tok.shards.cutting import Shard
from tok.shards.export import flaws
from tok.shards.export.contents import Contents
from tok.shards.export.filters.contamination import CONTAMINATED
from tok.shards.export.funnel import duplicate_warnings, emptied_group_warnings, funnel_of
from tok.shards.export.job import ExportJob
from tok.shards.export.layout import Packing
from tok.shards.export.shard_files import WrittenShards
from tok.shards.manifest import ChatTotals, GroupRecord, HeldOutShare, Manifest, PackingTotals, TrainingShare


def manifest_of(
    job: ExportJob, report: Report, contents: Contents, written: WrittenShards, duplicates: int
) -> Manifest:
    layout, separators = job.layout, job.layout.separators
    for group in contents.left_out:
        report.skipped.add(note("Groups left out of the mix", Place(group)))
    settings = layout.options.record() | job.filters.options.record() | job.mix.record()
    chat = packing = None
    if layout.chat:
        settings |= layout.chat.options.record()
        chat = {split: _chat_totals(written.shards, split, contents, layout.packing) for split in SPLITS}
    elif layout.packing:
        packing = {split: _packing_totals(written.shards, split, contents, layout.packing) for split in SPLITS}
    return Manifest(
        format=layout.format.name,
        dtype=layout.dtype.name,  # type: ignore[arg-type]
        vocab_size=job.tokenizer.vocab_size,
        boundary_id=separators.boundary_id,
        boundary_token=separators.boundary_token,
        ids_before=list(separators.before),
        ids_after=list(separators.after),
        splits=written.info.totals,
        files=written.files,
        side_files=written.side_files,
        tokenizer=job.tokenizer.name,
        tokenizer_files=[],
        encoding_path=job.tokenizer.encoding_path,
        settings=settings,
        split=job.corpus.split,
        corpus=job.corpus.plan.record(),
        skipped=report.skipped,
        warnings=[
            *flaws.warnings_of(report.flaws),
            *job.filters.warnings,
            *duplicate_warnings(0 if job.filters.options.dedup else duplicates, report.tally),
            *emptied_group_warnings(report.tally, contents),
            *_split_warnings(job, report, contents),
            *contents.warnings,
            *layout.warnings,
            *layout.format.warnings(written.info, written.shards),
        ],
        groups=_group_records(contents, are_conversations=chat is not None),
        funnel=funnel_of(report.tally, contents),
        duplicates=duplicates,
        contaminated=report.tally.removed.get(CONTAMINATED, 0),
        matches=report.matches,
        chat=chat,
        packing=packing,
    )


def _split_warnings(job: ExportJob, report: Report, contents: Contents) -> list[str]:
    rule = job.corpus.split
    for split in SPLITS:
        if rule.val_frac and not contents.totals[split].documents:
            return [Wording(f"No text fell into the {split} split, so it has no file. Change {opt('val_frac')}.")]
    are_conversations = job.corpus.plan.keeps_conversations
    return missing_groups(report.stats, rule, are_conversations=are_conversations, left_out=contents.left_out)


def _group_records(contents: Contents, *, are_conversations: bool) -> dict[str, GroupRecord]:
    records = {}
    for name, totals in sorted(contents.groups.items()):
        train, val = totals["train"], totals["val"]
        epochs = contents.epochs.get(name, float(train.tokens > 0))
        records[name] = record = GroupRecord(
            TrainingShare(train.documents, train.tokens, epochs), HeldOutShare(val.documents, val.tokens)
        )
        if are_conversations:
            record.train.learned_tokens, record.val.learned_tokens = train.learned_tokens, val.learned_tokens
    return records


def _chat_totals(shards: list[Shard], split: str, contents: Contents, packing: Packing | None) -> ChatTotals:
    own = [shard for shard in shards if shard.split == split]
    sequences = sum(len(shard.lengths()) for shard in own)
    fill = _packing_totals(shards, split, contents, packing).fill if packing else None
    longest = max((int(shard.lengths().max()) for shard in own), default=0)
    return ChatTotals(sequences, contents.totals[split].learned_tokens, fill, longest)


def _packing_totals(shards: list[Shard], split: str, contents: Contents, packing: Packing) -> PackingTotals:
    sequences = sum(shard.end.documents - shard.start.documents for shard in shards if shard.split == split)
    fill = contents.totals[split].tokens / (sequences * packing.seq_len) if sequences else None
    runs = [run for by_split in contents.runs.values() for run in by_split[split]]
    cut_documents = sum(int((lengths > packing.seq_len).sum()) for run in runs for lengths in run.length_chunks())
    return PackingTotals(sequences, fill, cut_documents)
