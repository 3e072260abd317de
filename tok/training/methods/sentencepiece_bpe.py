"""BPE over characters with byte fallback, as Llama 2 and Mistral have."""

from typing import TYPE_CHECKING

from tok.tokenizer.tokenizer_json.character_models import BYTE_TOKENS, Frame
from tok.tokenizer.tokenizer_json.spec import Spec
from tok.training.blank import NO_PATTERN
from tok.training.characters.settings import Settings
from tok.training.methods.character_method import CharacterMethod

if TYPE_CHECKING:
    from tok.pretokens.counts import PretokenCounts


class SentencePieceBpe(CharacterMethod):
    title = "SentencePiece BPE"
    explanation = (
        "Merges characters and falls back on bytes, as Llama 2 does. With no pattern it converts to a tokenizer.model."
    )
    usual_pattern = NO_PATTERN

    def smallest_size(self, frame: Frame) -> int:
        return len(frame.added) + len(BYTE_TOKENS) + 1  # The space is always a token.

    def vocabulary(self, frame: Frame, pretokens: "PretokenCounts", settings: Settings) -> Spec:
        from tok.training.characters.bpe import train_bpe  # this loads Numba

        return train_bpe(frame, pretokens, settings)
