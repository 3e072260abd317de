"""Why a Unigram split a word as it did: the word's best splits, with their scores."""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from tok.tokenizer.backends.backend import Backend
from tok.tokenizer.backends.sentencepiece_backend import SentencePieceBackend, model_proto
from tok.tokenizer.backends.tokenizers_backend import TokenizersBackend
from tok.tokenizer.tokenizer_json.character_models import BYTE_TOKENS, UNKNOWN_PENALTY

_TOKENS_READ_AROUND = 200
_MAX_TOKENS_AROUND = 8  # Any stretch of the best split is the best split of its own text, so a long word can be cut.


class Part(NamedTuple):
    text: str
    score: float
    is_token: bool = True  # or else a character that falls back on bytes


@dataclass(frozen=True)
class Split:
    parts: tuple[Part, ...]

    @property
    def score(self) -> float:
        return sum(part.score for part in self.parts)


@dataclass(frozen=True)
class UnigramScores:
    backend: Backend
    scores: dict[int, float]  # by id, for the tokens that compete for text
    unknown_score: float

    @classmethod
    def of(cls, backend: Backend) -> "UnigramScores | None":
        """Read the scores of a `tokenizer.json` or a SentencePiece model, or return None if it is no Unigram."""
        if isinstance(backend, TokenizersBackend) and backend.model_type == "Unigram":
            if backend.has_byte_level_step:  # Its tokens are not made of characters.
                return None
            scores = dict(enumerate(score for _, score in backend.spec["model"]["vocab"]))
        elif isinstance(backend, SentencePieceBackend):
            model = model_proto(backend.data)
            if model.trainer_spec.model_type != model.trainer_spec.UNIGRAM:
                return None
            scores = {index: piece.score for index, piece in enumerate(model.pieces) if piece.type == piece.NORMAL}
        else:
            return None
        others = {*backend.added_tokens.values(), backend.unknown_id, *map(backend.vocab.get, BYTE_TOKENS)}
        competing = {token_id: score for token_id, score in scores.items() if token_id not in others}
        return cls(backend, competing, min(scores.values(), default=0) - UNKNOWN_PENALTY)

    @cached_property
    def _by_text(self) -> dict[str, float]:
        return {self.backend.token_bytes[token_id].decode(): score for token_id, score in self.scores.items()}

    @cached_property
    def _byte_ids(self) -> set[int]:
        return {self.backend.vocab[token] for token in BYTE_TOKENS if token in self.backend.vocab}

    def word_at(self, ids: Sequence[int], index: int) -> Split | None:
        """Return the word around one token as the ids split it, or None for a token that no score has chosen."""
        window = max(0, index - _TOKENS_READ_AROUND)
        parts, own = self._parts_around(ids[window : index + _TOKENS_READ_AROUND], index - window)
        if own is None:
            return None
        starts = self._word_starts(parts)
        first = max([0, own - _MAX_TOKENS_AROUND, *(start for start in starts if start <= own)])
        last = min([len(parts), own + _MAX_TOKENS_AROUND + 1, *(start for start in starts if start > own)])
        return Split(tuple(parts[first:last]))

    def _parts_around(self, ids: Sequence[int], index: int) -> tuple[list[Part], int | None]:
        """Return the parts between the added tokens on either side of a token, and the number of its own part."""
        parts: list[Part] = []
        own = None
        pending = b""
        for position, token_id in enumerate(ids):
            data = self.backend.token_bytes[token_id]
            if token_id not in self.scores and token_id not in self._byte_ids:
                if position >= index:
                    break
                parts, pending = [], b""
                continue
            if position == index:
                own = len(parts)
            if token_id in self.scores:
                parts.append(Part(data.decode(), self.scores[token_id]))
                pending = b""
            elif character := (pending := pending + data).decode(errors="ignore"):
                parts.append(Part(character, self.unknown_score, is_token=False))
                pending = b""
        return parts, own if own is not None and own < len(parts) else None

    def _word_starts(self, parts: Sequence[Part]) -> list[int]:
        """Return the numbers of the parts that start a pre-token or, where there is no pattern, with a space."""
        if not self.backend.pattern:
            return [number for number, part in enumerate(parts) if part.text.startswith(" ")]
        pretokens = self.backend.pretokenizer.pretokens("".join(part.text for part in parts))
        bounds = set(accumulate(map(len, pretokens)))
        starts = accumulate((len(part.text.encode()) for part in parts), initial=0)
        return [number for number, start in enumerate(starts) if start in bounds]

    def best_splits(self, text: str, count: int) -> list[Split]:
        """Return the splits of a word that score highest, the best first."""
        best: list[list[Split]] = [[Split(())]]  # for each prefix of the text
        for end in range(1, len(text) + 1):
            ways = [
                Split((*before.parts, part))
                for start in range(end)
                if (part := self._part(text[start:end]))
                for before in best[start]
            ]
            best.append(heapq.nlargest(count, ways, key=lambda split: split.score))
        return best[-1]

    def _part(self, text: str) -> Part | None:
        if text in self._by_text:
            return Part(text, self._by_text[text])
        return Part(text, self.unknown_score, is_token=False) if len(text) == 1 else None
