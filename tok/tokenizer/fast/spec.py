"""All that the compiled path needs to know of a tokenizer."""

from collections.abc import Callable, Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Prefix(IntEnum):
    """When a space is put before each stretch of text between added tokens."""

    NEVER = 0
    ALWAYS = 1
    UNLESS_THERE = 2


class Role(IntEnum):
    """What it means to find a string in a text."""

    RAW = 0  # an added token that tokenizers looks for in its first round
    NORMALISED = 1  # one of its second round
    IGNORED = 2  # a special that is read as text
    UNUSUAL = 3  # the text is left to the library


class Added(NamedTuple):
    content: str
    id: int
    role: Role
    is_special: bool


class CharacterBpe(NamedTuple):
    """Its first symbols are characters, and a character that it lacks is spelled in bytes."""

    tokens: dict[str, int]  # less the bytes and the added tokens
    byte_ids: list[int]
    merges: Callable[[], NDArray[np.int32]]  # left, right, result, and a rank, which several may share


class FastPathSpec(NamedTuple):
    model: str | CharacterBpe  # a byte-level BPE's scanner, or a BPE that has no pattern
    added: Sequence[Added] = ()
    unusual: Sequence[bytes] = ()  # a text that holds one is left to the library
    composes: bool = False  # to NFC. A text that this may change is left to the library too
    prefix: Prefix = Prefix.NEVER
    strips_space: bool = False  # the first one, in decoding
