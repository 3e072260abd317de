"""What the model types share whose tokens are made of whole characters, as a `tokenizer.json` holds them."""

from collections.abc import Container, Iterable, Iterator, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from tok.base.errors import OptionError, TokError, listed
from tok.base.messages import opt
from tok.tokenizer.backends.backend import Backend
from tok.tokenizer.backends.tokenizers_backend import TokenizersBackend
from tok.tokenizer.config import Config
from tok.tokenizer.tokenizer_json import building
from tok.tokenizer.tokenizer_json import spec as specs
from tok.tokenizer.tokenizer_json.alphabet import SPACE_MARK
from tok.tokenizer.tokenizer_json.character_models import BYTE_TOKENS, READ_AS_BYTES
from tok.tokenizer.tokenizer_json.engine import Engine, Ids
from tok.tokenizer.vocabulary.editable import Edit
from tok.tokenizer.vocabulary.json_file import JsonVocabulary
from tok.tokenizer.wrapping import Wrapping

# This stands before a text while it is normalized, so that the text gets no prefix space and loses none of its own.
_LEAD = "0"
_END_OF_WORD, _END_OF_TEXT = b"\xfe", b"\xff"  # UTF-8 has neither
_TEXTS_AT_ONCE = 10_000  # The library takes far more memory for each than its ids do.


