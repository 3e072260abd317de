"""The compiled WordPiece, which takes the longest token again and again."""

from typing import Any, NamedTuple

import numpy as np

from tok.kernels.jit import Bytes, Int32s, Int64s, inlined, item_at, leaf, put
from tok.tokenizer.fast.words.token_trie import NONE, Tokenized, build_trie, child_of, id_at, root_of


class WordPiece(NamedTuple):
    trie: Int64s
    prefix: Bytes  # what a token starts with if it continues a word
    unknown_id: int
    most_characters: int  # A longer pre-token is unknown.

    @classmethod
    def of(cls, model: dict[str, Any]) -> "WordPiece | None":
        """Read a file's model. Return None if it leaves a setting to the library's default."""
        match model:
            case {"continuing_subword_prefix": str(prefix), "max_input_chars_per_word": int(most), "unk_token": name}:
                vocab = model["vocab"]
                trie = build_trie(list(vocab), list(vocab.values()))
                return cls(trie, np.array(list(prefix.encode()), np.uint8), vocab[name], min(most, 1 << 62))
        return None

    def tokenize(self, data: Bytes, bounds: Int64s) -> Tokenized:
        tokenized = Tokenized.room_for(bounds)
        _tokenize(data, bounds, self, tokenized.ids, tokenized.bounds)
        return tokenized


@inlined
def _longest_token(data: Bytes, start: int, end: int, trie: Int64s, node: int) -> tuple[int, int]:
    """Return the id and the end of the longest token below a node that starts at `start`. The id may be NONE."""
    found = NONE
    found_end = at = start
    while at < end and node != NONE:
        node = child_of(trie, node, item_at(data, at))
        at += 1
        if node != NONE and id_at(trie, node) != NONE:
            found = id_at(trie, node)
            found_end = at
    return found, found_end


@inlined
def _count_characters(data: Bytes, start: int, end: int) -> int:
    count = 0
    for at in range(start, end):
        count += item_at(data, at) & 0xC0 != 0x80
    return count


@leaf
def _tokenize(data: Bytes, bounds: Int64s, model: WordPiece, ids: Int32s, id_bounds: Int64s) -> None:
    trie = model.trie
    after_prefix = root_of(trie)
    for at in range(len(model.prefix)):
        if after_prefix != NONE:
            after_prefix = child_of(trie, after_prefix, item_at(model.prefix, at))

    for pretoken in range(len(bounds) - 1):
        at = bounds[pretoken]
        end = bounds[pretoken + 1]
        count = id_bounds[pretoken]
        node = root_of(trie)
        is_known = _count_characters(data, at, end) <= model.most_characters
        while is_known and at < end:
            token_id, at = _longest_token(data, at, end, trie, node)
            put(ids, count, token_id)
            count += 1
            node = after_prefix
            is_known = token_id != NONE
        if not is_known:  # Then the whole pre-token is one unknown token.
            put(ids, id_bounds[pretoken], model.unknown_id)
            count = id_bounds[pretoken] + 1
        id_bounds[pretoken + 1] = count
