from collections.abc import Iterable
from copy import deepcopy
from dataclasses import replace
from functools import reduce

from tok.analysis.token_count import Count, Counting, Encoder, Tallies
from tok.api.load import TokenizerLike, distinct_name, load, one_or_more
from tok.api.names import CorpusLike, as_corpus
from tok.base.arguments import checked
from tok.base.errors import TokError
from tok.corpus.corpus import Location
from tok.corpus.plan import make_plan
from tok.corpus.repository import plan_for_counting
from tok.corpus.tasks import SplitCorpus
from tok.options.exporting import ChatOptions
from tok.options.groups import WorkerOptions
from tok.options.measuring import CountOptions
from tok.tokenizer.compiled.thrifty_encoder import SMALL_BYTES, ThriftyEncoder
from tok.tokenizer.tokenizer import Tokenizer


@checked
def count(
    corpus: CorpusLike,
    tokenizers: TokenizerLike | Iterable[TokenizerLike],
    *,
    by: str = CountOptions.by,
    limit: int | str | None = None,
    seq_len: int | str | None = None,
    no_gitignore: bool = False,
    allow_special: bool = False,
    chat: bool = False,
    chat_template: Location | None = None,
    threads: int | None = None,
    cluster: str | None = None,
) -> Count:
    """Count tokens by file and by group. Failing the limit raises nothing: see `over_limit`."""
    keywords = locals()
    options, workers = CountOptions.among(keywords), WorkerOptions.among(keywords)
    chatting = ChatOptions.among(keywords)
    if chat:
        plan = make_plan(as_corpus(corpus), chat=True, gitignore=not no_gitignore)
    else:
        plan = plan_for_counting(as_corpus(corpus), gitignore=not no_gitignore)
    loaded = list(map(load, one_or_more(tokenizers)))
    task = Counting([_encoder(tokenizer, chatting, allow_special, plan.size) for tokenizer in loaded])
    parts = SplitCorpus(plan, workers=workers, compiled=plan.size > SMALL_BYTES).run(task, "Counting")
    tallies, skipped = reduce(task.add, parts, ([Tallies() for _ in loaded], deepcopy(plan.skipped)))
    if skipped.unreadable and not any(own.lengths for own in tallies):
        raise TokError(f"No text could be read. Skipped {skipped.summary()}")
    skipped.announce()
    names: list[str] = []
    for tokenizer in loaded:
        names.append(distinct_name(tokenizer.name, names))
    results = [own.result(name, options.seq_len) for own, name in zip(tallies, names, strict=True)]
    result = Count(results, by, options.limit, [], plan.record(), skipped, is_complete=not skipped.unreadable)
    return result if options.limit is None else replace(result, over_limit=result.failing(options.limit))


def _encoder(tokenizer: Tokenizer, chatting: ChatOptions, allow_special: bool, corpus_bytes: int) -> Encoder:
    if not chatting.chat:
        return ThriftyEncoder(tokenizer.family, allow_special, corpus_bytes)
    from tok.tokenizer.chats.encoder import ChatEncoder
    from tok.tokenizer.chats.template import with_template  # a small count has no time to import these

    return ChatEncoder(with_template(tokenizer, chatting), allow_special)
