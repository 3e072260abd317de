"""`tok.prune`: a tokenizer without the tokens that are needed least."""

from collections.abc import Sequence

from tok.api.corpora import split_corpus
from tok.api.load import TokenizerLike, load
from tok.api.models import model_to_adapt
from tok.corpus.corpus import Location
from tok.requests.argument import CorpusLike
from tok.requests.training import PruneRequest
from tok.tokenizer.tokenizer import Tokenizer
from tok.training.adapting import pruning
from tok.training.adapting.other_text import with_other_text
from tok.weights.adapted import TokenizerWithModel


def prune(
    tokenizer: TokenizerLike,
    corpus: CorpusLike | None = None,
    vocab_size: int | str | None = None,
    *,
    remove: Sequence[str] = (),
    remove_ids: Sequence[int] | None = None,
    model: Location | None = None,
    val_frac: float | None = None,
    seed: int | None = None,
    split_by: str | None = None,
    threads: int | None = None,
    cluster: str | None = None,
) -> Tokenizer:
    """Remove the tokens that the corpus needs least. Bytes, characters, added tokens and kept tokens' parts stay.

    Tokens in `remove` and `remove_ids` go first, with all that is built from them. They alone need no corpus.
    With `model`, the result's `save` writes that model too, without the removed tokens' rows.
    """
    return run(PruneRequest.from_keywords(locals()))


def run(request: PruneRequest) -> Tokenizer:
    old = load(request.tokenizer)
    named, vocab_size = pruning.plan_pruning(old, request.options)
    settings = request.options.record()
    model = model_to_adapt(request.weights.model, old, request.tokenizer)
    if request.corpus is None:
        new = pruning.without_named(old, named, settings)
    else:
        text = split_corpus(request.corpus, request.split, request.workers, [old.training])
        new = pruning.without_least_used(old, named, vocab_size, text, settings)
    new = with_other_text(new, old)
    return TokenizerWithModel(new, model) if model else new
