"""How the ids of an adapted vocabulary follow from those of its source."""

from dataclasses import dataclass

from tok.tokenizer.backends.backend import Backend
from tok.tokenizer.vocabulary import vocabulary_of


@dataclass(frozen=True)
class IdMap:
    old_to_new: list[int | None]  # None for a token that was removed, and for a gap in the old ids
    new_tokens: dict[int, list[int]]  # the old ids that spell each new token
    new_size: int

    @classmethod
    def between(cls, old: Backend, new: Backend) -> "IdMap":
        old_to_new = [None if token is None else new.vocab.get(token) for token in old.token_strings]
        return cls(old_to_new, vocabulary_of(old).old_ids_of_new_tokens(new), new.vocab_size)

    @property
    def old_size(self) -> int:
        return len(self.old_to_new)