class CharacterVocabulary(JsonVocabulary):
    """A vocabulary whose tokens are made of whole characters.

    A word is what the model sees of a text at one time: it is normalized, and may have ▁ for its space.
    """

    edits = JsonVocabulary.edits | {Edit.PRUNE, Edit.EXTEND}

    @classmethod
    def handles(cls, backend: Backend) -> bool:
        return isinstance(backend, TokenizersBackend) and not backend.has_byte_level_step and not backend.why_no_json

    # Tokens and words

    @cached_property
    def falls_back_on_bytes(self) -> bool:
        return bool(self.backend.spec["model"].get("byte_fallback")) and self.backend.vocab.keys() >= set(BYTE_TOKENS)

    @property
    def adds_prefix_space(self) -> bool:
        return b"".join(self.backend.pretokenizer.pretokens("x")).startswith(SPACE_MARK.encode())

    @cached_property
    def ordinary_tokens(self) -> dict[str, int]:
        """The tokens that stand for their own text, with their ids."""
        backend = self.backend
        named = {*backend.added_tokens.values(), backend.unknown_id}
        return {
            token: token_id
            for token, token_id in backend.vocab.items()
            if token_id not in named and token not in READ_AS_BYTES
        }

    def text_of(self, token: str) -> str:
        """Return the part of a word that a token stands for."""
        return token

    def characters_of(self, token: str) -> Iterable[str]:
        """Return the tokens of one character that would spell a token or a word."""
        return token

    def joined(self, left: str, right: str) -> str:
        """Return the token that stands for two neighbours."""
        return left + self.text_of(right)

    def joinable(self, token: str) -> str:
        """Spell a token so that the spellings of two neighbours add up to that of the token which joins them."""
        return token

    def words_of(self, texts: Sequence[str]) -> Iterator[list[str]]:
        """Yield the words that each text becomes when it stands in the middle of a longer one."""
        for batch in _batches(texts):
            split = self.backend.pretokenizer.split([_LEAD + text for text in batch])
            data = np.insert(split.data, split.bounds[1:], ord(_END_OF_WORD)).tobytes()
            for text in data.split(_END_OF_TEXT):
                _, _, words = text.partition(_LEAD.encode())
                yield [word.decode() for word in words.split(_END_OF_WORD) if word]

    def encode_words(self, words: Sequence[str]) -> list[Ids]:
        """Return the ids that the model alone gives each word."""
        engine = Engine(building.assemble(self.backend.spec["model"], [], [], []))
        return [ids for batch in _batches(words) for ids in engine.encode_as_library(batch)]

    # Pruning

    @cached_property
    def removable_ids(self) -> NDArray[np.int32]:
        """The tokens that may be removed. Every character stays, so that their text can still be spelled."""
        wrapping = Wrapping.of(self.backend, Config())
        padding = self.backend.spec.get("padding") or {}
        staying = {*wrapping.before, *wrapping.after, padding.get("pad_id")}
        longer = {token: each for token, each in self.ordinary_tokens.items() if len(self.text_of(token)) > 1}
        self.check_can_be_spelled(longer)
        return np.array(sorted(set(longer.values()) - staying), np.int32)

    def parts(self) -> dict[int, list[int]]:
        return {token_id: [] for token_id in self.backend.vocab.values()}

    def check_can_be_spelled(self, tokens: Iterable[str]) -> None:
        """Refuse to prune if text could become unknown without these tokens."""
        if self.falls_back_on_bytes:
            return
        characters = {character for token in tokens for character in self.characters_of(token)}
        if missing := sorted(filter(self._can_reach_the_model, characters - self.backend.vocab.keys())):
            raise TokError(
                f"It has no token for {listed(map(repr, missing), 5)} alone, only longer ones. Pruning could turn "
                "text with such characters into unknown tokens, so Tok does not prune it."
            )

    def _can_reach_the_model(self, character: str) -> bool:
        """Say whether a character survives the normalizer. A capital letter does not, if text is lowercased."""
        text = self.text_of(character)
        [words] = self.words_of([text + _LEAD])
        return text in "".join(words)

    # Extending

    def with_tokens(self, tokens: Sequence[str]) -> TokenizersBackend:
        """Add tokens under the next ids. In a BPE they are characters, since anything longer needs a merge."""
        new_ids = {token: token_id for token_id, token in enumerate(tokens, self.backend.vocab_size)}
        return TokenizersBackend.of(specs.with_model(self.backend.spec, vocab=self.backend.vocab | new_ids))

    def with_words(self, words: Sequence[str]) -> tuple[TokenizersBackend, list[str]]:
        """Add each word as the model sees it after a space, and with no space before it."""
        texts = [text for word in words if word not in self.backend.added_tokens for text in (f" {word}", word)]
        seen = dict(zip(texts, self.words_of(texts), strict=True))
        if cut := [text.strip() for text, found in seen.items() if text.startswith(" ") and len(found) != 1]:
            problem = f"holds {listed(cut, 5)}, which this tokenizer cuts or drops before it looks for tokens."
            raise OptionError("words", f"{problem} Leave them out, or give them as {opt('added_token')}.")
        whole = dict.fromkeys(found[0] for found in seen.values() if len(found) == 1)
        for word in whole:
            self._check_not_a_name(word)
        characters = _new_among((each for word in whole for each in self.characters_of(word)), self.backend.vocab)
        return type(self)(self.with_tokens(characters))._with_whole_words(list(whole)), []

    def _check_not_a_name(self, token: str) -> None:
        if token in READ_AS_BYTES or (token in self.backend.vocab and token not in self.ordinary_tokens):
            raise OptionError("words", f"would need {token!r} as an ordinary token, but that name is reserved.")

    def _with_whole_words(self, words: Sequence[str]) -> TokenizersBackend:
        """Make each word one token. All their characters are tokens."""
        return self.with_tokens(_new_among(words, self.backend.vocab))

    def old_ids_of_new_tokens(self, edited: Backend) -> dict[int, list[int]]:
        new = {token: token_id for token, token_id in edited.vocab.items() if token not in self.backend.vocab}
        names = [token for token in new if token in edited.added_tokens]
        tokens = [token for token in new if token not in edited.added_tokens]
        spelled = [*self._spelled(tokens), *self.backend.encode_ordinary(names)] if new else []
        return dict(sorted((new[token], ids) for token, ids in zip([*tokens, *names], spelled, strict=True)))

    def _spelled(self, tokens: Sequence[str]) -> list[list[int]]:
        """Return the ids that stand for the same text as each of these tokens, which the vocabulary lacks."""
        return [ids.tolist() for ids in self.encode_words(tokens)]


def _batches(texts: Sequence[str]) -> Iterator[Sequence[str]]:
    return (texts[start : start + _TEXTS_AT_ONCE] for start in range(0, len(texts), _TEXTS_AT_ONCE))


def _new_among(tokens: Iterable[str], vocab: Container[str]) -> list[str]:
    return [token for token in dict.fromkeys(tokens) if token not in vocab]
