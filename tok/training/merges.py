"""Learning BPE merges from counted pre-tokens, and counting the tokens that those pre-tokens then need."""

import threading
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tok.base import progress
from tok.base.threads import ordered_map
from tok.kernels.jit import Int32s, Int64s
from tok.options.training import MergingOptions
from tok.pretokens.blocks import Block, slices
from tok.pretokens.counts import PretokenCounts
from tok.pretokens.safe_split_points import SafeSplitPoints
from tok.tokenizer.backends.backend import Backend
from tok.tokenizer.fast.pretoken_encoder import BpeTables, PretokenEncoder
from tok.tokenizer.tokenizer_json.alphabet import bytes_to_token
from tok.tokenizer.vocabulary import vocabulary_of
from tok.training.counting import CountedCorpus
from tok.training.kernel.merge_loop import learn_merges
from tok.training.kernel.parity_loop import learn_parity_merges
from tok.training.kernel.state import NO_LIMIT, TokenLimit
from tok.training.kernel.symbols import SymbolArray, lay_out, lay_out_bytes, longer_than, split_long
from tok.training.scripts import Scripts

ByGroup = Mapping[str, PretokenCounts]
# Each item has the ids of some pre-tokens end to end, and the number of ids of each.
EncodedSlices = Iterable[tuple[Int32s, Int64s]]


class Merged(NamedTuple):
    backend: Backend
    training_tokens: int | None = None  # what the training split needs, if merging has shown that


