"""The pipeline of an export: its stages, and the pass that runs them into runs on disk."""

from dataclasses import dataclass
from pathlib import Path

from tok.base import limits
from tok.base.files import digest
from tok.pipeline.batch import SPLITS, Report
from tok.pipeline.checkpoints import Checkpoints
from tok.pipeline.stages import (
    USUAL_BATCH_BYTES,
    CollectStats,
    PartResult,
    Pipeline,
    Stage,
    fingerprint,
    separate_splits,
)
from tok.shards.export.contents import Amount, Contents, by_split
from tok.shards.export.encode_chats import EncodeChats, LimitLength, drop_without_loss
from tok.shards.export.encode_text import AddSeparators, CheckSpecialTokens, EncodeText
from tok.shards.export.filters.filtering import Filtering
from tok.shards.export.growing_shards import GrowingShards
from tok.shards.export.job import ExportJob
from tok.shards.export.layout import Layout
from tok.shards.export.run_store import EncodedPart, PartRuns, RunStore, WriteRuns
from tok.shards.export.selection import Selection, pool_groups

_BATCH_BYTES = 2_000_000  # a mix's selection is drawn batch by batch, so this must never change


def export_stages(job: ExportJob, filtering: Filtering, selection: Selection | None) -> list[Stage]:
    """Return what happens to each batch once it is read and split, in order. A filter belongs at the start."""
    layout, stages = job.layout, [*filtering.stages]
    if selection and selection.is_pooled:
        stages.append(pool_groups)
    stages.append(CollectStats(with_signature=False))
    if selection:
        stages.append(selection)
    stages.append(separate_splits)
    if layout.chat:
        stages += chat_stages(layout)
    else:
        stages.append(EncodeText(job.encoder))
        if not layout.options.allow_special:
            stages.append(CheckSpecialTokens.of(job.tokenizer.backend, layout.separators))
        stages.append(AddSeparators(layout.separators, layout.dtype.str))
    return stages


def chat_stages(layout: Layout) -> list[Stage]:
    """Return the stages that take conversations to ids and a loss mask."""
    assert layout.chat
    stages: list[Stage] = [EncodeChats(layout.chat.encoder, layout.separators)]
    if layout.options.seq_len:
        stages.append(LimitLength(layout.options.seq_len, layout.chat.options.too_long))
    return [*stages, drop_without_loss]


@dataclass
class EncodedCorpus:
    parts: list[EncodedPart]
    store: RunStore
    report: Report

    def everything_once(self) -> Contents:
        """Return the contents of an export that is not a mix."""
        groups: dict[str, dict[str, Amount]] = {}
        for name, totals in (group for part in self.parts for group in part.groups.items()):
            groups[name] = by_split([groups.get(name, {}), totals])
            if len(groups) > limits.GROUPS:
                groups = {}
                break
        runs = {split: self.store.runs(split, self.parts) for split in SPLITS}
        return Contents({None: runs}, by_split(part.totals for part in self.parts), groups)


def encode_corpus(job: ExportJob, filtering: Filtering, selection: Selection | None, work: Path) -> EncodedCorpus:
    """Encode every part that an earlier attempt in `work` did not finish."""
    corpus, layout = job.corpus, job.layout
    stages = export_stages(job, filtering, selection)
    executor = corpus.executor(stages)
    grows_shards = layout.writes_ids_once and executor.shares_memory and not selection
    cutting = (layout.format.name, layout.options.shard_tokens) if grows_shards else None
    key = corpus.fingerprint and digest(corpus.fingerprint, fingerprint(stages), layout.dtype.str, cutting)
    checkpoints = Checkpoints.open(work, key, PartResult[EncodedPart])
    folder = checkpoints.data_folder
    store = GrowingShards(folder, layout) if grows_shards else PartRuns(folder, layout.dtype.str)

    results = checkpoints.resume(corpus.parts, store, corpus.executor())
    sink = filtering.sink(WriteRuns(store, keeps_groups_apart=selection is not None))
    # Larger batches leave less to Python, but a library or a search for benchmarks takes much memory for a batch.
    is_plain = job.tokenizer.encoding_path.compiled and not (layout.chat or selection or job.filters.benchmarks)
    pipeline = Pipeline(stages, sink, USUAL_BATCH_BYTES if is_plain else _BATCH_BYTES)
    unfinished = [part for part in filtering.parts if part.index not in results]
    results |= checkpoints.record(corpus.run(pipeline, "Encoding", unfinished), store)

    encoded = EncodedCorpus([], store, corpus.new_report())
    for part in corpus.parts:
        encoded.parts.append(results[part.index].value)
        encoded.report.update(results[part.index].report)
    if not encoded.report.stats.group_bytes:
        raise corpus.plan.nothing_to_read(encoded.report.skipped)
    return encoded
