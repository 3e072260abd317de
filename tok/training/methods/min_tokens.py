"""The vocabulary that the bound on tokens rounds to, saved as a Unigram."""

from typing import TYPE_CHECKING

from tok.tokenizer.tokenizer_json.character_models import Frame
from tok.tokenizer.tokenizer_json.spec import Spec
from tok.training.characters.settings import Settings
from tok.training.methods.unigram import Unigram

if TYPE_CHECKING:
    from tok.pretokens.counts import PretokenCounts


class MinTokens(Unigram):
    title = "Fewest tokens"
    explanation = "Searches for the vocabulary that needs the fewest tokens, which takes a while. Saved as a Unigram."
    allows_no_pattern = False

    def vocabulary(self, frame: Frame, pretokens: "PretokenCounts", settings: Settings) -> Spec:
        from tok.training.optimum.vocabulary import train_min_tokens  # this loads Numba

        return train_min_tokens(frame, pretokens, settings, self.options.max_memory)
