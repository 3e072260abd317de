"""`tok.vocab`: a tokenizer's tokens, listed or searched."""

from collections.abc import Sequence

from tok.analysis.measure.evaluator import Evaluator
from tok.analysis.vocab.listing import Listing, Vocabulary
from tok.analysis.vocab.selection import select_tokens
from tok.api.corpora import whole_corpus
from tok.api.load import TokenizerLike, load
from tok.options.vocab import ListingOptions
from tok.requests.argument import CorpusLike
from tok.requests.vocabulary import VocabRequest


def vocab(
    tokenizer: TokenizerLike,
    corpus: CorpusLike | None = None,
    *,
    search: str | None = None,
    search_by: str = ListingOptions.search_by,
    show: str = ListingOptions.show,
    beside: TokenizerLike | None = None,
    kind: Sequence[str] = (),
    script: Sequence[str] = (),
    shortest: int | None = None,
    longest: int | None = None,
    threads: int | None = None,
    cluster: str | None = None,
) -> Vocabulary:
    """List or search a tokenizer's tokens, with their uses in a corpus if one is given."""
    return run(VocabRequest.from_keywords(locals()))


def run(request: VocabRequest) -> Vocabulary:
    tokenizer = load(request.tokenizer)
    uses = None
    if request.corpus is not None:
        evaluator = Evaluator(whole_corpus(request.corpus, request.workers), may_skip=True)
        [measurement] = evaluator.measure([(tokenizer, "all")])
        evaluator.require_text(measurement)
        measurement.skipped.announce()
        uses = measurement.histogram()
    beside = None if request.beside is None else load(request.beside)
    return select_tokens(Listing(tokenizer, uses, beside), request.options)
