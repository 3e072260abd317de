"""Builds the tree of merges that makes a token."""

from dataclasses import dataclass

from tok.analysis.token_spelling import shown
from tok.tokenizer.tokenizer import Tokenizer
from tok.tokenizer.tokenizer_json.bpe import Node


@dataclass(frozen=True)
class MergeNode:
    """A token, and the tokens that were merged to make it."""

    id: int
    text: str
    rank: int | None
    parts: list["MergeNode"]


def merge_tree(tokenizer: Tokenizer, token_id: int) -> MergeNode | None:
    """Return the tree for a token, or None if the tokenizer has no merges."""
    backend = tokenizer.backend
    if not backend.has_merges:
        return None

    def with_text(node: Node) -> MergeNode:
        return MergeNode(node.id, shown(backend, node.id), node.rank, [with_text(part) for part in node.parts])

    return with_text(backend.bpe.tree(token_id, tokenizer.id_to_token(token_id)))
