"""WordPiece, which takes the longest token that matches again and again, as BERT does."""

from collections import Counter
from typing import TYPE_CHECKING

from tok.base.errors import TokError, listed
from tok.base.messages import Wording, opt, quoted
from tok.base.units import counted as with_noun
from tok.tokenizer.backends.tokenizers_backend import TokenizersBackend
from tok.tokenizer.tokenizer import Tokenizer
from tok.tokenizer.tokenizer_json.character_models import CONTINUING, WORDPIECE_CHARACTERS, Frame
from tok.tokenizer.tokenizer_json.spec import Spec
from tok.training.characters.settings import Settings
from tok.training.methods.character_method import CharacterMethod

if TYPE_CHECKING:
    from tok.pretokens.counts import PretokenCounts
    from tok.training.counting import CountedCorpus


class WordPiece(CharacterMethod):
    title = "WordPiece"
    explanation = "Takes the longest token that matches, as BERT does. A word with an unseen character is lost."
    unknown_token = "[UNK]"
    allows_no_pattern = False

    def smallest_size(self, frame: Frame) -> int:
        return len(frame.added) + 2 * len(WORDPIECE_CHARACTERS)

    def check(self, start: Tokenizer, size: int) -> None:
        super().check(start, size)
        for name in start.backend.added_tokens:
            if name.startswith(CONTINUING):
                raise TokError(f"In a WordPiece, {name!r} would be a token that continues a word. Choose another name.")

    def vocabulary(self, frame: Frame, pretokens: "PretokenCounts", settings: Settings) -> Spec:
        from tok.training.characters.wordpiece import train_wordpiece  # this loads Numba

        return train_wordpiece(frame, pretokens, settings)

    def losses(self, frame: Frame, backend: TokenizersBackend, counted: "CountedCorpus") -> list[str]:
        from tok.training.characters.words import character_counts  # this loads Numba

        in_corpus = sum((Counter(character_counts(counts)) for counts in counted.tables.values()), Counter[str]())
        missing = [character for character, _ in in_corpus.most_common() if character not in backend.vocab]
        if not missing:
            return []
        advice = Wording(f"{opt('method', 'unigram')} and BPE lose nothing.")
        has_only_characters = all(
            len(token.removeprefix(CONTINUING)) == 1 for token in backend.vocab.keys() - frame.added
        )
        if has_only_characters:
            advice = Wording(f"Each character takes two tokens, so raise {opt('vocab_size')}.")
        return [
            Wording(
                f"It has no token for {with_noun(len(missing), 'character')} of the corpus: "
                f"{listed(map(repr, missing), 5)}. A word that holds one becomes {frame.unknown_token}, and is lost. "
                f"{quoted(advice)}"
            )
        ]
