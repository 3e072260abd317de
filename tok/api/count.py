"""`tok.count`: how many tokens a corpus has."""

import datetime
from collections.abc import Iterable, Mapping
from dataclasses import replace

from tok.analysis.count.counting import count_tokens
from tok.analysis.count.result import Count
from tok.api.corpora import as_corpus
from tok.api.load import TokenizerLike, distinct_name, load
from tok.base.errors import TokError
from tok.base.messages import quoted
from tok.corpus.corpus import Location
from tok.corpus.plan import make_plan
from tok.corpus.repository import plan_for_counting
from tok.corpus.split_corpus import SplitCorpus
from tok.options.chats import ChatOptions
from tok.options.measuring import CountOptions
from tok.requests.argument import CorpusLike
from tok.requests.measuring import CountRequest
from tok.tokenizer.fast.lazy_encoder import SMALL_BYTES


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
    train_on: str = ChatOptions.train_on,
    role: Mapping[str, str] | None = None,
    template_var: Mapping[str, object] | None = None,
    template_date: str | datetime.date | None = None,
    allow_omissions: bool = False,
    threads: int | None = None,
    cluster: str | None = None,
) -> Count:
    """Count tokens by file and by group. Failing the limit raises nothing: see `over_limit`."""
    return run(CountRequest.from_keywords(locals()))


def run(request: CountRequest) -> Count:
    options = request.options
    corpus = as_corpus(request.corpus)
    if request.chat.chat:
        plan = make_plan(corpus, chat=True, gitignore=not options.no_gitignore)
    else:
        plan = plan_for_counting(corpus, gitignore=not options.no_gitignore)
    loaded = [load(each) for each in request.tokenizers]
    text = SplitCorpus(plan, workers=request.workers, compiled=plan.size > SMALL_BYTES)
    tallies, skipped = count_tokens(text, loaded, request.chat, options.allow_special)
    if skipped.unreadable and not any(own.lengths for own in tallies):
        raise TokError(f"No text could be read. Skipped {quoted(skipped.summary())}")
    skipped.announce()
    names: list[str] = []
    for tokenizer in loaded:
        names.append(distinct_name(tokenizer.name, names))
    results = [own.result(name, options.seq_len) for own, name in zip(tallies, names, strict=True)]
    result = Count(results, options.by, options.limit, [], plan.record(), skipped, is_complete=not skipped.unreadable)
    return result if options.limit is None else replace(result, over_limit=result.failing(options.limit))