@dataclass(frozen=True)
class Merger:
    """Adds merges to a byte-level BPE until it has a given size, or no pair is frequent enough."""

    options: MergingOptions
    threads: int
    later_tokens: tuple[str, ...] = ()  # the special tokens that will be added afterwards
    scripts: Scripts | None = None

    def merge_words(self, backend: Backend, counted: CountedCorpus, size: int) -> Merged:
        """Learn plain BPE merges. Pre-tokens that are too long are split first."""
        wanted = size - backend.vocab_size
        progress.report("Merging", 0, wanted)
        counts, unit = counted.for_training()
        learnable = counts.learnable()
        text, tokens_before = self._lay_out_words(backend, learnable)
        reserved = self._reserved(backend, text)
        merges, saved = learn_merges(text, _spellings(backend), wanted, self._min_count(unit), reserved)
        del text
        larger = vocabulary_of(backend).with_merges(merges)
        # Weighted counts are not the text's own, and a pre-token that is looked up whole skips the merges.
        if unit > 1 or backend.bpe.ignore_merges:
            return Merged(larger)
        tokens = tokens_before - saved - self._cost_of_splitting(larger, learnable)
        return Merged(larger, tokens + self._cost_of_withheld(larger, counts))

    def merge_phrases(self, backend: Backend, counted: CountedCorpus, size: int, max_words: int) -> Merged:
        """Learn merges that may cross spaces. Phrases are never split, so the limits apply to the new tokens."""
        wanted = size - backend.vocab_size
        progress.report("Merging", 0, wanted)
        counts, unit = counted.for_training()
        learnable = counts.learnable()
        text, tokens_before = _lay_out_ids(self._encode_phrases(backend, learnable), learnable.counts)
        limit = TokenLimit(max_words, self.options.max_piece_bytes or NO_LIMIT.bytes)
        merges, saved = learn_merges(
            text, _spellings(backend), wanted, self._min_count(unit), self._reserved(backend), limit
        )
        larger = vocabulary_of(backend).with_merges(merges)
        if unit > 1:
            return Merged(larger)
        return Merged(larger, tokens_before - saved + self._cost_of_withheld(larger, counts))

    def merge_with_parity(self, backend: Backend, groups: ByGroup, dev: ByGroup, size: int) -> Backend:
        """Let the group with the most tokens in `dev` choose each merge, or if that is empty, the most per byte."""
        wanted = size - backend.vocab_size
        progress.report("Merging", 0, wanted)
        tables = [counts.learnable() for counts in groups.values()]
        if dev:
            scales = [1] * len(groups)
            tables += [dev[name] for name in groups]
        else:
            scales = [max(1, counts.total_bytes()) for counts in tables]
        texts, tokens = zip(*(self._lay_out_words(backend, counts) for counts in tables), strict=True)
        merges = learn_parity_merges(
            texts, tokens, scales, _spellings(backend), wanted, self._min_count(1), self._reserved(backend, *texts)
        )
        return vocabulary_of(backend).with_merges(merges)

    def count_tokens(self, merged: Merged, counted: CountedCorpus) -> dict[str, dict[str, int]]:
        """Return the tokens of the corpus by split and group, by encoding each distinct pre-token once."""
        progress.report("Counting tokens")
        bpe = BpeTables.of(merged.backend.bpe)
        tokens: dict[str, dict[str, int]] = {"train": {"": merged.training_tokens or 0}, "val": {}}
        for (split, _, group), counts in counted.tables.items():
            is_known = split == "train" and merged.training_tokens is not None
            if len(counts) and not is_known:
                tokens[split][group] = tokens[split].get(group, 0) + self._token_count(bpe, counts)
        return tokens

    def tokens_by_group(self, backend: Backend, groups: ByGroup) -> dict[str, int]:
        bpe = BpeTables.of(backend.bpe)
        return {name: self._token_count(bpe, counts) for name, counts in groups.items()}

    def _min_count(self, unit: int) -> int:
        """Return the lowest count at which a pair is merged, where one occurrence counts as `unit`."""
        return max(1, self.options.min_frequency * unit)

    def _reserved(self, backend: Backend, *texts: SymbolArray) -> list[str]:
        """Return the spellings that would take an added token's id, and those that stand for the same text as it.

        The two differ where a name has a space or is not ASCII, since a vocabulary spells such bytes otherwise.
        With `scripts`, the pairs in `texts` that lack them are reserved too.
        """
        names = [*backend.added_tokens, *self.later_tokens]
        reserved = [*names, *(bytes_to_token(name.encode()) for name in names)]
        if self.scripts:
            for text in texts:
                reserved += self.scripts.pairs_to_avoid(text.symbols, _spellings(backend), backend.token_bytes)
        return reserved

    def _lay_out_words(self, backend: Backend, pretokens: PretokenCounts) -> tuple[SymbolArray, int]:
        """Lay the pre-tokens out as the backend encodes them so far, and return the text's number of tokens too."""
        bpe = BpeTables.of(backend.bpe)
        data = pretokens.table.data
        # The limit is in bytes, so it applies before encoding.
        bounds, counts = split_long(pretokens.table.bounds, pretokens.counts, self.options.max_piece_bytes)
        if len(bpe.merges.results) or bpe.whole_tokens or backend.missing_bytes:
            return _lay_out_ids(self._encode(bpe, Block(data, bounds)), counts)
        return lay_out_bytes(data, bounds, counts, bpe.merges.byte_ids), pretokens.total_bytes()

    def _token_count(self, bpe: BpeTables, pretokens: PretokenCounts, max_bytes: int = 0) -> int:
        """Return the tokens of the counted text. With `max_bytes`, longer pre-tokens are split first."""
        bounds, counts = split_long(pretokens.table.bounds, pretokens.counts, max_bytes)
        lengths = [lengths for _, lengths in self._encode(bpe, Block(pretokens.table.data, bounds))]
        return int(np.concatenate(lengths) @ counts) if lengths else 0

    def _cost_of_withheld(self, backend: Backend, pretokens: PretokenCounts) -> int:
        """Return how many more tokens the text needs with its secrets and repeated lines than without."""
        withheld = pretokens.withheld()
        return self._token_count(BpeTables.of(backend.bpe), withheld) if len(withheld) else 0

    def _cost_of_splitting(self, backend: Backend, pretokens: PretokenCounts) -> int:
        """Return how many more tokens the long pre-tokens need when they are split than when they are whole."""
        max_bytes = self.options.max_piece_bytes
        long = pretokens.only(longer_than(max_bytes, pretokens.table.bounds))
        bpe = BpeTables.of(backend.bpe)
        return self._token_count(bpe, long, max_bytes) - self._token_count(bpe, long)

    def _encode(self, bpe: BpeTables, pretokens: Block) -> EncodedSlices:
        return ordered_map(lambda block: bpe.encode_distinct(*block), slices(pretokens), self.threads)

    def _encode_phrases(self, backend: Backend, phrases: PretokenCounts) -> EncodedSlices:
        """Encode phrases word by word. Phrases seldom repeat, but their words do, and no merge crosses words yet."""
        bpe = BpeTables.of(backend.bpe)
        split_points = SafeSplitPoints(backend.token_bytes)
        per_thread = threading.local()

        def encode(block: Block) -> tuple[Int32s, Int64s]:
            if not hasattr(per_thread, "encoder"):
                per_thread.encoder = PretokenEncoder(bpe)
            words = split_points.cut(block)
            ids, word_lengths = per_thread.encoder.encode_pretokens(*words)
            first_words = np.searchsorted(words.bounds, block.bounds[:-1])
            return ids.copy(), np.add.reduceat(word_lengths, first_words)

        return ordered_map(encode, slices(Block(phrases.table.data, phrases.table.bounds)), self.threads)


def _spellings(backend: Backend) -> list[str]:
    return [token or "" for token in backend.token_strings]


def _lay_out_ids(encoded: EncodedSlices, counts: Int64s) -> tuple[SymbolArray, int]:
    """Lay encoded pre-tokens out, and return the text's number of tokens too."""
    empty_slice = np.zeros(0, np.int32), np.zeros(0, np.int64)
    ids, lengths = map(np.concatenate, zip(empty_slice, *encoded, strict=True))
    bounds = np.append(0, np.cumsum(lengths))
    return lay_out(ids, bounds, counts), int(lengths @ counts)
