"""`tok.extend`: more tokens for an existing tokenizer."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace

from tok.api.corpora import dev_plan, split_corpus
from tok.api.load import TokenizerLike, load
from tok.base import limits
from tok.base.arguments import conformed
from tok.base.errors import OptionError
from tok.corpus.corpus import Corpus, Location
from tok.options.training import MergingOptions
from tok.pretokens import patterns
from tok.requests.argument import CorpusLike
from tok.requests.training import ExtendRequest
from tok.tokenizer.tokenizer import Tokenizer
from tok.tokenizer.vocabulary.editable import Edit
from tok.training.adapting import additions, extending
from tok.training.methods import chosen_method


def extend(
    tokenizer: TokenizerLike,
    corpus: CorpusLike | None = None,
    add: int | str | None = None,
    *,
    words: Location | Sequence[str] | None = None,
    special: Sequence[str] | None = None,
    added_token: Sequence[str] | None = None,
    method: str = MergingOptions.method,
    transition: int | str | None = None,
    dev: Corpus | Location | None = None,
    skip_repeated_lines: bool = MergingOptions.skip_repeated_lines,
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
    """Add to a byte-level BPE: each `added_token`, `add` tokens learned from the corpus, `words`, then `special`.

    `words` is a list, or a file with one per line. Without `add`, a corpus is only measured. No old id changes.
    """
    keywords, word_list = dict(locals()), ()
    if words is None or isinstance(words, str | os.PathLike):
        keywords["words"] = words or None
    else:
        keywords["words"] = None
        word_list = conformed(words, Location | Sequence[str], "words")
    dev_corpus = dev if isinstance(dev, Corpus) else None
    return run(ExtendRequest.from_keywords(keywords, word_list=word_list, dev_corpus=dev_corpus))


def run(request: ExtendRequest) -> Tokenizer:
    options, merging = request.options, request.merging
    old = load(request.tokenizer)
    old.require(Edit.EXTEND)
    given = additions.read_additions(old, options, request.word_list)
    start = given.starting_point(old)
    vocab_size = start.vocab_size + (options.add or 0)
    if vocab_size > limits.VOCAB_SIZE:
        raise OptionError("add", f"can be up to {limits.VOCAB_SIZE - start.vocab_size:,}, not {options.add}.")
    settings = options.record() | merging.record() | {"pattern": patterns.name_of(old.pattern) or old.pattern}
    text = None
    if request.corpus is not None:
        text = split_corpus(request.corpus, request.split, request.workers, [old.training])
    if text and options.add:
        method = chosen_method(merging, dev_plan(request.dev_corpus or merging.dev, text))
        method = replace(method, later_tokens=tuple(given.special_tokens))
        extended = extending.with_learned_tokens(method, old, start, vocab_size, text, settings)
    else:
        extended = extending.without_learning(old, start, settings)
    return given.added_to(extended, old, text) if given else extended
