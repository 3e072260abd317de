"""Unigram, which gives each token a probability and splits a word in the most probable way."""

from typing import TYPE_CHECKING

from tok.tokenizer.tokenizer_json.character_models import BYTE_TOKENS, Frame
from tok.tokenizer.tokenizer_json.spec import Spec
from tok.training.characters.settings import Settings
from tok.training.methods.character_method import CharacterMethod

if TYPE_CHECKING:
    from tok.pretokens.counts import PretokenCounts


class Unigram(CharacterMethod):
    title = "Unigram"
    explanation = "Gives each token a probability, and splits a word in the most probable way. It loses no text."

    def smallest_size(self, frame: Frame) -> int:
        return len(frame.added) + len(BYTE_TOKENS) + len(frame.name_characters)

    def vocabulary(self, frame: Frame, pretokens: "PretokenCounts", settings: Settings) -> Spec:
        from tok.training.characters.unigram import train_unigram  # this loads Numba

        return train_unigram(frame, pretokens, settings)
