"""The edits that a model type can offer. To add a model type, subclass `EditableVocabulary` and list it."""

from collections.abc import Iterable, Mapping, Sequence
from enum import Enum
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from tok.tokenizer.backends.backend import Backend


class Edit(Enum):
    """Something that a user can ask of a vocabulary. Each value is the end of the sentence that refuses it."""

    RENAME = "which cannot have its tokens renamed"
    CUT = "and only a BPE with a list of merges can be cut to a smaller size"
    SWEEP = "and only a BPE with a list of merges can be cut to smaller sizes"
    PRUNE = "and only a BPE, a Unigram or a WordPiece can be pruned"
    EXTEND = "and only a Unigram, a WordPiece or a BPE with no marks for the ends of words can be extended"


class EditableVocabulary:
    """A backend's vocabulary, and the ways to change it. Every change returns a new backend.

    A subclass names what it supports in `edits`, and implements the methods that those edits need. `Tokenizer.require`
    refuses any other edit before work starts. This class supports none, and serves the backends that no subclass does.
    """

    edits: ClassVar[frozenset[Edit]] = frozenset()

    def __init__(self, backend: Backend) -> None:
        self.backend = backend

    @classmethod
    def handles(cls, backend: Backend) -> bool:
        """Say whether the backend is of this model type."""
        return True

    # Renaming

    def renamed(self, names: Mapping[str, str]) -> Backend:
        """Give added tokens new names, and keep their ids."""
        raise NotImplementedError

    # Cutting and pruning

    @property
    def removable_ids(self) -> NDArray[np.int32]:
        """The tokens that a smaller vocabulary may lose. A cut removes them from the end of this list."""
        raise NotImplementedError

    @property
    def smallest_size(self) -> int:
        """The vocabulary size once every removable token is gone."""
        return self.largest_size - len(self.removable_ids)

    @property
    def largest_size(self) -> int:
        """The vocabulary size, not counting gaps in the ids."""
        return len(set(self.backend.vocab.values()))

    def parts(self) -> dict[int, list[int]]:
        """Return, for each id, the tokens that it is built from. They must stay while it does, and then replace it."""
        raise NotImplementedError

    def without(self, removed_ids: Iterable[int]) -> Backend:
        """Remove some tokens, and renumber the others in order with no gaps."""
        raise NotImplementedError

    def cut_to(self, size: int) -> Backend:
        """Keep the first removable tokens, as many as fit a size from `smallest_size` to `largest_size`."""
        return self.without(self.removable_ids[size - self.smallest_size :].tolist())

    # Extending

    def with_merges(self, merges: Iterable[Sequence[int]]) -> Backend:
        """Add a token for each pair of ids, in order. A pair may name a token that an earlier pair added."""
        raise NotImplementedError

    def with_words(self, words: Sequence[str]) -> tuple[Backend, list[str]]:
        """Make each word one token where it stands alone, and return warnings about what else that changes."""
        raise NotImplementedError

    def with_added_tokens(self, names: Sequence[str], *, special: bool) -> Backend:
        """Add tokens that are matched before text is split. They take the next ids."""
        raise NotImplementedError

    def with_pattern(self, pattern: str) -> Backend:
        """Keep the tokens, and split text into pre-tokens by another regular expression."""
        raise NotImplementedError

    def old_ids_of_new_tokens(self, edited: Backend) -> dict[int, list[int]]:
        """Return, for each token that `edited` has added, the ids that spell it in this vocabulary."""
        raise NotImplementedError
