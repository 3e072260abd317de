"""Training the tokenizers that are worth trying on a corpus, and cutting each to the size that costs least."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING

from tok.analysis.measure.evaluator import Evaluator
from tok.analysis.sweep import curve, size_advice
from tok.analysis.sweep.size_advice import STEP, Model
from tok.base import progress
from tok.choosing import ranking
from tok.corpus.in_memory import InMemoryCorpus
from tok.options.training import MergingOptions, VocabularyOptions
from tok.tokenizer.tokenizer import Tokenizer
from tok.training import driver
from tok.training.blank import blank_tokenizer
from tok.training.methods import chosen_method

if TYPE_CHECKING:
    from tok.training.counting import CountedCorpus

SMALLEST_SIZE, _LARGEST_SIZE = 1024, 262_144
_FIRST_CURVE_SIZE = 512
_MAX_LANGUAGES, _BYTES_READ_PER_GROUP = 200, 100_000
_LANGUAGE_CODE = re.compile(r"[a-z]{2}([_-][A-Za-z]{2,4})?|[a-z]{3}_[A-Z][a-z]{3}")
_OTHER_ALPHABET_BYTES = 0.03  # per character: Polish has 0.05 more than English

_SPLITS_MARKS = "It splits words at combining marks, so Indic scripts and Thai need more tokens."
_NO_GGUF = "llama.cpp only approximates its split pattern, so Tok writes no GGUF of it."
_DRAWBACKS = {
    "bpe-o200k": [_NO_GGUF],
    "bpe-llama3": [_SPLITS_MARKS],
    "bpe-gpt2": [_SPLITS_MARKS, "Numbers of any length can be one token, which is known to hinder arithmetic."],
    "superbpe": [
        "llama.cpp does not know its split pattern, so it has no GGUF form.",
        "Tokens span words, so a prompt that ends inside a common phrase is split unlike the training text.",
    ],
    "parity": [
        "The largest groups need more tokens. It evens out bytes per token, not tokens per sentence.",
        _NO_GGUF,
    ],
}


@dataclass
class CandidateTokenizer:
    """A tokenizer that takes part in the choice, before it is measured. It was trained here, or it already existed."""

    tokenizer: Tokenizer
    curve: list[tuple[int, float]] = field(default_factory=list)  # bytes per token at each vocabulary size
    gives_up: list[str] = field(default_factory=list)  # its drawbacks, in sentences
    options: tuple[VocabularyOptions, MergingOptions] | None = None  # those that train it again
    leaks: list[str] = field(default_factory=list)  # warnings of tokens that come from few documents


def train_candidates(corpus: InMemoryCorpus, training_bytes: int, model: Model) -> Iterator[CandidateTokenizer]:
    """Train plain BPE with three patterns, SuperBPE, and for several languages, parity-aware BPE."""
    from tok.training.counting import count_pretokens  # this loads Numba

    # A vocabulary stops paying well before it is a third of the model.
    worthwhile = max(SMALLEST_SIZE, model.parameters // (3 * model.width))
    largest = min(worthwhile, training_bytes // size_advice.BYTES_PER_LEARNED_TOKEN, _LARGEST_SIZE) // STEP * STEP
    usual = VocabularyOptions(largest)
    plain = MergingOptions()
    is_multilingual = _has_several_languages(corpus)
    blank, _ = blank_tokenizer(usual)
    # The candidates with the usual pattern share one count of the corpus.
    counted = count_pretokens(corpus, blank.backend, plain, by_group=is_multilingual)
    train = partial(_train, corpus, model)
    first = train("bpe-o200k", usual, plain, counted)
    yield first
    # Tokens that span words go on paying off where words have stopped, so they start a little before that size.
    size = first.tokenizer.vocab_size
    transition = max(_FIRST_CURVE_SIZE, size * 3 // 4 // STEP * STEP)
    if size > transition:
        superbpe = MergingOptions(method="superbpe", transition=transition)
        yield train("superbpe", VocabularyOptions(min(largest, 2 * size)), superbpe, counted)
    if is_multilingual:
        yield train("parity", usual, MergingOptions(method="parity"), counted)
    del counted
    for pattern in ("llama3", "gpt2"):
        yield train(f"bpe-{pattern}", VocabularyOptions(largest, pattern), plain, None)


def _train(
    corpus: InMemoryCorpus,
    model: Model,
    name: str,
    vocabulary: VocabularyOptions,
    merging: MergingOptions,
    counted: "CountedCorpus | None",
) -> CandidateTokenizer:
    """Train one candidate, and cut it to the size at which the model's cost on held-out text is lowest."""
    from tok.training.counting import count_pretokens  # these load Numba
    from tok.training.rare_token_warning import rare_token_warnings

    blank, size = blank_tokenizer(vocabulary)
    with progress.trial(name):
        counted = counted or count_pretokens(corpus, blank.backend, merging)
        method = replace(chosen_method(merging), shared_counts=counted)
        full = driver.train(method, blank, size, corpus, vocabulary.record() | merging.record())
        [measured] = Evaluator(corpus).measure([(full, "val")], keep=False)
    first = merging.transition + STEP if merging.transition else _FIRST_CURVE_SIZE
    sizes = [*range(first, full.vocab_size, STEP), full.vocab_size]
    rows = curve.figures_at_sizes(full.backend.bpe, measured, sizes)
    points = [(row.vocab_size, row.fair_bytes_per_token) for row in rows]
    full.name = name
    best = full.at_size(ranking.best_size(points, model))
    best.name = name
    best.training["secrets_left_out"] = full.training["secrets_left_out"]
    options = replace(vocabulary, vocab_size=best.vocab_size), merging
    leaks = rare_token_warnings(best.backend, blank.vocab_size, counted)
    return CandidateTokenizer(best, points, _DRAWBACKS[name], options, leaks)


def _has_several_languages(corpus: InMemoryCorpus) -> bool:
    """Judge by the groups' names and alphabets whether they are languages, and not kinds of text such as code."""
    sizes, characters = Counter[str](), Counter[str]()
    for document in corpus.documents("train"):
        if sizes[document.group] < _BYTES_READ_PER_GROUP:
            start = document.data[:_BYTES_READ_PER_GROUP]
            sizes[document.group] += len(start)
            characters[document.group] += len(start.decode(errors="replace"))
    if len(sizes) > _MAX_LANGUAGES:
        return False
    language_codes = [name for name in sizes if _LANGUAGE_CODE.fullmatch(name)]
    bytes_per_character = [sizes[name] / characters[name] for name in sizes]
    return len(language_codes) > 1 or max(bytes_per_character) - min(bytes_per_character) > _OTHER_ALPHABET_BYTES
