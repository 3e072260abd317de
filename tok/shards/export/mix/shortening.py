"""Ending an encoded document early, where all of it would overrun its group's quota."""

from dataclasses import dataclass

import numpy as np

from tok.pipeline.columns import Array
from tok.shards.export.layout import Separators
from tok.tokenizer.tokenizer import Tokenizer

_LINE, _SENTENCE, _WORD, _CHARACTER, _INSIDE_A_CHARACTER = range(5)  # places to end, from the best to the worst
_SENTENCE_ENDS = (b".", b"!", b"?")
_UNSPACED_SENTENCE_ENDS = tuple(mark.encode() for mark in "\u3002\uff01\uff1f\u0964")  # Chinese, Japanese and Hindi
_MOST_TOKENS_PER_CHARACTER = 4
_LONGEST_REACH = 2000


@dataclass(frozen=True)
class Shortener:
    tokenizer: Tokenizer
    separators: Separators

    def shortened(self, ids: Array, wanted: int, tolerance: int) -> Array:
        """Return a document's start, with its separators, of about `wanted` tokens; or nothing, if no text fits.

        Within `tolerance` tokens it ends after a line, else a sentence, else a word. It never ends inside a character.
        """
        earliest = len(self.separators.before) + 1
        latest = len(ids) - len(self.separators.after) - 1
        target = wanted - len(self.separators.after)
        tolerance = min(tolerance, _LONGEST_REACH)
        reach = max(tolerance, _MOST_TOKENS_PER_CHARACTER)
        nearby = range(max(earliest, target - reach), min(latest, target + reach) + 1)
        places = {end: place for end in nearby if (place := self._place(ids, end)) != _INSIDE_A_CHARACTER}
        if not places or target < earliest:
            return ids[:0]

        def rank(end: int) -> tuple[int, int, int]:
            distance = abs(end - target)
            return max(tolerance, distance), places[end], distance

        end = min(places, key=rank)
        return np.concatenate([ids[:end], np.array(self.separators.after, ids.dtype)])

    def text_bytes(self, ids: Array) -> int:
        """Return the size of a document's text, without its separators."""
        text_ids = ids[len(self.separators.before) : len(ids) - len(self.separators.after)]
        return len(self.tokenizer.decode(text_ids.tolist()).encode())

    def _place(self, ids: Array, end: int) -> int:
        """Return the kind of place that lies between the tokens at `end - 1` and `end`."""
        token_bytes = self.tokenizer.backend.token_bytes
        before = b"".join(token_bytes[token] for token in ids[max(0, end - _MOST_TOKENS_PER_CHARACTER) : end].tolist())
        after = token_bytes[int(ids[end])][:1]
        if after and after[0] & 0xC0 == 0x80:
            return _INSIDE_A_CHARACTER
        if before.endswith(b"\n"):
            return _LINE
        if before.endswith(_UNSPACED_SENTENCE_ENDS) or (after.isspace() and before.endswith(_SENTENCE_ENDS)):
            return _SENTENCE
        return _WORD if after.isspace() else _CHARACTER
