"""`tok.extend`: more tokens for an existing tokenizer."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace

from tok.api.corpora import dev_plan, split_corpus
from tok.api.load import TokenizerLike, load
from tok.api.models import model_to_adapt
from tok.base.arguments import conformed
from tok.corpus.corpus import Corpus, Location
from tok.options.training import ExtensionOptions, MergingOptions
from tok.pretokens import patterns
from tok.requests.argument import CorpusLike
from tok.requests.training import ExtendRequest
from tok.tokenizer.tokenizer import Tokenizer
from tok.tokenizer.vocabulary.editable import Edit
from tok.training.adapting import additions, extending
from tok.training.adapting.other_text import with_other_text
from tok.training.methods.method import Method
from tok.weights.adapted import TokenizerWithModel
from tok.weights.tokenizer_class import check_auto_tokenizer


def extend(
    tokenizer: TokenizerLike,
    corpus: CorpusLike | None = None,
    add: int | str | None = None,
    *,
    words: Location | Sequence[str] | None = None,
    special: Sequence[str] | None = None,
    added_token: Sequence[str] | None = None,
    script: Sequence[str] | None = None,
    keep_marks: bool = False,
    model: Location | None = None,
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
    """Add to a tokenizer: each `added_token`, `add` tokens learned from the corpus, `words`, then `special`.

    `words` is a list, or a file with one per line. Without `add`, a corpus is only measured. No old id changes.
    With `script`, each learned token holds a character of such a script, so text without them keeps its ids.
    With `model`, the result's `save` writes that model too, with a row for each new token.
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
    settings = options.record() | merging.record() | {"pattern": patterns.name_of(old.pattern) or old.pattern}
    model = model_to_adapt(request.weights.model, old, request.tokenizer)
    text = None
    if request.corpus is not None:
        text = split_corpus(request.corpus, request.split, request.workers, [old.training], mix=merging.mix)
    if text and options.add:
        dev = dev_plan(request.dev_corpus or merging.dev, text)

        def plan(options: ExtensionOptions) -> tuple[Method, Tokenizer, int]:
            method, start, vocab_size = extending.plan_learning(old, given, options, merging, dev)
            if model:
                check_auto_tokenizer(model, start)
            return method, start, vocab_size

        method, start, vocab_size = plan(options)
        extended = extending.with_learned_tokens(
            method, old, start, vocab_size, text, settings, lambda: plan(replace(options, keep_marks=True))
        )
    else:
        extended = extending.without_learning(old, given.starting_point(old), settings)
    if given:
        extended = given.added_to(extended, old, text)
    new = with_other_text(extended, old)
    return TokenizerWithModel(new, model) if model else new
