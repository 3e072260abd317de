"""Removing the tokens that a corpus would miss least."""

import heapq

import numpy as np
from numpy.typing import NDArray

from tok.analysis.evaluator import Evaluator
from tok.base.errors import OptionError
from tok.corpus.tasks import SplitCorpus
from tok.tokenizer.families import rewriting
from tok.tokenizer.hf.bpe import Bpe
from tok.tokenizer.tokenizer import Tokenizer
from tok.training.methods.method import Learned, Method


class Pruning(Method):
    def learn(self, start: Tokenizer, size: int, corpus: SplitCorpus) -> Learned:
        bpe, evaluator = start.as_bpe("be pruned"), Evaluator(corpus)
        [uses] = evaluator.measure([(start, "train")], keep=False)
        evaluator.require_text(uses)
        removed = _least_useful(bpe, uses.histogram(), bpe.largest_size - size)
        learned = Learned(rewriting.without(start.as_json("be pruned"), removed), uses.census, uses.skipped)
        if (reached := learned.family.vocab_size) > size:
            learned.warnings.append(f"Added tokens are built from others, so only {reached} entries could be reached.")
        return learned


def check_prunable(old: Tokenizer, size: int) -> None:
    bpe = old.as_bpe("be pruned", byte_level=True)
    if not bpe.smallest_size <= size <= bpe.largest_size:
        sizes = f"from {bpe.smallest_size} to {bpe.largest_size}"
        raise OptionError("vocab_size", f"cannot be {size}: {old.name} can be pruned to sizes {sizes}.")


def _least_useful(bpe: Bpe, counts: NDArray[np.int64], how_many: int) -> list[int]:
    """Leaves first, so that what builds a kept token is kept.

    Removing a token costs one more token at each of its uses, and hands those uses to its parts.
    """
    uses, removable = counts.tolist(), set(bpe.order.tolist())
    parts = {token: [part for part in pair if part >= 0] for token, pair in enumerate(bpe.parts.tolist())}
    if len(bpe.irregular):
        spellings = {token_id: spelling for spelling, token_id in bpe.vocab.items()}
        for token in bpe.irregular.tolist():
            parts[token] = [part.id for part in bpe.tree(token, spellings[token]).parts]
    dependants = np.bincount([part for pair in parts.values() for part in pair], minlength=bpe.size).tolist()
    leaves = [(uses[token], -token) for token in removable if not dependants[token]]  # of equals, the latest goes
    heapq.heapify(leaves)
    removed: list[int] = []
    while len(removed) < how_many and leaves:
        token = -heapq.heappop(leaves)[1]
        removed.append(token)
        for part in parts[token]:
            uses[part] += uses[token]
            dependants[part] -= 1
            if not dependants[part] and part in removable:
                heapq.heappush(leaves, (uses[part], -part))
    return removed
