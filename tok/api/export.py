"""`tok.export`: a corpus as shards that a trainer reads."""

import datetime
import os
from collections.abc import Mapping, Sequence

from tok.api.corpora import as_corpus, split_corpus
from tok.api.load import TokenizerLike, load
from tok.base import progress
from tok.base.arguments import conformed
from tok.base.errors import blamed_on
from tok.base.paths import permitted
from tok.chat.template import with_template
from tok.corpus.corpus import Corpus, Location
from tok.corpus.plan import make_plan
from tok.options.chats import ChatOptions
from tok.options.exporting import ChatShardOptions, FilterOptions, ShardOptions
from tok.requests.argument import CorpusLike
from tok.requests.shards import ExportRequest
from tok.shards.export import steps
from tok.shards.export.filters.filtering import Filters
from tok.shards.export.job import ExportJob
from tok.shards.export.layout import choose_layout
from tok.shards.export.mix.forecast import Forecast, after_filters, estimate_chat_supply, estimate_supply, forecast
from tok.shards.manifest import Manifest
from tok.tokenizer.fast.bulk_encoder import BulkEncoder


def export(
    corpus: CorpusLike,
    tokenizer: TokenizerLike,
    output_dir: Location | None = None,
    *,
    format: str = ShardOptions.format,
    prefix: str = ShardOptions.prefix,
    shard_tokens: int | str | None = None,
    boundary: str | None = None,
    bos: bool = False,
    eos: bool = False,
    shuffle: bool = False,
    allow_special: bool = False,
    dedup: bool = False,
    decontaminate: Corpus | Location | Sequence[Corpus | Location] | None = (),
    ngram: int = FilterOptions.ngram,
    mix: Mapping[str, float] | None = None,
    mix_temperature: float | None = None,
    tokens: int | str | None = None,
    by_group: bool = False,
    chat: bool = False,
    chat_template: Location | None = None,
    train_on: str = ChatOptions.train_on,
    role: Mapping[str, str] | None = None,
    template_var: Mapping[str, object] | None = None,
    template_date: str | datetime.date | None = None,
    allow_omissions: bool = False,
    seq_len: int | str | None = None,
    too_long: str = ChatShardOptions.too_long,
    pack: bool = False,
    val_frac: float | None = None,
    seed: int | None = None,
    split_by: str | None = None,
    threads: int | None = None,
    cluster: str | None = None,
    force: bool = False,
    dry_run: bool = False,
) -> Manifest | Forecast:
    """Write shards, the tokenizer and a manifest. An interrupted export resumes when it is run again.

    With `dry_run` nothing is written, and the result is a `Forecast`: estimates for each group, from a sample.
    """
    benchmarks = _as_corpora(decontaminate)
    names = [", ".join(benchmark.description) for benchmark in benchmarks]
    return run(ExportRequest.from_keywords(locals() | {"decontaminate": names}, benchmarks=benchmarks))


def run(request: ExportRequest) -> Manifest | Forecast:
    tokenizer = with_template(load(request.tokenizer), request.chat)
    layout = choose_layout(tokenizer, request.options, request.chat)
    progress.note(layout.description)
    filters = open_filters(request.filters, request.benchmarks)
    text = split_corpus(
        request.corpus,
        request.split,
        request.workers,
        [tokenizer.training],
        chat=request.chat.chat,
        mix=request.mix.sampled_by,
    )
    if request.output_dir is not None and not request.dry_run:
        job = ExportJob(text, tokenizer, layout, permitted(request.output_dir), request.mix, filters)
        return steps.export(job, force=request.force)
    if layout.chat:
        supply = estimate_chat_supply(text, layout, request.mix.groups or ())
    else:
        encoder = BulkEncoder(tokenizer.backend, request.options.allow_special)
        supply = estimate_supply(text, encoder, layout.separators.per_document, request.mix.groups or ())
    expected = forecast(after_filters(supply, text, filters, request.mix.groups), request.mix, layout)
    for note in expected.notes:
        progress.note(note)
    progress.warn(*expected.warnings, *filters.warnings)
    return expected


@blamed_on("decontaminate")
def open_filters(options: FilterOptions, benchmarks: Sequence[Corpus] = ()) -> Filters:
    """Read the benchmarks that the options name, unless they are given themselves."""
    plans = [make_plan(as_corpus(each), every_column=True) for each in benchmarks or options.decontaminate]
    if not plans:
        return Filters(options)
    from tok.shards.export.filters.benchmarks import Benchmarks

    return Filters(options, Benchmarks.read(plans, options.ngram))


def _as_corpora(given: Corpus | Location | Sequence[Corpus | Location] | None) -> tuple[Corpus, ...]:
    one_or_many = [given] if isinstance(given, Corpus | os.PathLike) else given
    benchmarks = conformed(one_or_many, tuple[Corpus | Location, ...] | None, "decontaminate") or ()
    return tuple(each if isinstance(each, Corpus) else Corpus(each) for each in benchmarks)
