"""From counted pieces to more merges, and to the tokens that those pieces then take."""

import threading
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from tok.base import progress
from tok.base.threads import ordered_map
from tok.kernels.jit import Int32s, Int64s
from tok.pretokens.blocks import Block, slices
from tok.pretokens.counts import PretokenCounts
from tok.pretokens.safe_split_points import SafeSplitPoints
from tok.tokenizer.backends.backend import Backend
from tok.tokenizer.fast.pretoken_encoder import BpeTables, PretokenEncoder
from tok.tokenizer.vocabulary import vocabulary_of
from tok.training.counting import Counted
from tok.training.kernel.merge_loop import learn_merges
from tok.training.kernel.parity_loop import learn_parity_merges
from tok.training.kernel.state import TokenLimit
from tok.training.kernel.symbols import SymbolArray, lay_out, lay_out_bytes, longer_than, split_long

ByGroup = Mapping[str, PretokenCounts]


class Merged(NamedTuple):
    backend: Backend
    training_tokens: int | None  # with it, where merging tells them


def with_more_merges(
    backend: Backend, counted: Counted, wanted: int, min_frequency: int, cap: int, threads: int
) -> Merged:
    """`backend` with up to `wanted` more merges."""
    progress.report("Merging", 0, wanted)
    whole, unit = counted.for_training()
    pieces = whole.learnable()
    text, tokens = _current_tokens(backend, pieces, cap, threads)
    merges, saved = learn_merges(text, _spellings(backend), wanted, max(1, min_frequency * unit))
    del text
    larger = vocabulary_of(backend).with_merges(merges)
    if unit > 1 or backend.bpe.ignore_merges:  # weights hide them, and a piece that is looked up skips the merges
        return Merged(larger, None)
    learnable_tokens = tokens - saved - _cost_of_capping(larger, pieces, cap, threads)
    return Merged(larger, learnable_tokens + _withheld_tokens(larger, whole, threads))


def with_phrase_merges(
    backend: Backend, counted: Counted, wanted: int, min_frequency: int, cap: TokenLimit, threads: int
) -> Merged:
    """Likewise from whole phrases."""
    progress.report("Merging", 0, wanted)
    whole, unit = counted.for_training()
    pieces = whole.learnable()
    text, tokens = _laid_out(_encoded_phrases(backend, pieces, threads), pieces.counts)
    merges, saved = learn_merges(text, _spellings(backend), wanted, max(1, min_frequency * unit), cap)
    larger = vocabulary_of(backend).with_merges(merges)
    return Merged(larger, tokens - saved + _withheld_tokens(larger, whole, threads) if unit == 1 else None)


def with_fair_merges(
    backend: Backend, groups: ByGroup, dev: ByGroup, wanted: int, min_frequency: int, cap: int, threads: int
) -> Backend:
    """Each is chosen by the group with the most tokens in `dev`, or if that is empty, with the most tokens per byte."""
    progress.report("Merging", 0, wanted)
    learnable = [pieces.learnable() for pieces in groups.values()]
    tables = [*learnable, *(dev[name] for name in groups if dev)]
    texts, tokens = zip(*(_current_tokens(backend, pieces, cap, threads) for pieces in tables), strict=True)
    scales = [1 if dev else max(1, byte_count(pieces)) for pieces in learnable]
    merges = learn_parity_merges(texts, tokens, scales, _spellings(backend), wanted, max(1, min_frequency))
    return vocabulary_of(backend).with_merges(merges)


def count_tokens(merged: Merged, counted: Counted, threads: int) -> dict[str, dict[str, int]]:
    """Tokens by side and by the piles' groups, from distinct pieces, whole even where they were cut for merging."""
    progress.report("Counting tokens")
    tables, is_told = BpeTables.of(merged.backend.bpe), merged.training_tokens is not None
    tokens: dict[str, dict[str, int]] = {"train": {"": merged.training_tokens or 0}, "val": {}}
    for (side, _, group), pieces in counted.pieces.items():
        if len(pieces) and not (side == "train" and is_told):
            tokens[side][group] = tokens[side].get(group, 0) + _token_count(tables, pieces, 0, threads)
    return tokens


