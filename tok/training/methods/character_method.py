"""What the methods share whose tokens are made of whole characters."""

from abc import abstractmethod
from typing import TYPE_CHECKING, ClassVar

from tok.base.errors import OptionError, TokError
from tok.base.messages import Wording, opt, quoted
from tok.base.units import counted as with_noun
from tok.corpus.split_corpus import SplitCorpus
from tok.options.training import VocabularyOptions
from tok.pretokens import patterns
from tok.tokenizer.backends.tokenizers_backend import TokenizersBackend
from tok.tokenizer.tokenizer import Tokenizer
from tok.tokenizer.tokenizer_json import building
from tok.tokenizer.tokenizer_json import spec as specs
from tok.tokenizer.tokenizer_json.alphabet import SPACE_MARK
from tok.tokenizer.tokenizer_json.character_models import READ_AS_BYTES, Frame
from tok.tokenizer.tokenizer_json.engine import Engine
from tok.tokenizer.tokenizer_json.spec import Spec
from tok.training.blank import NO_PATTERN, NO_PATTERN_REFUSAL, blank_tokenizer
from tok.training.characters.settings import Settings
from tok.training.methods.method import Learned, Method, TokenCounts

if TYPE_CHECKING:
    from tok.pretokens.counts import PretokenCounts
    from tok.training.counting import CountedCorpus

# A tokenizer with no pattern still learns only within words. As for Llama 2, each digit stands alone.
PATTERN_FOR_LEARNING = patterns.NAMED["qwen35"]
_PRETOKENS_AT_ONCE = 20_000


class CharacterMethod(Method):
    """Counts pre-tokens with a byte-level blank, as BPE does, and learns a vocabulary of another model type."""

    unknown_token: ClassVar[str] = "<unk>"  # Libraries need one, even where byte fallback leaves it unused.
    allows_no_pattern = True
    can_extend = False
    made_from = "strings"

    @abstractmethod
    def vocabulary(self, frame: Frame, pretokens: "PretokenCounts", settings: Settings) -> Spec:
        """Learn the content of the `tokenizer.json` from counted pre-tokens."""

    @abstractmethod
    def smallest_size(self, frame: Frame) -> int:
        """Return the number of tokens that it has before it learns any."""

    def blank(self, options: VocabularyOptions) -> tuple[Tokenizer, int]:
        return blank_tokenizer(self.with_defaults(options), self.unknown_token)

    def check(self, start: Tokenizer, size: int) -> None:
        if not start.config.unk_token or start.vocab_size > len(start.backend.added_tokens) + 256:
            raise OptionError("method", f"{self.options.method} only trains a new tokenizer. To extend one, use bpe.")
        frame = frame_of(start)
        if frame.pattern is None and not self.allows_no_pattern:
            raise OptionError("pattern", f"{quoted(NO_PATTERN_REFUSAL)}")
        for name in frame.added:
            if len(name) == 1 or name in READ_AS_BYTES:
                raise TokError(
                    f"With {opt('method', self.options.method)}, {name!r} would also stand for ordinary text. "
                    "Choose another name, such as <|name|>."
                )
            if frame.pattern is None and (" " in name or SPACE_MARK in name):
                raise TokError(
                    f"With {opt('pattern', NO_PATTERN)}, a space is written as {SPACE_MARK}, so the name {name!r} can "
                    "hold neither. Choose another name, or a pattern."
                )
        smallest = self.smallest_size(frame)
        if size < smallest:
            raise OptionError(
                "vocab_size", f"must be at least {smallest} with {opt('method', self.options.method)}, not {size}."
            )

    def count(self, start: Tokenizer, corpus: SplitCorpus, *, by_group: bool = False) -> "CountedCorpus":
        if start.pattern is None:
            start = Tokenizer(start.vocabulary.with_pattern(PATTERN_FOR_LEARNING), start.config, start.name)
        return super().count(start, corpus, by_group=by_group)

    def learn(self, start: Tokenizer, size: int, corpus: SplitCorpus) -> Learned:
        counted = self.count(start, corpus)
        counts, unit = counted.for_training()
        frame = frame_of(start)
        settings = Settings(size, unit, self.options.min_frequency, self.options.max_piece_bytes, corpus.threads)
        backend = TokenizersBackend.of(self.vocabulary(frame, counts.learnable(), settings))
        learned = self.result(start, backend, size, counted)
        learned.warnings += self.losses(frame, backend, counted)
        if frame.pattern and learned.pretokens_cover_corpus and not corpus.can_be_reread:
            learned.tokens = _tokens_of_pretokens(backend, counted)  # Reading again is faster, where it is possible.
        return learned

    def losses(self, frame: Frame, backend: TokenizersBackend, counted: "CountedCorpus") -> list[str]:
        """Warn of the corpus's text that will not decode to itself."""
        from tok.training.characters.words import character_counts  # this loads Numba

        if frame.pattern:
            return []
        marks = sum(character_counts(counts).get(SPACE_MARK, 0) for counts in counted.tables.values())
        if not marks:
            return []
        return [
            Wording(
                f"The corpus holds {SPACE_MARK} {with_noun(marks, 'time')}, which decodes as a space, as in every "
                f"SentencePiece model. With {opt('pattern', 'o200k')} or another pattern it is kept."
            )
        ]


def _tokens_of_pretokens(backend: TokenizersBackend, counted: "CountedCorpus") -> TokenCounts:
    """Return the tokens of the corpus by split and group, by encoding each distinct pre-token once."""
    _pattern, *other_splits = specs.steps(backend.spec["pre_tokenizer"])
    engine = Engine(backend.spec | {"pre_tokenizer": building.sequence("pretokenizers", other_splits)})
    tokens: TokenCounts = {"train": {}, "val": {}}
    for (split, _, group), pretokens in counted.tables.items():
        counts = pretokens.counts
        numbers = counts.nonzero()[0]
        for first in range(0, len(numbers), _PRETOKENS_AT_ONCE):
            some = numbers[first : first + _PRETOKENS_AT_ONCE]
            rows = engine.encode([pretokens.table.pretoken(number).decode() for number in some.tolist()])
            tokens[split][group] = tokens[split].get(group, 0) + int(counts[some] @ list(map(len, rows)))
    return tokens


def frame_of(blank: Tokenizer) -> Frame:
    """Return the frame of a blank that `CharacterMethod.blank` has made."""
    assert isinstance(blank.backend, TokenizersBackend) and blank.config.unk_token
    return Frame(blank.backend.spec, blank.pattern, blank.config.unk_token)
