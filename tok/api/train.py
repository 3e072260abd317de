"""`tok.train`: a new tokenizer from a corpus."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from tok.api.corpora import dev_plan, split_corpus
from tok.corpus.corpus import Corpus, Location
from tok.options.training import MergingOptions, VocabularyOptions
from tok.requests.argument import CorpusLike
from tok.requests.training import TrainRequest
from tok.tokenizer.tokenizer import Tokenizer
from tok.training import driver
from tok.training.blank import chosen_pattern
from tok.training.methods import chosen_method


def train(
    corpus: CorpusLike,
    vocab_size: int | str | None = None,
    *,
    pattern: str | None = None,
    digits: int | str | None = None,
    normalize: str | None = None,
    special: Sequence[str] | None = None,
    added_token: Sequence[str] | None = None,
    preset: str | None = None,
    reserve: int = VocabularyOptions.reserve,
    bos_token: str | None = None,
    eos_token: str | None = None,
    pad_token: str | None = None,
    chat_template: Location | None = None,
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
    """Train a tokenizer. By default it is a byte-level BPE of 32,768 tokens, with `<|endoftext|>` as id 0.

    Nothing is written until `.save(folder)`. The counts and any warnings are in the result's `training`.
    """
    return run(TrainRequest.from_keywords(locals(), dev_corpus=dev if isinstance(dev, Corpus) else None))


def run(request: TrainRequest) -> Tokenizer:
    merging = request.merging
    method = chosen_method(merging)
    options = method.with_defaults(request.options)
    blank, vocab_size = method.blank(options)
    text = split_corpus(request.corpus, request.split, request.workers, mix=merging.mix)
    method = replace(method, dev=dev_plan(request.dev_corpus or merging.dev, text))
    settings = options.record() | merging.record() | {"pattern": chosen_pattern(options)}
    return driver.train(method, blank, vocab_size, text, settings)
