"""The structure of a BPE: which merge builds each token, and in what order."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tok.base.errors import TokError
from tok.tokenizer.tokenizer_json import spec as specs

_NO_RANK = 1 << 62
_MERGES_AT_ONCE = 2000  # Their strings then stay in the processor's cache, and take little memory.


class Node(NamedTuple):
    """How a token is built. A leaf has no parts, and a token that no merge completes has no rank."""

    id: int
    rank: int | None = None
    parts: tuple["Node", ...] = ()


class Bpe:
    def __init__(self, spec: specs.Spec, vocab: dict[str, int], added_ids: set[int]) -> None:
        model = spec["model"]
        self.vocab = vocab  # with the added tokens
        self.model_vocab: dict[str, int] = model["vocab"]
        self.added_ids = added_ids
        self.size = max(vocab.values()) + 1
        self.ignore_merges = bool(model.get("ignore_merges"))  # whether a whole pre-token is looked up first
        self.has_affixes = bool(model.get("continuing_subword_prefix") or model.get("end_of_word_suffix"))
        self.stored_merges = model["merges"]  # as the file writes them
        self._model = model

    @cached_property
    def merges(self) -> NDArray[np.int32]:
        """A row for each merge, with the ids of its left token, its right token and its result."""
        return _merge_ids(self._model, self.vocab)

    @cached_property
    def order(self) -> NDArray[np.int32]:
        """The tokens that a smaller size may lose, earliest first. The others are base symbols or added tokens."""
        results = self.merges[:, 2]
        _, first_ranks = np.unique(results, return_index=True)
        order = results[np.sort(first_ranks)]
        if self.ignore_merges:  # Tokens that no merge builds can then be used too. They go where their ids put them.
            built = set(order.tolist())
            unbuilt = sorted(
                token_id
                for token, token_id in self.vocab.items()
                if token_id not in built and len(token) > 1 and not token.startswith("<0x")
            )
            places = np.searchsorted(np.maximum.accumulate(order), unbuilt)
            order = np.insert(order, places, unbuilt)
        return order[~np.isin(order, list(self.added_ids))]

    @cached_property
    def largest_size(self) -> int:
        """The vocabulary size, not counting gaps in the ids."""
        return len(set(self.vocab.values()))

    @property
    def smallest_size(self) -> int:
        """The number of base symbols and added tokens."""
        return self.largest_size - len(self.order)

    @cached_property
    def parts(self) -> NDArray[np.int32]:
        """For each id, the two earlier tokens that build it, or -1 twice if there are none."""
        results = self.merges[:, 2]
        parts = np.full((self.size, 2), -1, np.int32)
        has_one_merge_per_token = len(np.unique(results)) == len(results)
        if has_one_merge_per_token and not self.ignore_merges:
            parts[results] = self.merges[:, :2]
        elif not self.has_affixes:
            last_rank = {token_id: rank for rank, token_id in enumerate(results.tolist())}
            for token, token_id in self.vocab.items():
                nodes = self._apply_merges(token, last_rank.get(token_id, -1))
                if len(nodes) == 1 and nodes[0].parts:
                    parts[token_id] = [part.id for part in nodes[0].parts]

        position = np.full(self.size + 1, -1)  # The spare place at the end serves the parts that are -1.
        position[self.order] = np.arange(len(self.order))
        has_no_earlier_parts = position[parts].max(axis=1) >= position[:-1]
        parts[has_no_earlier_parts] = -1
        return parts

    @cached_property
    def irregular(self) -> NDArray[np.int32]:
        """The tokens that no single merge of two earlier tokens builds. With none, one pass measures every size."""
        results = self.merges[:, 2]
        without_parts = self.order[self.parts[self.order, 0] < 0]
        built_and_added = np.intersect1d(results, list(self.added_ids))
        shared = np.flatnonzero(np.bincount(list(self.vocab.values())) > 1)
        # These have another merge after some other token's, and a cut would keep that merge.
        starts_a_run = np.diff(results, prepend=-1) != 0
        built_again = np.flatnonzero(np.bincount(results[starts_a_run]) > 1)
        return np.concatenate([without_parts, built_and_added, shared, built_again]).astype(np.int32)

    def tree(self, token_id: int, token: str) -> Node:
        """Return how a token is built. If its own text encodes to other tokens, those are its parts."""
        if self.has_affixes:
            return self._tree_of_first_merges(token_id)
        if token_id in self.added_ids or token.startswith("<0x"):
            return Node(token_id)
        nodes = self._apply_merges(token)
        if [node.id for node in nodes] == [token_id]:
            return nodes[0]
        return Node(token_id, None, tuple(nodes))

    def unreachable(self) -> list[int]:
        """Return the ordinary tokens that no text encodes to, because the merges on their own text end elsewhere."""
        if self.ignore_merges or self.has_affixes:
            return []
        unreachable = []
        for token, token_id in self.vocab.items():
            if token_id not in self.added_ids and len(token) > 1:
                tree = self.tree(token_id, token)
                if tree.parts and tree.rank is None:
                    unreachable.append(token_id)
        return unreachable

    def _tree_of_first_merges(self, token_id: int) -> Node:
        ranks = np.flatnonzero(self.merges[:, 2] == token_id)
        if not len(ranks):
            return Node(token_id)
        left, right, _ = self.merges[ranks[0]].tolist()
        return Node(token_id, int(ranks[0]), (self._tree_of_first_merges(left), self._tree_of_first_merges(right)))

    def _apply_merges(self, pretoken: str, last_rank: int = _NO_RANK) -> list[Node]:
        """Encode one pre-token with the merges up to `last_rank`, and return the tree of each token."""
        nodes = [Node(self.vocab[symbol]) for symbol in pretoken if symbol in self.vocab]
        ranks = [self._rank_at(nodes, at) for at in range(len(nodes) - 1)]
        while ranks:
            rank = min(ranks)
            if rank > last_rank or rank == _NO_RANK:
                break
            at = ranks.index(rank)
            nodes[at : at + 2] = [Node(self._result_by_rank[rank], rank, (nodes[at], nodes[at + 1]))]
            del ranks[at]
            if at > 0:
                ranks[at - 1] = self._rank_at(nodes, at - 1)
            if at < len(ranks):
                ranks[at] = self._rank_at(nodes, at)
        return nodes

    def _rank_at(self, nodes: Sequence[Node], at: int) -> int:
        return self._rank_by_pair.get((nodes[at].id, nodes[at + 1].id), _NO_RANK)

    @cached_property
    def _rank_by_pair(self) -> dict[tuple[int, int], int]:
        return {(left, right): rank for rank, (left, right) in enumerate(self.merges[:, :2].tolist())}

    @cached_property
    def _result_by_rank(self) -> list[int]:
        return self.merges[:, 2].tolist()  # type: ignore[return-value,unused-ignore]


def _merge_ids(model: specs.Spec, vocab: dict[str, int]) -> NDArray[np.int32]:
    merges = model["merges"]
    prefix_length = len(model.get("continuing_subword_prefix") or "")
    ids = np.empty((len(merges), 3), np.int32)
    try:
        for start in range(0, len(merges), _MERGES_AT_ONCE):
            rows = slice(start, start + _MERGES_AT_ONCE)
            lefts, rights = zip(*specs.as_pairs(merges[rows]), strict=True)
            bare_rights = [right[prefix_length:] for right in rights] if prefix_length else rights
            results = map(str.__add__, lefts, bare_rights)
            for column, tokens in enumerate((lefts, rights, results)):
                ids[rows, column] = list(map(vocab.__getitem__, tokens))
    except (KeyError, ValueError, TypeError) as error:
        raise TokError(f"A merge is malformed, or names a token that the vocabulary lacks: {error}.") from None
    return ids
