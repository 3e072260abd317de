import os
from collections.abc import Mapping, Sequence

from tok.api.load import TokenizerLike, load
from tok.api.names import CorpusLike, dev_plan, split_corpus
from tok.base import limits
from tok.base.arguments import checked
from tok.base.errors import OptionError
from tok.base.messages import opt
from tok.corpus.corpus import Corpus, Location
from tok.options.training import ExtensionOptions, MergingOptions
from tok.pretokens import patterns
from tok.tokenizer.tokenizer import Tokenizer
from tok.tokenizer.vocabulary.editable import Edit
from tok.training.adapting import additions, extending
from tok.training.methods import chosen_method


@checked
def extend(
    tokenizer: TokenizerLike,
    corpus: CorpusLike | None = None,
    add: int | str | None = None,
    *,
    words: Location | Sequence[str] | None = None,
    special: Sequence[str] | None = None,
    method: str = MergingOptions.method,
    transition: int | str | None = None,
    dev: Corpus | Location | None = None,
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
    """Add to a byte-level BPE: `add` tokens learned from the corpus, then `words`, then the `special` tokens.

    `words` is a list, or a file with one a line. Without `add`, a corpus is only measured. Old ids keep their meaning.
    """
    keywords = dict(locals())
    listed = [] if words is None or isinstance(words, str | os.PathLike) else list(words)
    extension = ExtensionOptions.among(keywords | {"words": None} if listed or not words else keywords)
    merging, old = MergingOptions.among(keywords), load(tokenizer)
    old.require(Edit.EXTEND)
    given = additions.read_additions(old, extension, listed)
    if extension.add and corpus is None:
        raise OptionError("add", "learns tokens from a corpus, so name one.")
    if not extension.add and (unused := next(iter(merging.changed()), None)):
        raise OptionError(unused, f"is for learning tokens from a corpus, so it needs {opt('add')}.")
    if (size := old.vocab_size + (extension.add or 0)) > limits.VOCAB_SIZE:
        raise OptionError("add", f"can be up to {limits.VOCAB_SIZE - old.vocab_size:,}, not {extension.add}.")
    settings = extension.record() | merging.record() | {"pattern": patterns.name_of(old.pattern) or old.pattern}
    text = None if corpus is None else split_corpus(corpus, keywords, [old.training])
    if text and extension.add:
        made = extending.with_learned_tokens(chosen_method(merging, dev_plan(dev, text)), old, size, text, settings)
    else:
        made = extending.without_learning(old, settings)
    return given.added_to(made, old, text) if given else made
