"""Unigram (Kudo 2018, arXiv 1804.10959): fit the probabilities of many tokens, drop the least useful, and repeat.

The first tokens come from a much larger BPE, as the paper allows. That takes no more memory than training a BPE,
where a suffix array of all substrings takes several times as much.
"""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from tok.base import progress
from tok.base.threads import ordered_map
from tok.kernels.jit import Int32s
from tok.pretokens.counts import PretokenCounts
from tok.tokenizer.tokenizer_json.character_models import BYTE_TOKENS, Frame, unigram_spec
from tok.tokenizer.tokenizer_json.spec import Spec
from tok.training.characters import lattice
from tok.training.characters.bpe import merged_pairs
from tok.training.characters.lattice import Floats, Trie
from tok.training.characters.settings import Settings
from tok.training.characters.words import Words, fallback_alphabet, ids_by_code_point

_SEEDS_PER_TOKEN = 4
_MAX_TOKEN_CHARACTERS = 256  # Fitting and encoding may take this many steps for each character of text.
_SHARE_KEPT = 0.8  # in each round
_EM_STEPS = 2  # in each round
_MIN_USES = 0.01  # keeps the score of an unused token finite
# Words are summed in slices whose bounds do not depend on the number of threads, so neither does the rounding.
_SLICE_CHARACTERS = 1 << 18


def train_unigram(frame: Frame, pretokens: PretokenCounts, settings: Settings) -> Spec:
    room = settings.size - len(frame.added) - len(BYTE_TOKENS)
    alphabet = fallback_alphabet(pretokens, frame.name_characters, room, settings.min_count)
    words = Words.of(pretokens, alphabet, settings.max_piece_bytes)
    seeds = merged_pairs(words, alphabet, _SEEDS_PER_TOKEN * room, settings.min_count, frame.reserved)
    candidates = [left + right for left, right in seeds if len(left) + len(right) <= _MAX_TOKEN_CHARACTERS]
    scores = fit_and_prune(words, alphabet, candidates, room, settings)
    return unigram_spec(frame, dict(sorted(scores.items(), key=lambda item: -item[1])))


def fit_and_prune(
    words: Words, alphabet: Sequence[str], candidates: Sequence[str], size: int, settings: Settings
) -> dict[str, float]:
    """Keep the alphabet and the best candidates, `size` tokens in all, and return the log probability of each."""
    table = ids_by_code_point(alphabet)
    tokens = [*alphabet, *candidates]
    scores = np.full(len(tokens), -math.log(len(tokens)))
    sizes = _falling_sizes(len(tokens), size)
    for done, next_size in enumerate([*sizes, None]):
        progress.report("Fitting the Unigram", done, len(sizes) + 1)
        model = _Model(tokens, table)
        for _ in range(_EM_STEPS):
            uses = model.expected_uses(scores, words, settings.threads) / settings.unit
            scores = _log_probabilities(uses)
        if next_size is not None:
            # The likelihood would fall by about this much if the token's uses went to its best split into others.
            losses = uses * (scores - model.replacement_scores(scores, len(alphabet)))
            losses[: len(alphabet)] = np.inf
            kept = np.sort(np.argsort(-losses, kind="stable")[:next_size])
            tokens = [tokens[index] for index in kept.tolist()]
            scores = scores[kept]
    return dict(zip(tokens, scores.tolist(), strict=True))


class _Model:
    """A set of tokens, in the form that the kernels need."""

    def __init__(self, tokens: Sequence[str], ids_by_code_point: Int32s) -> None:
        self._ids = ids_by_code_point[np.frombuffer("".join(tokens).encode("utf-32-le"), np.uint32)]
        self._bounds = np.cumsum([0, *map(len, tokens)])
        self._trie = Trie.of(self._ids, self._bounds)

    def expected_uses(self, scores: Floats, words: Words, threads: int) -> Floats:
        """Return how often each token is used, where every split of a word counts by its probability."""

        def uses_in(span: tuple[int, int]) -> Floats:
            first, last = span
            bounds = words.bounds[first : last + 1]
            scratch = np.empty((2, np.diff(bounds).max() + 1))
            uses = np.zeros(len(scores))
            lattice.add_expected_uses(self._trie, scores, words.ids, bounds, words.counts[first:last], scratch, uses)
            return uses

        firsts = np.searchsorted(words.bounds, range(0, len(words.ids), _SLICE_CHARACTERS))
        spans = pairwise(np.unique([*firsts, len(words.counts)]).tolist())
        return sum(ordered_map(uses_in, spans, threads), np.zeros(len(scores)))

    def replacement_scores(self, scores: Floats, characters: int) -> Floats:
        """Return the score of each token's best split into other tokens. The first are characters, and get 0."""
        found = np.empty(len(scores))
        scratch = np.empty(np.diff(self._bounds).max() + 1)
        lattice.score_replacements(self._trie, scores, self._ids, self._bounds, scratch, found)
        found[:characters] = 0
        return found


def _falling_sizes(start: int, end: int) -> list[int]:
    """Return the number of tokens after each round of pruning."""
    sizes = []
    while start > end:
        start = max(end, int(_SHARE_KEPT * start))
        sizes.append(start)
    return sizes


def _log_probabilities(uses: Floats) -> Floats:
    uses = np.maximum(uses, _MIN_USES)
    return np.log(uses / uses.sum())
