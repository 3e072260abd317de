"""`tok.diff`: whether two tokenizers give the same ids."""

from copy import copy

from tok.analysis.compare.pretoken_gaps import GapFinding
from tok.analysis.diff.result import Diff, compared
from tok.api.corpora import whole_corpus
from tok.api.load import TokenizerLike, distinct_name, load
from tok.base import progress
from tok.options.measuring import DiffOptions
from tok.requests.argument import CorpusLike
from tok.requests.measuring import DiffRequest
from tok.tokenizer.fast.lazy_encoder import LazyEncoder


def diff(
    first: TokenizerLike,
    second: TokenizerLike,
    corpus: CorpusLike | None = None,
    *,
    pieces: int = DiffOptions.pieces,
    threads: int | None = None,
    cluster: str | None = None,
) -> Diff:
    """Say whether two tokenizers give the same ids, and why not. A corpus adds the pre-tokens that differ most."""
    return run(DiffRequest.from_keywords(locals()))


def run(request: DiffRequest) -> Diff:
    first = load(request.first)
    second = copy(load(request.second))
    second.name = distinct_name(second.name, [first.name])
    pair = first, second
    if request.corpus is None:
        return compared(pair)
    text = whole_corpus(request.corpus, request.workers)
    task = GapFinding([LazyEncoder(tokenizer.backend, False, text.plan.size) for tokenizer in pair])
    gaps, skipped = task.in_corpus(text)
    if not any(gaps.tokens):
        raise text.plan.nothing_to_read(skipped)
    skipped.announce()
    if not gaps.is_exact:
        progress.note("Rare words were dropped to save memory, so a word's figures may be a little low.")
    largest = gaps.largest(request.options.pieces)
    result = compared(pair, [piece.text for piece in largest], differ_on_corpus=gaps.differ)
    result.tokens, result.pieces = gaps.tokens, largest
    return result
