"""Pruning and extending a WordPiece, in which a token that continues a word has a prefix, usually ##."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from tok.tokenizer.backends.backend import Backend
from tok.tokenizer.backends.tokenizers_backend import TokenizersBackend
from tok.tokenizer.tokenizer_json import spec as specs
from tok.tokenizer.tokenizer_json.character_models import CONTINUING
from tok.tokenizer.vocabulary.characters import CharacterVocabulary

_WORD_START = "\uffff"  # This is no character, so no token starts with it.


class WordPieceVocabulary(CharacterVocabulary):
    @classmethod
    def handles(cls, backend: Backend) -> bool:
        return super().handles(backend) and backend.kind == "WordPiece"

    @cached_property
    def prefix(self) -> str:
        return str(self.backend.spec["model"].get("continuing_subword_prefix", CONTINUING))

    def text_of(self, token: str) -> str:
        return token.removeprefix(self.prefix) or token

    def characters_of(self, token: str) -> list[str]:
        text = self.text_of(token)
        first_length = len(token) - len(text) + 1
        return [token[:first_length], *(self.prefix + character for character in text[1:])]

    def joinable(self, token: str) -> str:
        text = self.text_of(token)
        return _WORD_START + token if self.prefix and text == token else text

    def without(self, removed_ids: Iterable[int]) -> TokenizersBackend:
        new_ids = self._renumbered_without(removed_ids)
        old_vocab = specs.model_vocab(self.backend.spec)
        vocab = {token: new_ids[old_id] for token, old_id in old_vocab.items() if old_id in new_ids}
        spec = specs.with_model(self._with_mentions_updated(new_ids=new_ids), vocab=vocab)
        return TokenizersBackend.of(specs.with_added_ids_pinned(spec))

    def _spelled(self, tokens: Sequence[str]) -> list[list[int]]:
        """Encode each token with the present vocabulary.

        The library cannot start in the middle of a word, and would lose a whole token to one unknown character.
        """
        return [self._longest_matches(token) for token in tokens]

    def _longest_matches(self, token: str) -> list[int]:
        vocab = self.backend.vocab
        text = self.text_of(token)
        prefix = token.removesuffix(text)
        ids = []
        while text:
            length = next((end for end in range(len(text), 1, -1) if prefix + text[:end] in vocab), 1)
            ids.append(vocab.get(prefix + text[:length], self.backend.unknown_id))
            text, prefix = text[length:], self.prefix
        return [token_id for token_id in ids if token_id is not None]
