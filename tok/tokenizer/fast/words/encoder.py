"""Encoding the words that are not yet in the cache: with a kernel where that is sure, and else with the library."""

from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from tok.kernels.jit import WORD, Bytes, Int32s, Int64s
from tok.pipeline.columns import gathered, starts_of
from tok.tokenizer.fast.rules.word_cuts import normalized_tokens
from tok.tokenizer.fast.spec import WORD_SEPARATOR, CharacterSteps, Words
from tok.tokenizer.fast.words.character_map import CharacterMap
from tok.tokenizer.fast.words.unigram_kernel import Unigram
from tok.tokenizer.fast.words.wordpiece_kernel import WordPiece
from tok.tokenizer.tokenizer_json import spec as specs
from tok.tokenizer.tokenizer_json.building import added_token
from tok.tokenizer.tokenizer_json.engine import Engine, with_special_tokens_hidden

_KERNELS = {"Unigram": Unigram.of, "WordPiece": WordPiece.of}
_SEPARATOR = WORD_SEPARATOR.encode()
_TEXT_BYTES = 8000  # From 16 kB on, tokenizers 1.x would make a task of each word.


class WordEncoder:
    def __init__(self, words: Words, vocab_size: int, allow_special: bool) -> None:
        self.whole_tokens: dict[bytes, int] = {}
        spec = words.spec if allow_special else with_special_tokens_hidden(words.spec)
        # Only the library finds added tokens in normalized text.
        has_tokens_in_words = any(allow_special or not token["special"] for token in normalized_tokens(spec))
        with ThreadPoolExecutor(1) as pool:  # The library takes a second to load a large vocabulary, without the GIL.
            compiling = pool.submit(_compile, spec, None if has_tokens_in_words else words.character_steps)
            self._library = _Library(spec, vocab_size, allow_special)  # If the file is damaged, this error says how.
            self._compiled = compiling.result()

    def apply(self, data: Bytes, bounds: Int64s) -> tuple[Int32s, Int64s]:
        """Return the ids of all the words, and the bounds of each word's ids among them."""
        ids, id_bounds, is_unsure = self._with_kernels(data, bounds)
        starts, counts = id_bounds[:-1], np.diff(id_bounds)
        if is_unsure.any():
            more_ids, more_counts = self._library.encode(data, bounds[:-1][is_unsure], np.diff(bounds)[is_unsure])
            starts[is_unsure] = len(ids) + starts_of(more_counts)
            counts[is_unsure] = more_counts
            ids = np.concatenate([ids, more_ids])
        padded = gathered(ids, starts, counts, spare=WORD)  # `copy_eight` may read past the last id.
        return padded[:-WORD], np.append(0, np.cumsum(counts))

    def _with_kernels(self, data: Bytes, bounds: Int64s) -> tuple[Int32s, Int64s, NDArray[np.bool_]]:
        """Return the ids, each word's bounds among them, and a mask of the words whose ids are not to be trusted."""
        if self._compiled is None:
            return np.zeros(0, np.int32), np.zeros(len(bounds), np.int64), np.ones(len(bounds) - 1, bool)
        character_map, model = self._compiled
        words = character_map.split(data, bounds)
        tokenized = model.tokenize(words.data, words.bounds)
        words.is_unsure[np.searchsorted(words.firsts, np.flatnonzero(tokenized.is_unsure), "right") - 1] = True
        return tokenized.ids[: tokenized.bounds[-1]], tokenized.bounds[words.firsts], words.is_unsure


def _compile(spec: specs.Spec, steps: CharacterSteps | None) -> tuple[CharacterMap, Unigram | WordPiece] | None:
    """Return what the kernels need, or None if they cannot serve this file."""
    read_model = _KERNELS.get(specs.model_type(spec))
    if steps and read_model and (model := read_model(spec["model"])):
        return CharacterMap.of(steps), model
    return None


class _Library:
    """The library, given many words as one text. An added token after each word makes it encode each on its own.

    A list of the words would cost several Python objects for each, all made under the GIL.
    """

    def __init__(self, spec: specs.Spec, vocab_size: int, allow_special: bool) -> None:
        separator = added_token(WORD_SEPARATOR, vocab_size, special=False)
        self._engine = Engine(spec | {"added_tokens": [*spec["added_tokens"], separator]})
        self._allow_special = allow_special
        [self._separator_id] = self._encode_texts([WORD_SEPARATOR])

    def encode(self, data: Bytes, starts: Int64s, lengths: Int64s) -> tuple[Int32s, Int64s]:
        """Return the ids of all the words, and how many each has."""
        joined = gathered(data, starts, lengths, after=list(_SEPARATOR)).tobytes()
        places = starts_of(lengths + len(_SEPARATOR))
        _, first_words = np.unique(places // _TEXT_BYTES, return_index=True)
        cuts = [*places[first_words].tolist(), len(joined)]
        ids = self._encode_texts([joined[start:end].decode() for start, end in pairwise(cuts)])
        is_separator = ids == self._separator_id
        return ids[~is_separator], np.diff(np.flatnonzero(is_separator), prepend=-1) - 1

    def _encode_texts(self, texts: list[str]) -> Int32s:
        return np.concatenate(self._engine.encode_as_library(texts, allow_special=self._allow_special))
