from copy import copy, deepcopy
from functools import reduce

from tok.analysis.compare.pretoken_gaps import GapFinding, Gaps
from tok.analysis.diff.result import Diff, compared
from tok.api.load import TokenizerLike, distinct_name, load
from tok.api.names import CorpusLike, whole_corpus
from tok.base import progress
from tok.base.arguments import checked
from tok.options.measuring import DiffOptions
from tok.tokenizer.fast.lazy_encoder import LazyEncoder


@checked
def diff(
    first: TokenizerLike,
    second: TokenizerLike,
    corpus: CorpusLike | None = None,
    *,
    pieces: int = DiffOptions.pieces,
    threads: int | None = None,
    cluster: str | None = None,
) -> Diff:
    """Whether two tokenizers give the same ids, and why not. With a corpus, the pieces that differ most."""
    keywords = locals()
    options, pair = DiffOptions.among(keywords), (load(first), copy(load(second)))
    pair[1].name = distinct_name(pair[1].name, [pair[0].name])
    if corpus is None:
        return compared(pair)
    text = whole_corpus(corpus, keywords)
    task = GapFinding([LazyEncoder(tokenizer.backend, False, text.plan.size) for tokenizer in pair])
    gaps = reduce(Gaps.add, text.run(task, "Encoding"), Gaps(skipped=deepcopy(text.plan.skipped)))
    if not any(gaps.tokens):
        raise text.plan.nothing_to_read(gaps.skipped)
    gaps.skipped.announce()
    if not gaps.is_exact:
        progress.note("Rare words were dropped to save memory, so a word's figures may be a little low.")
    largest = gaps.largest(options.pieces)
    result = compared(pair, [piece.text for piece in largest], differ_on_corpus=gaps.differ)
    result.tokens, result.pieces = gaps.tokens, largest
    return result
