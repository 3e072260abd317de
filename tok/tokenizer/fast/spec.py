"""Everything that the fast path needs to know about a tokenizer."""

from collections.abc import Callable, Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tok.tokenizer.tokenizer_json.spec import Spec, Step

WORD_SEPARATOR = "\ufdd0"  # Unicode keeps this noncharacter for a program's own use.


class Prefix(IntEnum):
    """When a space is put before each stretch of text between added tokens."""

    NEVER = 0
    ALWAYS = 1
    UNLESS_THERE = 2


class MatchKind(IntEnum):
    """What the fast path does when it finds a certain string in a text."""

    RAW = 0  # It is an added token that tokenizers looks for before normalizing.
    NORMALIZED = 1  # It is an added token that tokenizers looks for after normalizing.
    IGNORED = 2  # It is a special token that is read as plain text.
    UNUSUAL = 3  # The whole text is left to the library.


class AddedToken(NamedTuple):
    content: str
    id: int
    kind: MatchKind
    is_special: bool


class CharacterBpe(NamedTuple):
    """A BPE that starts from characters, and falls back on bytes for a character that it lacks."""

    tokens: dict[str, int]  # without the byte tokens and the added tokens
    byte_ids: list[int]
    merges: Callable[[], NDArray[np.int32]]  # returns rows of left, right, result and rank; ranks may be tied


class CharacterSteps(NamedTuple):
    """Steps that treat each character of a word on its own, unless Unicode joins it to a neighbour."""

    normalizers: list[Step]
    pre_tokenizers: list[Step]
    prefix: str = ""  # what is then put before each pre-token
    splits_at_spaces: bool = False  # whether each run of spaces after those steps ends a pre-token


class Words(NamedTuple):
    """A tokenizer of any model type whose text can be cut into words that are each encoded on their own."""

    # This is a scanner's name, a table of the pairs of bytes to cut between, or None for the pairs that no token holds.
    cuts: str | NDArray[np.uint8] | None
    spec: Spec  # the `tokenizer.json` that gives one word's ids
    character_steps: CharacterSteps | None  # what it does before its model, if a kernel can do the same


class FastPathSpec(NamedTuple):
    model: str | CharacterBpe | Words  # A string is the name of a byte-level BPE's scanner.
    added_tokens: Sequence[AddedToken] = ()
    unusual: Sequence[bytes] = ()  # A text that holds one of these is left to the library.
    composes: bool = False  # whether it normalizes to NFC; a text that this may change is left to the library
    prefix: Prefix = Prefix.NEVER
    strips_space: bool = False  # whether decoding removes a space at the start
