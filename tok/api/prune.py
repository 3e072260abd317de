from tok.api.load import TokenizerLike, load
from tok.api.names import CorpusLike, split_corpus
from tok.base.arguments import checked
from tok.options.groups import PruningOptions
from tok.tokenizer.tokenizer import Tokenizer
from tok.training import driver
from tok.training.methods.pruning import Pruning, check_prunable


@checked
def prune(
    tokenizer: TokenizerLike,
    corpus: CorpusLike,
    vocab_size: int | str,
    *,
    val_frac: float | None = None,
    seed: int | None = None,
    split_by: str | None = None,
    threads: int | None = None,
    cluster: str | None = None,
) -> Tokenizer:
    """Remove the tokens that the corpus needs least. Bytes, added tokens and every kept token's parts stay."""
    keywords = locals()
    options, old = PruningOptions.among(keywords), load(tokenizer)
    check_prunable(old, size := options.vocab_size)
    return driver.make("pruned", Pruning(), old, size, split_corpus(corpus, keywords, [old.training]), options.record())
