"""Learning more tokens for a BPE, a Unigram or a WordPiece over characters.

Each encodes the corpus's words as it does now, and pairs of its tokens are then merged as in BPE training. So the new
tokens are made of what the model gives, and none repeats work that an old one does.
"""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from tok.base import progress
from tok.kernels.jit import Int64s
from tok.pretokens.counts import PretokenCounts
from tok.tokenizer.backends.backend import Backend
from tok.tokenizer.backends.tokenizers_backend import TokenizersBackend
from tok.tokenizer.tokenizer_json.character_models import LEFT_TO_BYTES, READ_AS_BYTES
from tok.tokenizer.vocabulary import vocabulary_of
from tok.tokenizer.vocabulary.character_bpe import CharacterBpeVocabulary
from tok.tokenizer.vocabulary.characters import CharacterVocabulary
from tok.tokenizer.vocabulary.sentencepiece_model import SentencePieceVocabulary
from tok.training.characters.settings import Settings
from tok.training.characters.words import Words
from tok.training.kernel.merge_loop import learn_merges
from tok.training.kernel.symbols import GAP, lay_out, split_long
from tok.training.scripts import Scripts

_MAX_CHARACTER_SHARE = 0.75  # of the new tokens, which leaves a small extension some room for words
_COST_OF_UNKNOWN = 10  # in tokens: how much worse it is to lose a character than to have a token for it
_CANDIDATES_PER_TOKEN = 2
_SHARE_KEPT = 0.8  # in each round


@dataclass(frozen=True)
class CharacterLearner:
    settings: Settings
    documents: int  # in the training text
    scripts: Scripts | None = None
    later_tokens: tuple[str, ...] = ()  # the special tokens that will be added afterwards

    def extended(self, backend: Backend, pretokens: PretokenCounts) -> Backend:
        """Add tokens until there are `settings.size`, or no more are frequent enough."""
        vocabulary = vocabulary_of(backend)
        if isinstance(vocabulary, SentencePieceVocabulary):
            return vocabulary.with_tokens_of(self._extended_json(vocabulary.as_json, pretokens))
        assert isinstance(vocabulary, CharacterVocabulary)
        return self._extended_json(vocabulary, pretokens)

    def _extended_json(self, old: CharacterVocabulary, pretokens: PretokenCounts) -> TokenizersBackend:
        progress.report("Reading words")
        words = self._words(old, pretokens)
        vocabulary = type(old)(old.with_tokens(self._new_characters(old, words)))
        wanted = self.settings.size - vocabulary.backend.vocab_size
        if isinstance(vocabulary, CharacterBpeVocabulary):
            return vocabulary.with_merges(self._merges(vocabulary, words, wanted))
        candidates = self._merges(vocabulary, words, _CANDIDATES_PER_TOKEN * wanted)
        return _with_most_useful(vocabulary, candidates, words, wanted)

    def _words(self, vocabulary: CharacterVocabulary, pretokens: PretokenCounts) -> Counter[str]:
        """Count the words that new tokens could shorten, as the model sees them."""
        bounds, counts = split_long(pretokens.table.bounds, pretokens.counts, self.settings.max_piece_bytes)
        data = pretokens.table.data.tobytes()
        texts = Counter[str]()
        for (start, end), count in zip(pairwise(bounds.tolist()), counts.tolist(), strict=True):
            if count > 0:
                texts[data[start:end].decode(errors="ignore")] += count
        texts = self._with_prefix_spaces(vocabulary, texts)

        words = Counter[str]()
        for found, count in zip(vocabulary.words_of(list(texts)), texts.values(), strict=True):
            for word in found:
                if word not in vocabulary.backend.vocab and self._allows(word):
                    words[word] += count
        return words

    def _with_prefix_spaces(self, vocabulary: CharacterVocabulary, texts: Counter[str]) -> Counter[str]:
        """Put a space before the pre-tokens that the tokenizer gives one, because they start a line or a document.

        The counts do not say where a pre-token stood. But one that starts with a letter nearly always starts a line.
        """
        line_starts = Counter({text: count for text, count in texts.items() if text[:1].isalpha()})
        after_space, after_line_end = vocabulary.words_of([" x", "\nx"])
        if after_line_end == after_space:
            share = 1.0
        elif vocabulary.adds_prefix_space:
            share = min(1.0, self.documents * self.settings.unit / max(1, line_starts.total()))
        else:
            return texts
        moved = Counter({text: round(share * count) for text, count in line_starts.items()})
        return texts - moved + Counter({f" {text}": count for text, count in moved.items()})

    def _allows(self, text: str) -> bool:
        return self.scripts is None or self.scripts.are_in(text.encode())

    def _new_characters(self, vocabulary: CharacterVocabulary, words: Counter[str]) -> list[str]:
        """Choose the characters to add. Each must save as much as the last word that could get a token."""
        counts = Counter[str]()
        for word, count in words.items():
            for character in vocabulary.characters_of(word):
                if character not in vocabulary.backend.vocab:
                    counts[character] += count

        savings = Counter[str]()
        for character, count in counts.items():
            if count >= self.settings.min_count and self._allows(character) and character[-1] not in LEFT_TO_BYTES:
                per_use = len(character.encode()) - 1 if vocabulary.falls_back_on_bytes else _COST_OF_UNKNOWN
                savings[character] = count * per_use
        room = self.settings.size - vocabulary.backend.vocab_size
        least = words.most_common(room)[-1][1] if len(words) > room else 1
        best = savings.most_common(math.ceil(_MAX_CHARACTER_SHARE * room))
        return [character for character, saving in best if saving >= least]

    def _merges(self, vocabulary: CharacterVocabulary, words: Mapping[str, int], wanted: int) -> list[tuple[int, int]]:
        """Learn merges of the vocabulary's tokens. No merge touches a byte, an unknown token or an added one."""
        encoded = _encoded(vocabulary, words)
        is_ordinary = np.isin(encoded.ids, list(vocabulary.ordinary_tokens.values()))
        encoded.ids[~is_ordinary] = GAP
        text = lay_out(*encoded)

        spellings = [vocabulary.joinable(token or "") for token in vocabulary.backend.token_strings]
        reserved = list(map(vocabulary.joinable, (*READ_AS_BYTES, *self.later_tokens)))
        if self.scripts:
            reserved += self.scripts.pairs_to_avoid(text.symbols, spellings, vocabulary.backend.token_bytes)
        merges, _ = learn_merges(text, spellings, wanted, self.settings.min_count, reserved)
        return merges


