from collections.abc import Mapping

from tok.api.load import TokenizerLike, load
from tok.api.names import CorpusLike, dev_plan, split_corpus
from tok.base import limits
from tok.base.arguments import checked
from tok.base.errors import OptionError
from tok.corpus.corpus import Location
from tok.options.groups import ExtensionOptions, MergingOptions
from tok.pieces import patterns
from tok.tokenizer.tokenizer import Tokenizer
from tok.training import driver
from tok.training.methods import chosen_method


@checked
def extend(
    tokenizer: TokenizerLike,
    corpus: CorpusLike,
    add: int | str,
    *,
    method: str = MergingOptions.method,
    transition: int | str | None = None,
    dev: Location | None = None,
    min_frequency: int = MergingOptions.min_frequency,
    max_piece_bytes: int = MergingOptions.max_piece_bytes,
    weight: Mapping[str, float] | None = None,
    mix: Mapping[str, float] | None = None,
    max_memory: int | str | None = None,
    val_frac: float | None = None,
    seed: int | None = None,
    split_by: str | None = None,
    threads: int | None = None,
    cluster: str | None = None,
) -> Tokenizer:
    """Continue a byte-level BPE's training for `add` more tokens. Every old id keeps its meaning."""
    keywords = locals()
    extension, merging, old = ExtensionOptions.among(keywords), MergingOptions.among(keywords), load(tokenizer)
    old.as_bpe("be extended", byte_level=True)
    if (size := old.vocab_size + extension.add) > limits.VOCAB_SIZE:
        raise OptionError("add", f"can be up to {limits.VOCAB_SIZE - old.vocab_size:,}, not {extension.add}.")
    settings = extension.record() | merging.record() | {"pattern": patterns.name_of(old.pattern) or old.pattern}
    text = split_corpus(corpus, keywords, [old.training])
    return driver.make("extended", chosen_method(merging, dev_plan(merging.dev, text)), old, size, text, settings)
