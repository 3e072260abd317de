"""WordPiece, learned as tokenizers learns it: by BPE in which a word's first character differs from a later one."""

import numpy as np

from tok.pretokens.counts import PretokenCounts
from tok.tokenizer.tokenizer_json.alphabet import SPACE_MARK
from tok.tokenizer.tokenizer_json.character_models import (
    CONTINUING,
    MAX_WORD_CHARACTERS,
    WORDPIECE_CHARACTERS,
    Frame,
    wordpiece_spec,
)
from tok.tokenizer.tokenizer_json.spec import Spec
from tok.training.characters.bpe import merged_pairs
from tok.training.characters.settings import Settings
from tok.training.characters.words import Words, character_counts
from tok.training.kernel.symbols import GAP, split_long

_WORD_START = SPACE_MARK  # marks the tokens that start a word while they are learned, since no alphabet has it


def train_wordpiece(frame: Frame, pretokens: PretokenCounts, settings: Settings) -> Spec:
    room = settings.size - len(frame.added)
    # A word with a character that has no token is lost, so characters come before any longer token.
    by_need = dict.fromkeys([*WORDPIECE_CHARACTERS, *filter(frame.allows, character_counts(pretokens))])
    alphabet = sorted(list(by_need)[: room // 2])
    words = _cut_as_the_file_does(Words.of(pretokens, alphabet, settings.max_piece_bytes), alphabet.index("#"))

    starts = words.bounds[:-1]
    words.ids[starts[words.ids[starts] != GAP]] += len(alphabet)
    characters = [*alphabet, *(_WORD_START + character for character in alphabet)]
    reserved = [*frame.reserved, *(_WORD_START + name for name in frame.reserved)]
    merges = merged_pairs(words, characters, room - len(characters), settings.min_count, reserved)
    return wordpiece_spec(frame, [_as_written(token) for token in (*characters, *map("".join, merges))])


def _cut_as_the_file_does(words: Words, number_sign: int) -> Words:
    is_sign = words.ids == number_sign
    words = words.cut_before(1 + np.flatnonzero(is_sign[:-1] & is_sign[1:]))
    return Words(words.ids, *split_long(words.bounds, words.counts, MAX_WORD_CHARACTERS))


def _as_written(token: str) -> str:
    return token[1:] if token.startswith(_WORD_START) else CONTINUING + token
