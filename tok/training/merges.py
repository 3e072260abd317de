"""From counted pieces to more merges, and to the tokens that those pieces then take."""

import threading
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from tok.base import progress
from tok.base.threads import ordered_map
from tok.corpus.split.rules import SIDES
from tok.pieces.frequencies import PieceCounts
from tok.pieces.jit import Int32s, Int64s
from tok.pieces.scanner import Block
from tok.pieces.seams import Seams, slices
from tok.tokenizer.compiled.piece_encoder import PieceEncoder, Vocabulary
from tok.tokenizer.families import rewriting
from tok.tokenizer.families.json_family import JsonFamily
from tok.training.counting import Counted
from tok.training.kernel.learner import learn_merges
from tok.training.kernel.state import Cap
from tok.training.kernel.symbols import Text, capped, lay_out
from tok.training.kernel.turns import learn_in_turns

ByGroup = Mapping[str, PieceCounts]


def with_more_merges(
    family: JsonFamily, counted: Counted, wanted: int, min_frequency: int, cap: int, threads: int
) -> JsonFamily:
    """`family` with up to `wanted` more merges."""
    progress.report("Merging", 0, wanted)
    pieces, unit = counted.for_training()
    text, _ = _current_tokens(family, pieces, cap, threads)
    merges, _ = learn_merges(text, _spellings(family), wanted, max(1, min_frequency * unit))
    return rewriting.with_merges(family, merges)


def with_phrase_merges(
    family: JsonFamily, counted: Counted, wanted: int, min_frequency: int, cap: Cap, threads: int
) -> tuple[JsonFamily, int | None]:
    """Likewise from whole phrases. It also gives the training side's tokens, unless weights hide them."""
    progress.report("Merging", 0, wanted)
    pieces, unit = counted.for_training()
    text, tokens = _laid_out(_encoded_phrases(family, pieces, threads), pieces.counts)
    merges, saved = learn_merges(text, _spellings(family), wanted, max(1, min_frequency * unit), cap)
    return rewriting.with_merges(family, merges), tokens - saved if unit == 1 else None


def with_fair_merges(
    family: JsonFamily, groups: ByGroup, dev: ByGroup, wanted: int, min_frequency: int, cap: int, threads: int
) -> JsonFamily:
    """Each is chosen by the group with the most tokens in `dev`, or if that is empty, with the most tokens a byte."""
    progress.report("Merging", 0, wanted)
    tables = [*groups.values(), *(dev[name] for name in groups if dev)]
    texts, tokens = zip(*(_current_tokens(family, pieces, cap, threads) for pieces in tables), strict=True)
    scales = [1 if dev else max(1, byte_count(pieces)) for pieces in groups.values()]
    merges = learn_in_turns(texts, tokens, scales, _spellings(family), wanted, max(1, min_frequency))
    return rewriting.with_merges(family, merges)


def count_tokens(
    family: JsonFamily, counted: Counted, threads: int, sides: Sequence[str] = SIDES
) -> dict[str, dict[str, int]]:
    """Tokens by side and by the piles' groups, from distinct pieces, whole even where they were cut for merging."""
    progress.report("Counting tokens")
    vocabulary = Vocabulary.of(family)
    tokens: dict[str, dict[str, int]] = {side: {} for side in sides}
    for (side, _, group), pieces in counted.pieces.items():
        if len(pieces) and side in sides:
            tokens[side][group] = tokens[side].get(group, 0) + _token_count(vocabulary, pieces, threads)
    return tokens


def tokens_by_group(family: JsonFamily, groups: ByGroup, threads: int) -> dict[str, int]:
    vocabulary = Vocabulary.of(family)
    return {name: _token_count(vocabulary, pieces, threads) for name, pieces in groups.items()}


def byte_count(pieces: PieceCounts) -> int:
    return int(np.diff(pieces.table.bounds) @ pieces.counts)


def _spellings(family: JsonFamily) -> list[str]:
    return [spelling or "" for spelling in family.spellings]


def _token_count(vocabulary: Vocabulary, pieces: PieceCounts, threads: int) -> int:
    encoded = _encoded(vocabulary, Block(pieces.table.data, pieces.table.bounds), threads)
    return int(np.concatenate([np.zeros(0, np.int64), *(lengths for _, lengths in encoded)]) @ pieces.counts)


def _current_tokens(family: JsonFamily, pieces: PieceCounts, cap: int, threads: int) -> tuple[Text, int]:
    """And how many they are."""
    table = pieces.table
    vocabulary = Vocabulary.of(family)
    if not (len(vocabulary.merges.results) or vocabulary.whole_tokens or family.missing_bytes):
        return lay_out(vocabulary.merges.byte_ids[table.data], table.bounds, pieces.counts, cap), byte_count(pieces)
    bounds, counts = capped(table.bounds, pieces.counts, cap)  # the cap is in bytes, so cut before encoding
    return _laid_out(_encoded(vocabulary, Block(table.data, bounds), threads), counts)


def _laid_out(encoded: Iterable[tuple[Int32s, Int64s]], counts: Int64s) -> tuple[Text, int]:
    ids, lengths = map(np.concatenate, zip((np.zeros(0, np.int32), np.zeros(0, np.int64)), *encoded, strict=True))
    return lay_out(ids, np.append(0, np.cumsum(lengths)), counts, cap=0), int(lengths @ counts)


def _encoded(vocabulary: Vocabulary, pieces: Block, threads: int) -> Iterable[tuple[Int32s, Int64s]]:
    return ordered_map(lambda some: vocabulary.encode_distinct(*some), slices(pieces), threads)


def _encoded_phrases(family: JsonFamily, phrases: PieceCounts, threads: int) -> Iterable[tuple[Int32s, Int64s]]:
    """Phrases seldom repeat. But the merges so far cross no seam, and the words between seams do repeat."""
    vocabulary, seams, of_thread = Vocabulary.of(family), Seams(family.surfaces), threading.local()

    def encode(some: Block) -> tuple[Int32s, Int64s]:
        if not hasattr(of_thread, "encoder"):
            of_thread.encoder = PieceEncoder(vocabulary)
        words = seams.cut(some)
        ids, lengths = of_thread.encoder.encode_pieces(*words)
        return ids.copy(), np.add.reduceat(lengths, np.searchsorted(words.bounds, some.bounds[:-1]))

    return ordered_map(encode, slices(Block(phrases.table.data, phrases.table.bounds)), threads)
