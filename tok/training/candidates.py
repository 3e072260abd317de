"""The tokenizers that are worth trying on a corpus, each cut to the size that costs a model least."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from tok.analysis import adviser, curve, judging
from tok.analysis.adviser import STEP, Model
from tok.analysis.evaluator import Evaluator
from tok.analysis.measurement import Measurement
from tok.base import progress
from tok.corpus.tasks import SplitCorpus
from tok.options.groups import MergingOptions, VocabularyOptions
from tok.tokenizer.tokenizer import Tokenizer
from tok.training import driver
from tok.training.blank import blank_tokenizer
from tok.training.methods import chosen_method

SMALLEST_SIZE, _LARGEST_SIZE = 1024, 262_144
_FIRST_POINT = 512
_MOST_LANGUAGES = 200
_LANGUAGE_CODE = re.compile(r"[a-z]{2}([_-][A-Za-z]{2,4})?|[a-z]{3}_[A-Z][a-z]{3}")
_OTHER_LETTERS = 0.03  # in bytes a character: Polish has 0.05 more than English

_SPLITS_MARKS = "It cuts words at combining marks, which Indic scripts and Thai pay for."
_PATTERNS = {
    "o200k": [],
    "llama3": [_SPLITS_MARKS],
    "gpt2": [_SPLITS_MARKS, "Numbers of any length can be one token, which is known to hinder arithmetic."],
}
_SUPERBPE_GIVES_UP = [
    "llama.cpp does not know its split pattern, so it has no GGUF form.",
    "Tokens span words, so a prompt that ends inside a common phrase is split unlike the training text.",
]
_PARITY_GIVES_UP = ["The largest groups pay for the others. It evens bytes a token, not the price of the same meaning."]


@dataclass
class Entrant:
    tokenizer: Tokenizer
    curve: list[tuple[int, float]] = field(default_factory=list)  # size and bytes a token
    gives_up: list[str] = field(default_factory=list)
    options: tuple[VocabularyOptions, MergingOptions] | None = None  # that train it


def train_candidates(corpus: SplitCorpus, training_bytes: int, model: Model) -> Iterator[Entrant]:
    # A vocabulary stops paying well before it is a third of the model.
    worthwhile = max(SMALLEST_SIZE, model.parameters // (3 * model.width))
    largest = min(worthwhile, training_bytes // adviser.BYTES_A_TOKEN_LEARNED, _LARGEST_SIZE) // STEP * STEP
    plain = []
    for pattern, gives_up in _PATTERNS.items():
        entrant, measured = _train(
            f"bpe-{pattern}", VocabularyOptions(largest, pattern), MergingOptions(), corpus, model
        )
        plain.append(replace(entrant, gives_up=gives_up))
    yield from plain
    # Phrases go on paying where words have stopped, so they start a little before that.
    size = plain[0].tokenizer.vocab_size
    crossing = MergingOptions(method="superbpe", transition=max(_FIRST_POINT, size * 3 // 4 // STEP * STEP))
    if size > (crossing.transition or 0):
        entrant, _ = _train("superbpe", VocabularyOptions(min(largest, 2 * size)), crossing, corpus, model)
        yield replace(entrant, gives_up=_SUPERBPE_GIVES_UP)
    if _has_several_languages(measured):
        entrant, _ = _train("parity", VocabularyOptions(largest), MergingOptions(method="parity"), corpus, model)
        yield replace(entrant, gives_up=_PARITY_GIVES_UP)


def _train(
    name: str, vocabulary: VocabularyOptions, merging: MergingOptions, corpus: SplitCorpus, model: Model
) -> tuple[Entrant, Measurement]:
    blank, size = blank_tokenizer(vocabulary)
    with progress.trial(name):
        settings = vocabulary.record() | merging.record()
        full = driver.make("trained", chosen_method(merging), blank, size, corpus, settings)
        [measured] = Evaluator(corpus).measure([(full, "val")], keep=False)
    first = merging.transition + STEP if merging.transition else _FIRST_POINT
    sizes = [*range(first, full.vocab_size, STEP), full.vocab_size]
    rows = curve.unwound_figures(full.as_bpe("be cut"), measured, sizes)
    points = [(row.vocab_size, row.fair_bytes_per_token) for row in rows]
    full.name = name
    best = full.at_size(judging.best_size(points, model))
    best.name = name
    return Entrant(best, points, options=(replace(vocabulary, vocab_size=best.vocab_size), merging)), measured


def _has_several_languages(measured: Measurement) -> bool:
    """By the groups' names, or by their letters. Kinds of text, such as code and prose, need no evening."""
    groups, census = measured.groups, measured.census
    if not 2 <= len(groups) <= _MOST_LANGUAGES or any(
        census.held_out_bytes[g] == census.group_bytes[g] for g in groups
    ):
        return False
    widths = [group.bytes / group.characters for group in groups.values()]
    return (
        sum(bool(_LANGUAGE_CODE.fullmatch(name)) for name in groups) > 1 or max(widths) - min(widths) > _OTHER_LETTERS
    )
