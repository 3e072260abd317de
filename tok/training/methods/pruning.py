"""Removing the tokens that a corpus would miss least, or that are named."""

import heapq
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tok.analysis.measure.evaluator import Evaluator
from tok.analysis.token_spelling import shown
from tok.base import progress
from tok.base.errors import OptionError, excerpt, listed
from tok.base.units import counted
from tok.corpus.split_corpus import SplitCorpus
from tok.options.training import PruningOptions
from tok.tokenizer.tokenizer import Tokenizer
from tok.tokenizer.vocabulary.editable import Edit, EditableVocabulary
from tok.training.methods.method import Learned, Method


@dataclass(frozen=True)
class Pruning(Method):
    named: frozenset[int] = frozenset()  # these go first

    def learn(self, start: Tokenizer, size: int, corpus: SplitCorpus) -> Learned:
        vocabulary, evaluator = start.vocabulary, Evaluator(corpus)
        [uses] = evaluator.measure([(start, "train")], keep=False)
        evaluator.require_text(uses)
        removed = _least_useful(vocabulary, uses.histogram(), vocabulary.largest_size - size, self.named)
        learned = Learned(vocabulary.without(removed), uses.census, uses.skipped)
        if (reached := learned.backend.vocab_size) > size:
            learned.warnings.append(
                f"Added tokens are built from others, so the vocabulary could only shrink to {reached:,}."
            )
        return learned


def plan_pruning(old: Tokenizer, options: PruningOptions) -> tuple[frozenset[int], int]:
    """The tokens that must go, and the size to reach."""
    old.require(Edit.PRUNE)
    vocabulary = old.vocabulary
    named = _with_dependants(old, vocabulary, _named(old, options))
    largest = vocabulary.largest_size - len(named)
    if not vocabulary.smallest_size <= (size := options.vocab_size or largest) <= largest:
        sizes = f"from {vocabulary.smallest_size} to {largest}"
        raise OptionError("vocab_size", f"cannot be {size}: {old.name} can be pruned to sizes {sizes}.")
    return named, size


def _named(old: Tokenizer, options: PruningOptions) -> set[int]:
    backend, ids = old.backend, set(options.remove_ids or ())
    if strangers := sorted(ids.difference(backend.vocab.values())):
        raise OptionError("remove_ids", f"names ids that {old.name} lacks: {listed(strangers, 8)}.")
    if options.remove:
        by_text = {shown(backend, i).encode(): i for i in backend.vocab.values()}
        by_text |= {backend.token_bytes[i]: i for i in backend.vocab.values()}
        for text in options.remove:
            if (found := by_text.get(text.encode(errors="surrogateescape"), backend.vocab.get(text))) is None:
                raise OptionError("remove", f"names {excerpt(text)}, which is no token. Write a first space as ␣.")
            ids.add(found)
    return ids


def _with_dependants(old: Tokenizer, vocabulary: EditableVocabulary, named: set[int]) -> frozenset[int]:
    """No token can be built once a part of it is gone. Bytes and added tokens stay, with their parts."""
    if not named:
        return frozenset()
    parts, removable = vocabulary.parts(), set(vocabulary.removable_ids.tolist())
    staying = {token for token in parts if token not in removable}
    while more := {part for token in staying for part in parts[token]} - staying:
        staying |= more
    if kept := sorted(named & staying):
        progress.warn(f"Bytes, added tokens and their parts cannot be removed, so these ids stay: {listed(kept, 8)}.")
    going = named - staying
    while more := {token for token, own in parts.items() if not going.isdisjoint(own)} - going:
        going |= more
    if built := sorted(going - named):
        examples = listed((shown(old.backend, token) for token in built), 5)
        progress.warn(f"What is built from the named tokens goes too, {counted(len(built), 'token')}: {examples}.")
    return frozenset(going)


def _least_useful(
    vocabulary: EditableVocabulary, counts: NDArray[np.int64], how_many: int, named: frozenset[int]
) -> list[int]:
    """Leaves first, so that what builds a kept token is kept.

    Removing a token costs one more token at each of its uses, and hands those uses to its parts.
    """
    uses, removable, parts = counts.tolist(), set(vocabulary.removable_ids.tolist()), vocabulary.parts()
    dependants = np.bincount(
        [part for pair in parts.values() for part in pair], minlength=vocabulary.backend.vocab_size
    ).tolist()
    # Of equals, the latest goes.
    leaves = [(token not in named, uses[token], -token) for token in removable if not dependants[token]]
    heapq.heapify(leaves)
    removed: list[int] = []
    while len(removed) < how_many and leaves:
        token = -heapq.heappop(leaves)[-1]
        removed.append(token)
        for part in parts[token]:
            uses[part] += uses[token]
            dependants[part] -= 1
            if not dependants[part] and part in removable:
                heapq.heappush(leaves, (part not in named, uses[part], -part))
    return removed
