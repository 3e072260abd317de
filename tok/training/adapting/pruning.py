"""Pruning a tokenizer: removing the tokens that the user names, and those that a corpus would miss least."""

import heapq
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tok.analysis.measure.evaluator import Evaluator
from tok.analysis.token_spelling import shown
from tok.base import progress
from tok.base.errors import OptionError, excerpt, listed
from tok.base.units import counted
from tok.corpus.split_corpus import SplitCorpus
from tok.options.training import PruningOptions
from tok.tokenizer.record import after_cutting
from tok.tokenizer.tokenizer import Tokenizer
from tok.tokenizer.vocabulary.editable import Edit, EditableVocabulary
from tok.training import driver
from tok.training.adapting.effect import record_effect
from tok.training.adapting.id_map import id_map_file
from tok.training.methods.method import Learned

_USUAL_SHARE = 1e-5  # of a corpus's characters. A rarer one is taken for a stray from another language


def plan_pruning(old: Tokenizer, options: PruningOptions) -> tuple[frozenset[int], int]:
    """Return the ids that must be removed, and the vocabulary size to reach."""
    old.require(Edit.PRUNE)
    named = _with_dependants(old, _named_ids(old, options))
    vocabulary = old.vocabulary
    smallest = vocabulary.smallest_size
    largest = vocabulary.largest_size - len(named)
    size = options.vocab_size or largest
    if not smallest <= size <= largest:
        sizes = f"from {smallest} to {largest}"
        raise OptionError("vocab_size", f"cannot be {size}: {old.name} can be pruned to sizes {sizes}.")
    return named, size


def without_named(old: Tokenizer, named: frozenset[int], settings: Mapping[str, Any]) -> Tokenizer:
    """Remove just the named tokens, which needs no corpus."""
    backend = old.vocabulary.without(named)
    record = after_cutting(old.training, old.name, 0)  # it is renumbered, so no cut of it is a SuperBPE's first stage
    record["kind"] = "pruned"
    record["source_vocab_size"] = old.vocab_size
    record["settings"] = dict(settings)
    return Tokenizer(backend, old.config, f"{old.name}-pruned", record, id_map_file(old.backend, backend))


def without_least_used(
    old: Tokenizer, named: frozenset[int], size: int, corpus: SplitCorpus, settings: Mapping[str, Any]
) -> Tokenizer:
    """Remove the named tokens, and then those that the training split uses least, until `size` are left."""
    evaluator = Evaluator(corpus)
    [measured] = evaluator.measure([(old, "train")], keep=False)
    evaluator.require_text(measured)
    vocabulary = old.vocabulary
    removed = _least_used(vocabulary, measured.histogram(), vocabulary.largest_size - size, named)
    new = Tokenizer(vocabulary.without(removed), old.config, f"{old.name}-pruned")
    new.extra_files |= id_map_file(old.backend, new.backend)

    learned = Learned(new.backend, measured.stats, measured.skipped)
    if new.vocab_size > size:
        learned.warnings.append(
            f"Added tokens are built from others, so the vocabulary could only shrink to {new.vocab_size:,}."
        )
    record = driver.new_record("pruned", old, new, learned, corpus, {**settings, "vocab_size": size})
    record_effect(record, old, new, corpus, learned.stats)
    return driver.finish(new, record, learned)


def _named_ids(old: Tokenizer, options: PruningOptions) -> set[int]:
    """Look up the tokens to remove. Each is given by its id, its text, or the way that Tok or its file spells it."""
    backend = old.backend
    all_ids = backend.vocab.values()
    ids = set(options.remove_ids or ())
    if unknown := sorted(ids.difference(all_ids)):
        raise OptionError("remove_ids", f"names ids that {old.name} lacks: {listed(unknown, 8)}.")
    if options.remove:
        by_text = {shown(backend, token_id).encode(): token_id for token_id in all_ids}
        by_text |= {backend.token_bytes[token_id]: token_id for token_id in all_ids}
        if not backend.is_byte_level:  # "ing" and "##ing" have the same text, and so have "a" and "<0x61>".
            by_text |= {token.encode(): token_id for token, token_id in backend.vocab.items()}
        for text in options.remove:
            token_id = by_text.get(text.encode(errors="surrogateescape"), backend.vocab.get(text))
            if token_id is None:
                raise OptionError("remove", f"names {excerpt(text)}, which is no token. Write a first space as ␣.")
            ids.add(token_id)
    return ids


def _with_dependants(old: Tokenizer, named: set[int]) -> frozenset[int]:
    """Add every token that is built from a named one. Base symbols and added tokens stay, and so do their parts."""
    if not named:
        return frozenset()
    parts = old.vocabulary.parts()
    staying = set(parts).difference(old.vocabulary.removable_ids.tolist())
    while more := {part for token in staying for part in parts[token]} - staying:
        staying |= more
    if kept := sorted(named & staying):
        symbols = "Bytes" if old.backend.is_byte_level else "Characters"
        progress.warn(
            f"{symbols}, added tokens and their parts cannot be removed, so these ids stay: {listed(kept, 8)}."
        )

    removed = named - staying
    while more := {token for token in parts if not removed.isdisjoint(parts[token])} - removed:
        removed |= more
    if built := sorted(removed - named):
        examples = listed((shown(old.backend, token) for token in built), 5)
        progress.warn(f"What is built from the named tokens goes too, {counted(len(built), 'token')}: {examples}.")
    return frozenset(removed)


def _least_used(
    vocabulary: EditableVocabulary, counts: NDArray[np.int64], how_many: int, named: frozenset[int]
) -> list[int]:
    """Choose the tokens to remove. A token can go only once nothing that is left is built from it.

    Removing a token costs one more token at each of its uses, and hands those uses to its parts.
    """
    uses = counts.tolist()
    removable = set(vocabulary.removable_ids.tolist())
    parts = vocabulary.parts()
    all_parts = np.array([part for own_parts in parts.values() for part in own_parts], np.int64)
    dependants = np.bincount(all_parts, minlength=vocabulary.backend.vocab_size).tolist()

    texts = [token.decode(errors="replace") for token in vocabulary.backend.token_bytes]
    alphabet = _usual_characters(texts, uses)

    def priority(token: int) -> tuple[bool, int, bool, int]:
        """Put named tokens first, then the least used. Of equals, those in other alphabets go, and then the latest."""
        return token not in named, uses[token], alphabet.issuperset(texts[token]), -token

    leaves = [priority(token) for token in removable if not dependants[token]]
    heapq.heapify(leaves)
    removed: list[int] = []
    while len(removed) < how_many and leaves:
        token = -heapq.heappop(leaves)[-1]
        removed.append(token)
        for part in parts[token]:
            uses[part] += uses[token]
            dependants[part] -= 1
            if not dependants[part] and part in removable:
                heapq.heappush(leaves, priority(part))
    return removed


def _usual_characters(texts: Sequence[str], uses: Sequence[int]) -> set[str]:
    """Return the characters that the corpus is written in, given the text and the uses of each token."""
    counts = Counter[str]()
    for text, count in zip(texts, uses, strict=True):
        if count:
            for character in text:
                counts[character] += count
    least = _USUAL_SHARE * counts.total()
    return {character for character, count in counts.items() if count >= least}
