"""The compiled Unigram, which finds the tokens with the best sum of scores by Viterbi's algorithm.

The library may read a score's last digit otherwise than Python does, and that digit decides between `--` `-` and
`-` `--`. So a pre-token whose best two readings are about as good is left to the library, unless all sums are exact.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tok.kernels.jit import Bytes, Int32s, Int64s, inlined, item_at, leaf, put
from tok.tokenizer.fast.rules.words import has_exact_sums
from tok.tokenizer.fast.words.token_trie import NONE, Tokenized, build_trie, child_of, id_at, root_of
from tok.tokenizer.tokenizer_json.character_models import BYTE_TOKENS, UNKNOWN_PENALTY

Floats = NDArray[np.float64]

_LARGEST_SCORE = 1e30  # Sums of these cannot overflow.
_ROUNDING = 2.0**-48  # This is 16 times a float's last place.


class Unigram(NamedTuple):
    trie: Int64s
    scores: Floats
    unknown_id: int
    unknown_score: float
    byte_ids: Int32s  # empty without byte fallback
    rounding: float  # Two sums of n scores that differ by less than n * n times this may be in the other order.

    @classmethod
    def of(cls, model: dict[str, Any]) -> "Unigram | None":
        """Read a file's model. Return None if it repeats a token, lacks some bytes or has very odd scores."""
        ids = {token: token_id for token_id, (token, _) in enumerate(model["vocab"])}
        scores = np.array([score for _, score in model["vocab"]], np.float64)
        byte_ids = [ids.get(token, NONE) for token in BYTE_TOKENS] if model.get("byte_fallback") else []
        largest = float(np.abs(scores).max()) + UNKNOWN_PENALTY
        # With only positive scores, a run of unknown characters could beat the token that spells the same.
        if len(ids) < len(scores) or NONE in byte_ids or largest > _LARGEST_SCORE or scores.min() > 0:
            return None
        return cls(
            build_trie(list(ids), range(len(ids))),
            scores,
            model["unk_id"],
            float(scores.min()) - UNKNOWN_PENALTY,
            np.array(byte_ids, np.int32),
            0.0 if has_exact_sums(model) else largest * _ROUNDING,
        )

    def tokenize(self, data: Bytes, bounds: Int64s) -> Tokenized:
        size = int(np.diff(bounds).max(initial=0)) + 1
        paths = _Paths(np.empty(size), np.empty(size), np.empty(size, np.int64), np.empty(size, np.int32))
        tokenized = Tokenized.room_for(bounds)
        _tokenize(data, bounds, self, paths, tokenized)
        return tokenized


class _Paths(NamedTuple):
    """The best path from the start of a pre-token to each place in it."""

    scores: Floats
    rivals: Floats  # the best score with another last token
    starts: Int64s  # where its last token starts
    ids: Int32s  # that token, or NONE for an unknown character


@inlined
def _offer(paths: _Paths, start: int, end: int, token_id: int, token_score: float) -> None:
    """Try a last token for the path to `end`. As in the library, the earlier start wins a tie."""
    place = np.uint64(end)
    score = token_score + paths.scores[np.uint64(start)]
    paths.rivals[place] = max(paths.rivals[place], min(score, paths.scores[place]))
    if score > paths.scores[place]:
        paths.scores[place] = score
        put(paths.starts, end, start)
        put(paths.ids, end, token_id)


@inlined
def _find_paths(data: Bytes, first: int, length: int, model: Unigram, paths: _Paths) -> None:
    for place in range(length + 1):
        paths.scores[place] = paths.rivals[place] = -np.inf
    paths.scores[0] = 0
    start = 0
    while start < length:
        lead = item_at(data, first + start)
        character_end = start + 1 + (lead >= 0xC0) + (lead >= 0xE0) + (lead >= 0xF0)
        is_known = False
        node = root_of(model.trie)
        for end in range(start + 1, length + 1):
            node = child_of(model.trie, node, item_at(data, first + end - 1))
            if node == NONE:
                break
            token_id = id_at(model.trie, node)
            if token_id != NONE:
                _offer(paths, start, end, token_id, model.scores[np.uint64(token_id)])
                is_known |= end == character_end
        if not is_known:
            _offer(paths, start, character_end, NONE, model.unknown_score)
        start = character_end


@inlined
def _append_best_path(
    data: Bytes, first: int, length: int, model: Unigram, paths: _Paths, ids: Int32s, count: int
) -> tuple[int, bool]:
    """Append the ids of the best path, last first. Return the new count, and whether the library may differ."""
    margin = model.rounding * length * length
    is_unsure = False
    later_id = model.unknown_id
    end = length
    while end > 0:
        start = item_at(paths.starts, end)
        token_id = item_at(paths.ids, end)
        # The library joins the unknown token's own name to the unknown characters beside it.
        is_unsure |= paths.scores[end] - paths.rivals[end] < margin or token_id == model.unknown_id
        if token_id != NONE:
            put(ids, count, token_id)
            count += 1
        elif len(model.byte_ids):
            for at in range(first + end - 1, first + start - 1, -1):
                put(ids, count, item_at(model.byte_ids, item_at(data, at)))
                count += 1
        elif later_id != NONE:  # A run of unknown characters is one token.
            put(ids, count, model.unknown_id)
            count += 1
        later_id = token_id
        end = start
    return count, is_unsure


@inlined
def _reverse(ids: Int32s, start: int, end: int) -> None:
    for offset in range((end - start) // 2):
        early = item_at(ids, start + offset)
        put(ids, start + offset, item_at(ids, end - 1 - offset))
        put(ids, end - 1 - offset, early)


@leaf
def _tokenize(data: Bytes, bounds: Int64s, model: Unigram, paths: _Paths, out: Tokenized) -> None:
    for pretoken in range(len(bounds) - 1):
        first = bounds[pretoken]
        length = bounds[pretoken + 1] - first
        _find_paths(data, first, length, model, paths)
        count, is_unsure = _append_best_path(data, first, length, model, paths, out.ids, out.bounds[pretoken])
        _reverse(out.ids, out.bounds[pretoken], count)
        out.bounds[pretoken + 1] = count
        out.is_unsure[pretoken] = is_unsure
