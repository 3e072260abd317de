from collections.abc import Sequence

from tok.api.load import TokenizerLike, load
from tok.api.names import CorpusLike, split_corpus
from tok.base.arguments import checked
from tok.base.errors import OptionError
from tok.options.training import PruningOptions
from tok.tokenizer.tokenizer import Tokenizer
from tok.training.adapting import pruning


@checked
def prune(
    tokenizer: TokenizerLike,
    corpus: CorpusLike | None = None,
    vocab_size: int | str | None = None,
    *,
    remove: Sequence[str] = (),
    remove_ids: Sequence[int] | None = None,
    val_frac: float | None = None,
    seed: int | None = None,
    split_by: str | None = None,
    threads: int | None = None,
    cluster: str | None = None,
) -> Tokenizer:
    """Remove the tokens that the corpus needs least. Bytes, added tokens and every kept token's parts stay.

    Tokens in `remove` and `remove_ids` go first, with all that is built from them. They alone need no corpus.
    """
    keywords = locals()
    options, old = PruningOptions.among(keywords), load(tokenizer)
    named, size = pruning.plan_pruning(old, options)
    if corpus is not None:
        text = split_corpus(corpus, keywords, [old.training])
        return pruning.without_least_used(old, named, size, text, options.record())
    if options.vocab_size is not None:
        raise OptionError("vocab_size", "needs a corpus, which tells what tokens are needed least.")
    return pruning.without_named(old, named, options.record())