def _encoded(vocabulary: CharacterVocabulary, words: Mapping[str, int]) -> Words:
    rows = vocabulary.encode_words(list(words))
    ids = np.concatenate([np.zeros(0, np.int32), *rows])
    return Words(ids, np.cumsum([0, *map(len, rows)]), np.fromiter(words.values(), np.int64))


def _with_most_useful(
    vocabulary: CharacterVocabulary, merges: Sequence[tuple[int, int]], words: Mapping[str, int], wanted: int
) -> TokenizersBackend:
    """Add `wanted` of the merges' tokens. Unlike a BPE, these models need none that is only a step to a longer one."""
    first = vocabulary.backend.vocab_size
    tokens = [token or "" for token in vocabulary.backend.token_strings]
    for left, right in merges:
        tokens.append(vocabulary.joined(tokens[left], tokens[right]))

    kept = np.arange(first, len(tokens))
    while True:
        backend = vocabulary.with_tokens([tokens[token_id] for token_id in kept])
        if len(kept) <= wanted:
            return backend
        progress.report("Choosing tokens", len(merges) - len(kept), len(merges) - wanted)
        ids, bounds, counts = _encoded(type(vocabulary)(backend), words)
        uses = np.bincount(ids, np.repeat(counts, np.diff(bounds)), backend.vocab_size)[first:]
        savings = uses * (_lengths_without_each(merges, first, kept) - 1)
        size = max(wanted, int(_SHARE_KEPT * len(kept)))
        kept = np.sort(kept[np.argsort(-savings, kind="stable")[:size]])


def _lengths_without_each(merges: Sequence[tuple[int, int]], first: int, kept: Int64s) -> Int64s:
    """Return the number of tokens that would stand in for each kept one. Merge `n` makes token `first + n`."""
    is_kept = set(kept.tolist())
    lengths = [1] * first
    for pair in merges:
        lengths.append(sum(1 if part in is_kept else lengths[part] for part in pair))
    return np.array(lengths)[kept]
