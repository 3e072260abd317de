from tok.api.load import TokenizerLike, load
from tok.api.names import CorpusLike, split_corpus
from tok.base.arguments import checked
from tok.base.errors import OptionError
from tok.options.groups import PruningOptions
from tok.tokenizer.tokenizer import Tokenizer
from tok.training import driver
from tok.training.methods.pruning import Pruning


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
    bpe, size = old.as_bpe("be pruned", byte_level=True), options.vocab_size
    if not bpe.smallest_size <= size <= bpe.largest_size:
        sizes = f"from {bpe.smallest_size} to {bpe.largest_size}"
        raise OptionError("vocab_size", f"cannot be {size}: {old.name} can be pruned to sizes {sizes}.")
    return driver.make("pruned", Pruning(), old, size, split_corpus(corpus, keywords, [old.training]), options.record())
