"""The structure of a BPE: which merge builds each token, and in what order."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tok.base.errors import TokError
from tok.tokenizer.tokenizer_json import spec as specs

_NEVER = 1 << 62
_MERGES_AT_ONCE = 2000  # their strings then stay in the processor's cache, and take no memory to speak of


class Node(NamedTuple):
    """How a token is built. A leaf has no parts, and a token that only a whole-piece lookup finds has no rank."""

    id: int
    rank: int | None = None
    parts: tuple["Node", ...] = ()


class Bpe:
    def __init__(self, spec: specs.Spec, vocab: dict[str, int], added: set[int]) -> None:
        model = spec["model"]
        self.vocab, self.added = vocab, added
        self.model_vocab: dict[str, int] = model["vocab"]
        self.size = max(vocab.values()) + 1
        self.ignore_merges = bool(model.get("ignore_merges"))
        self._has_affixes = bool(model.get("continuing_subword_prefix") or model.get("end_of_word_suffix"))
        skip = len(model.get("continuing_subword_prefix") or "")
        listed = model["merges"]
        self.merges: NDArray[np.int32] = np.empty((len(listed), 3), np.int32)  # left, right, result
        try:
            for first in range(0, len(listed), _MERGES_AT_ONCE):
                lefts, rights = zip(*specs.as_pairs(listed[first : first + _MERGES_AT_ONCE]), strict=True)
                joined = map(str.__add__, lefts, [right[skip:] for right in rights] if skip else rights)
                for column, side in zip(self.merges[first:].T, (lefts, rights, joined), strict=True):
                    column[: len(lefts)] = list(map(vocab.__getitem__, side))
        except (KeyError, ValueError, TypeError) as error:
            raise TokError(f"A merge is malformed, or names a token that the vocabulary lacks: {error}.") from None

    @cached_property
    def order(self) -> NDArray[np.int32]:
        """The tokens that a smaller size may lose, earliest first. The others are base symbols or added."""
        results = self.merges[:, 2]
        built = results[np.sort(np.unique(results, return_index=True)[1])]
        if self.ignore_merges:  # tokens with no merge can then be found whole, and stand where their id puts them
            merged = set(built.tolist())
            unmerged = {token: i for token, i in self.vocab.items() if i not in merged}
            whole = sorted(i for token, i in unmerged.items() if len(token) > 1 and token[:3] != "<0x")
            built = np.insert(built, np.searchsorted(np.maximum.accumulate(built), whole), whole)
        return built[~np.isin(built, list(self.added))]

    @cached_property
    def smallest_size(self) -> int:
        return len(set(self.vocab.values())) - len(self.order)

    @property
    def largest_size(self) -> int:
        """Without the gaps in its ids."""
        return self.smallest_size + len(self.order)

    @cached_property
    def parts(self) -> NDArray[np.int32]:
        """By id, the two earlier tokens that build it; -1 where there are none."""
        parts = np.full((self.size, 2), -1, np.int32)
        has_one_merge_a_token = len(np.unique(self.merges[:, 2])) == len(self.merges)
        if has_one_merge_a_token and not self.ignore_merges:
            parts[self.merges[:, 2]] = self.merges[:, :2]
        elif not self._has_affixes:
            last_rank = dict(zip(self.merges[:, 2].tolist(), range(len(self.merges)), strict=True))
            for spelling, token_id in self.vocab.items():
                nodes = self.replay(spelling, last_rank.get(token_id, -1))
                if len(nodes) == 1 and nodes[0].parts:
                    parts[token_id] = [part.id for part in nodes[0].parts]
        position = np.full(self.size + 1, -1)
        position[self.order] = np.arange(len(self.order))
        parts[position[parts].max(axis=1) >= position[:-1]] = -1
        return parts

    @cached_property
    def irregular(self) -> NDArray[np.int32]:
        """Tokens that no one merge of two earlier tokens builds. With none, one pass gives every size."""
        merged_and_added = np.intersect1d(self.merges[:, 2], list(self.added)).astype(np.int32)
        shared = np.flatnonzero(np.bincount(list(self.vocab.values())) > 1).astype(np.int32)
        return np.concatenate([self.order[self.parts[self.order, 0] < 0], merged_and_added, shared, self._built_late()])

    def _built_late(self) -> NDArray[np.int32]:
        """Tokens with a further merge, or the same one again, after another token's. A cut would keep that merge."""
        results = self.merges[:, 2]
        return np.flatnonzero(np.bincount(results[np.diff(results, prepend=-1) != 0]) > 1).astype(np.int32)

    def replay(self, spelling: str, last_rank: int = _NEVER) -> list[Node]:
        """Run the merges on one piece, up to a rank."""
        nodes = [Node(self.vocab[symbol]) for symbol in spelling if symbol in self.vocab]
        ranks = [self._rank(nodes, at) for at in range(len(nodes) - 1)]
        while ranks and (rank := min(ranks)) <= last_rank and rank != _NEVER:
            at = ranks.index(rank)
            nodes[at : at + 2] = [Node(self._results[rank], rank, (nodes[at], nodes[at + 1]))]
            del ranks[at]
            for near in range(max(at - 1, 0), min(at + 1, len(ranks))):
                ranks[near] = self._rank(nodes, near)
        return nodes

    def tree(self, token_id: int, spelling: str) -> Node:
        if self._has_affixes:
            builders = np.flatnonzero(self.merges[:, 2] == token_id)
            if not len(builders):
                return Node(token_id)
            return Node(token_id, int(builders[0]), tuple(self.tree(int(i), "") for i in self.merges[builders[0], :2]))
        if token_id in self.added or spelling.startswith("<0x"):
            return Node(token_id)
        nodes = self.replay(spelling)
        return nodes[0] if [node.id for node in nodes] == [token_id] else Node(token_id, None, tuple(nodes))

    def unreachable(self) -> list[int]:
        """Ordinary tokens that no text encodes to, since the merges on their own bytes end elsewhere."""
        if self.ignore_merges or self._has_affixes:
            return []
        ordinary = ((spelling, i) for spelling, i in self.vocab.items() if i not in self.added and len(spelling) > 1)
        return [i for spelling, i in ordinary if (node := self.tree(i, spelling)).parts and node.rank is None]

    def _rank(self, nodes: Sequence[Node], at: int) -> int:
        return self._ranks.get((nodes[at].id, nodes[at + 1].id), _NEVER)

    @cached_property
    def _ranks(self) -> dict[tuple[int, int], int]:
        return {(left, right): rank for rank, (left, right) in enumerate(self.merges[:, :2].tolist())}

    @cached_property
    def _results(self) -> list[int]:
        return self.merges[:, 2].tolist()  # type: ignore[return-value,unused-ignore]
