"""Training the tokenizers that are worth trying on a corpus, and cutting each to the size that costs least."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

from tok.analysis.sweep import curve, size_advice
from tok.analysis.sweep.size_advice import STEP, Model
from tok.base import limits, progress
from tok.base.errors import OptionError
from tok.choosing import ranking
from tok.choosing.held_out import FairSplit
from tok.choosing.requirements import Failures, Requirements, runtime_failures
from tok.choosing.sample import SMALLEST_SIZE
from tok.corpus.in_memory import InMemoryCorpus
from tok.options.training import MergingOptions, VocabularyOptions
from tok.pretokens import patterns
from tok.tokenizer.tokenizer import Tokenizer
from tok.training import driver
from tok.training.blank import blank_tokenizer
from tok.training.counting import CountedCorpus, count_pretokens
from tok.training.methods import chosen_method
from tok.training.rare_token_warning import rare_token_warnings

_LARGEST_SIZE = 262_144
_FIRST_CURVE_SIZE = 512
_USUAL_PATTERNS = ("qwen35", "o200k")  # both are always trained, which shows what the requirements cost
_OTHER_PATTERNS = ("llama3", "gpt2")  # these are trained only if they can win
NAMES = ("superbpe", "parity", *(f"bpe-{pattern}" for pattern in (*_USUAL_PATTERNS, *_OTHER_PATTERNS)))
_MAX_LANGUAGES, _BYTES_READ_PER_GROUP = 200, 100_000
_LANGUAGE_CODE = re.compile(r"[a-z]{2}([_-][A-Za-z]{2,4})?|[a-z]{3}_[A-Z][a-z]{3}")
_OTHER_ALPHABET_BYTES = 0.03  # per character: Polish has 0.05 more than English


@dataclass
class CandidateTokenizer:
    """A tokenizer that takes part in the choice, before it is measured. It was trained here, or it already existed."""

    tokenizer: Tokenizer
    failures: Failures  # as far as they are known. Only a winner is converted
    curve: list[tuple[int, float]] = field(default_factory=list)  # bytes per token at each vocabulary size
    options: tuple[VocabularyOptions, MergingOptions] | None = None  # those that train it again
    warnings: list[str] = field(default_factory=list)  # of its training


class Lineup:
    """The patterns and sizes to try, as far as they follow from the model and the requirements alone."""

    def __init__(self, model: Model, requirements: Requirements) -> None:
        self.model = model
        self.requirements = requirements
        self._failures: dict[tuple[str, bool], Failures] = {}
        self._named_tokens = len(requirements.blank.backend.added_tokens) // STEP * STEP
        self.smallest_size = self._named_tokens + _FIRST_CURVE_SIZE
        if self.largest_size < self.smallest_size:
            raise OptionError("max_vocab_size", f"must be at least {self.smallest_size:,} with these special tokens.")

    @property
    def largest_size(self) -> int:
        # A vocabulary stops paying well before it is a third of the model.
        worthwhile = min(max(SMALLEST_SIZE, self.model.parameters // (3 * self.model.width)), _LARGEST_SIZE)
        allowed = min(self.requirements.options.max_vocab_size or limits.VOCAB_SIZE, limits.VOCAB_SIZE)
        return min(self._named_tokens + worthwhile, allowed) // STEP * STEP

    def largest_size_on(self, training_bytes: int) -> int:
        supported = self._named_tokens + training_bytes // size_advice.BYTES_PER_LEARNED_TOKEN
        return min(self.largest_size, supported // STEP * STEP)

    def failures(self, pattern: str, *, spans_words: bool = False) -> Failures:
        """Return what a pattern fails whatever is learned, by trying a tokenizer that has learned nothing."""
        if (pattern, spans_words) not in self._failures:
            blank = self._blank(pattern)
            failures = self.requirements.quick_failures(blank)
            if spans_words:
                phrase_splitter = blank.vocabulary.with_pattern(patterns.of_phrases(blank.pattern or ""))
                blank = Tokenizer(phrase_splitter, blank.config, blank.name)
            # Training writes the files of transformers, so only the other runtimes can refuse a pattern.
            self._failures[pattern, spans_words] = runtime_failures(blank, ("tiktoken", "llama.cpp")) | failures
        return self._failures[pattern, spans_words]

    def _blank(self, pattern: str) -> Tokenizer:
        blank, _ = blank_tokenizer(self.requirements.shared.vocabulary(pattern=pattern))
        blank.name = f"bpe-{pattern}"
        return blank

    def _can_win(self, pattern: str) -> bool:
        unmet = self.requirements.unmet
        return not (unmet(self.requirements.quick_failures(self._blank(pattern))) or unmet(self.failures(pattern)))

    @cached_property
    def patterns(self) -> list[str]:
        """The patterns of plain BPE. The first is that of the other methods too, so it is the likeliest winner."""
        usual = list(_USUAL_PATTERNS)
        if not self.requirements.is_required("digits"):
            usual.reverse()  # o200k needs fewer tokens for numbers
        tried = [*usual, *filter(self._can_win, _OTHER_PATTERNS)]
        return sorted(tried, key=lambda pattern: not self._can_win(pattern))

    def check(self) -> None:
        """Refuse requirements that no new tokenizer can meet, before any text is read."""
        if not self._can_win(self.patterns[0]):
            failures = {f"bpe-{pattern}": self.failures(pattern) for pattern in (*_USUAL_PATTERNS, *_OTHER_PATTERNS)}
            raise self.requirements.conflict(failures)


@dataclass(frozen=True)
class Trials:
    """Trains the candidates on one text."""

    lineup: Lineup
    text: FairSplit
    merging: MergingOptions  # what all of them share
    largest_size: int

    def __iter__(self) -> Iterator[CandidateTokenizer]:
        """Train plain BPE with each pattern, SuperBPE, and for several languages with no mix, parity-aware BPE."""
        pattern, *other_patterns = self.lineup.patterns
        usual = self.lineup.requirements.shared.vocabulary(self.largest_size, pattern)
        tries_parity = not self.merging.mix and _has_several_languages(self.text.training)
        counted = self._count(usual, by_group=tries_parity)  # the candidates with this pattern share it
        first = self._train(f"bpe-{pattern}", usual, self.merging, counted)
        yield first
        # Tokens that span words go on paying off where words have stopped, so they start a little before that size.
        size = first.tokenizer.vocab_size
        transition = max(self.lineup.smallest_size, size * 3 // 4 // STEP * STEP)
        if size > transition:
            larger = replace(usual, vocab_size=min(self.largest_size, 2 * size))
            yield self._train(
                "superbpe", larger, replace(self.merging, method="superbpe", transition=transition), counted
            )
        if tries_parity:
            yield self._train("parity", usual, replace(self.merging, method="parity"), counted)
        del counted
        for pattern in other_patterns:
            vocabulary = replace(usual, pattern=pattern)
            yield self._train(f"bpe-{pattern}", vocabulary, self.merging, self._count(vocabulary))

    def _count(self, vocabulary: VocabularyOptions, *, by_group: bool = False) -> CountedCorpus:
        blank, _ = blank_tokenizer(vocabulary)
        with progress.trial(f"bpe-{vocabulary.pattern}"):
            return count_pretokens(self.text.training, blank.backend, self.merging, by_group)

    def _train(
        self, name: str, vocabulary: VocabularyOptions, merging: MergingOptions, counted: CountedCorpus
    ) -> CandidateTokenizer:
        """Train one candidate, and cut it to the size at which the model's cost on held-out text is lowest."""
        blank, size = blank_tokenizer(vocabulary)
        with progress.trial(name):
            method = replace(chosen_method(merging), shared_counts=counted)
            full = driver.train(method, blank, size, self.text.training, vocabulary.record() | merging.record())
            [measured] = self.text.measure([full])
        first = merging.transition + STEP if merging.transition else self.lineup.smallest_size
        sizes = [*range(first, full.vocab_size, STEP), full.vocab_size]
        rows = curve.figures_at_sizes(full.backend.bpe, measured, sizes)
        points = [(row.vocab_size, row.fair_bytes_per_token) for row in rows]

        full.name = name
        best = full.at_size(ranking.best_size(points, self.lineup.model))
        best.name = name
        best.training["settings"] = full.training["settings"] | {"vocab_size": best.vocab_size}
        best.training["secrets_left_out"] = full.training["secrets_left_out"]
        of_pattern = self.lineup.failures(str(vocabulary.pattern), spans_words=merging.method == "superbpe")
        return CandidateTokenizer(
            best,
            failures=of_pattern | self.lineup.requirements.quick_failures(best),
            curve=points,
            options=(replace(vocabulary, vocab_size=best.vocab_size), merging),
            warnings=rare_token_warnings(best.backend, blank.vocab_size, counted),
        )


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