def tokens_by_group(backend: Backend, groups: ByGroup, threads: int) -> dict[str, int]:
    tables = BpeTables.of(backend.bpe)
    return {name: _token_count(tables, pieces, 0, threads) for name, pieces in groups.items()}


def byte_count(pieces: PretokenCounts) -> int:
    return int(np.diff(pieces.table.bounds) @ pieces.counts)


def _spellings(backend: Backend) -> list[str]:
    return [spelling or "" for spelling in backend.token_strings]


def _token_count(tables: BpeTables, pieces: PretokenCounts, cap: int, threads: int) -> int:
    bounds, counts = split_long(pieces.table.bounds, pieces.counts, cap)
    encoded = _encoded(tables, Block(pieces.table.data, bounds), threads)
    return int(np.concatenate([np.zeros(0, np.int64), *(lengths for _, lengths in encoded)]) @ counts)


def _withheld_tokens(backend: Backend, pieces: PretokenCounts, threads: int) -> int:
    """The tokens that the text takes with its secrets, over those that it takes without."""
    withheld = pieces.withheld()
    return _token_count(BpeTables.of(backend.bpe), withheld, 0, threads) if len(withheld) else 0


def _cost_of_capping(backend: Backend, pieces: PretokenCounts, cap: int, threads: int) -> int:
    """The tokens that long pieces take when they are cut, over those that they take whole."""
    long, tables = pieces.only(longer_than(cap, pieces.table.bounds)), BpeTables.of(backend.bpe)
    return _token_count(tables, long, cap, threads) - _token_count(tables, long, 0, threads)


def _current_tokens(backend: Backend, pieces: PretokenCounts, cap: int, threads: int) -> tuple[SymbolArray, int]:
    """And how many they are."""
    data, tables = pieces.table.data, BpeTables.of(backend.bpe)
    bounds, counts = split_long(pieces.table.bounds, pieces.counts, cap)  # the cap is in bytes, so cut before encoding
    if len(tables.merges.results) or tables.whole_tokens or backend.missing_bytes:
        return _laid_out(_encoded(tables, Block(data, bounds), threads), counts)
    return lay_out_bytes(data, bounds, counts, tables.merges.byte_ids), byte_count(pieces)


def _laid_out(encoded: Iterable[tuple[Int32s, Int64s]], counts: Int64s) -> tuple[SymbolArray, int]:
    ids, lengths = map(np.concatenate, zip((np.zeros(0, np.int32), np.zeros(0, np.int64)), *encoded, strict=True))
    return lay_out(ids, np.append(0, np.cumsum(lengths)), counts), int(lengths @ counts)


def _encoded(tables: BpeTables, pieces: Block, threads: int) -> Iterable[tuple[Int32s, Int64s]]:
    return ordered_map(lambda some: tables.encode_distinct(*some), slices(pieces), threads)


def _encoded_phrases(backend: Backend, phrases: PretokenCounts, threads: int) -> Iterable[tuple[Int32s, Int64s]]:
    """Phrases seldom repeat. But the merges so far cross no seam, and the words between seams do repeat."""
    tables, seams, of_thread = BpeTables.of(backend.bpe), SafeSplitPoints(backend.token_bytes), threading.local()

    def encode(some: Block) -> tuple[Int32s, Int64s]:
        if not hasattr(of_thread, "encoder"):
            of_thread.encoder = PretokenEncoder(tables)
        words = seams.cut(some)
        ids, lengths = of_thread.encoder.encode_pretokens(*words)
        return ids.copy(), np.add.reduceat(lengths, np.searchsorted(words.bounds, some.bounds[:-1]))

    return ordered_map(encode, slices(Block(phrases.table.data, phrases.table.bounds)), threads)
