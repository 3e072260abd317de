"""Estimates the tokens and disk space of an export, and finds what will go wrong with it, before it starts."""

from dataclasses import dataclass
from pathlib import Path

from tok.app.export import chat_preview
from tok.app.logic.corpus_overview import Overview
from tok.base.files import free_bytes
from tok.base.messages import Wording, opt
from tok.base.units import short
from tok.chat.template import with_template
from tok.corpus.plan import QUICK_READ_BYTES, Plan, make_plan
from tok.corpus.shares import Mix
from tok.corpus.split.default_rule import choose_split
from tok.corpus.split_corpus import SplitCorpus
from tok.corpus.survey import cache
from tok.corpus.survey.reading import FAIR_SAMPLE_BYTES
from tok.options.exporting import ChatShardOptions, ShardOptions
from tok.options.split import USUAL_SEED, SplitOptions
from tok.options.workers import WorkerOptions
from tok.shards.export.filters.filtering import Filters
from tok.shards.export.layout import Layout, choose_layout
from tok.shards.export.mix.forecast import Supply, after_filters, estimate_chat_supply, estimate_supply
from tok.tokenizer.fast.bulk_encoder import BulkEncoder
from tok.tokenizer.fast.lazy_encoder import SMALL_BYTES
from tok.tokenizer.tokenizer import Tokenizer

_COPIES_OF_A_MIX = 3  # Its ids lie on disk as they were encoded, interleaved, and in the shards.


@dataclass(frozen=True)
class ExportEstimate:
    layout: Layout
    tokens: int
    disk_bytes: int
    free_bytes: int
    warnings: list[str]
    chats: chat_preview.ChatSample | None


def estimate_groups(overview: Overview, tokenizer: Tokenizer, val_frac: float, separators: int) -> Supply:
    """Estimate the tokens of each group, counting `separators` more for each document."""
    return estimate_supply(_split(overview.plan, val_frac), _encoder(tokenizer, overview.plan), separators)


def estimate_mixed_groups(
    overview: Overview,
    tokenizer: Tokenizer,
    val_frac: float,
    layout: Layout,
    filters: Filters,
    groups: tuple[str, ...] | None,
    sampled_by: Mix | None,
) -> Supply:
    """Estimate what a mix of these groups, or of all, can draw from. A sample is drawn by the mix `sampled_by`."""
    plan = overview.plan
    if layout.chat or sampled_by:
        plan = make_plan(plan.corpus, chat=bool(layout.chat), mix=sampled_by)
    corpus = _split(plan, val_frac)
    if layout.chat:
        supply = estimate_chat_supply(corpus, layout, groups or ())
    else:
        supply = estimate_supply(corpus, _encoder(tokenizer, plan), layout.separators.per_document)
    return after_filters(supply, corpus, filters, groups) if filters_quickly(overview) else supply


def filters_quickly(overview: Overview) -> bool:
    """Whether the corpus is small enough for a form to wait while it is filtered."""
    return overview.plan.can_be_reread and overview.plan.size <= QUICK_READ_BYTES


def _encoder(tokenizer: Tokenizer, plan: Plan) -> BulkEncoder:
    return BulkEncoder(tokenizer.backend, compiled=plan.size > SMALL_BYTES)


def _split(plan: Plan, val_frac: float) -> SplitCorpus:
    return SplitCorpus(plan, choose_split(plan, SplitOptions(val_frac), WorkerOptions()))


def _survey_is_cheap(plan: Plan) -> bool:
    """Whether the exact size of each group is stored, or takes no more than a few seconds to find."""
    if plan.is_stream:
        return False
    is_quick = plan.size <= FAIR_SAMPLE_BYTES and not any(file.is_remote for file in plan.files)
    return is_quick or cache.load(plan.parts, USUAL_SEED) is not None


def _tokens_by_preview(overview: Overview, tokens_of_texts: int, separators: int) -> int:
    preview = overview.preview
    per_byte = tokens_of_texts / max(1, sum(len(text.encode()) for text in overview.texts))
    per_byte += separators * len(preview.documents) / max(1, sum(len(document.data) for document in preview.documents))
    return round(preview.text_bytes * per_byte)


def estimate_export(
    overview: Overview,
    tokenizer: Tokenizer,
    folder: Path,
    options: ShardOptions,
    chat_options: ChatShardOptions,
    mixed_tokens: int = 0,
) -> ExportEstimate:
    layout = choose_layout(with_template(tokenizer, chat_options), options, chat_options)
    chats = chat_preview.sample(overview.plan, layout.chat.encoder) if layout.chat else None
    rows = tokenizer.encode_batch(overview.texts)
    if mixed_tokens:
        tokens = mixed_tokens
    elif chats:
        tokens = round(overview.preview.text_bytes * chats.tokens_per_byte)
    elif _survey_is_cheap(overview.plan):
        supply = estimate_groups(overview, tokenizer, 0, layout.separators.per_document)
        tokens = round(sum(supply.train.values()))
    else:
        tokens = _tokens_by_preview(overview, sum(map(len, rows)), layout.separators.per_document)
    disk = tokens * layout.dtype.itemsize
    free = free_bytes(folder)
    warnings = list(layout.warnings)
    if chats and options.seq_len and chat_options.too_long == "stop" and max(chats.lengths) > options.seq_len:
        warnings.append(
            Wording(
                f"A conversation is longer than {opt('seq_len')}, so the export will stop. "
                f"Raise it, or set {opt('too_long')}."
            )
        )
    changes = filter(None, map(tokenizer.backend.round_trip_change, map(str.encode, overview.texts), rows))
    if lost := next((change for change in changes if not change.only_normalised), None):
        warnings.append(f"{tokenizer.name} loses text: {lost}.")
    peak_tokens = _COPIES_OF_A_MIX * mixed_tokens if mixed_tokens else layout.peak_tokens(tokens)
    peak = peak_tokens * layout.dtype.itemsize
    if peak > free:
        needed, left = short(peak, "B"), short(free, "B")
        warnings.append(f"The export needs about {needed} while it runs, and the disk has {left} free.")
    return ExportEstimate(layout, tokens, disk, free, warnings, chats)
