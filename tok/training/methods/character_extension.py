"""The method that extends a BPE, a Unigram or a WordPiece over characters. The model type decides how."""

from tok.base.errors import OptionError
from tok.corpus.split_corpus import SplitCorpus
from tok.options.training import MergingOptions
from tok.tokenizer.backends.tokenizers_backend import TokenizersBackend
from tok.tokenizer.config import Config
from tok.tokenizer.tokenizer import Tokenizer
from tok.tokenizer.tokenizer_json import building
from tok.training.characters.settings import Settings
from tok.training.methods.bpe import PlainBpe
from tok.training.methods.character_method import PATTERN_FOR_LEARNING
from tok.training.methods.method import Learned


class CharacterExtension(PlainBpe):
    def check(self, start: Tokenizer, size: int) -> None:
        if self.options.method != MergingOptions.method:
            raise OptionError(
                "method", f"is only for extending a byte-level BPE. {start.name} stays a {start.kind} tokenizer."
            )

    def learn(self, start: Tokenizer, size: int, corpus: SplitCorpus) -> Learned:
        from tok.training.characters.extension import CharacterLearner  # this loads Numba

        counted = self.count(_splitter_for(start), corpus)
        counts, unit = counted.for_training()
        settings = Settings(size, unit, self.options.min_frequency, self.options.max_piece_bytes, corpus.threads)
        learner = CharacterLearner(settings, counted.totals["train"].documents, self.scripts, self.later_tokens)
        return self.result(start, learner.extended(start.backend, counts.learnable()), size, counted)


def _splitter_for(start: Tokenizer) -> Tokenizer:
    """Return a byte-level blank that counts text as it is, since secrets could not be found once it is normalized.

    Where `start` has no pattern, new tokens stay within words and each digit stands alone, as in training.
    """
    backend = start.backend
    matched_in_text = [name for name in backend.added_tokens if name not in backend.special_tokens and len(name) > 1]
    spec = building.blank_spec(start.pattern or PATTERN_FOR_LEARNING, [], matched_in_text)
    return Tokenizer(TokenizersBackend.of(spec), Config(), start.name)
