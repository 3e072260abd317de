"""Pruning and extending a SentencePiece model file. Only its pieces change, and the ids that its settings name."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tok.base.errors import explain_library_errors
from tok.tokenizer.backends.backend import Backend
from tok.tokenizer.backends.sentencepiece_backend import SentencePieceBackend, model_proto
from tok.tokenizer.backends.tokenizers_backend import TokenizersBackend
from tok.tokenizer.tokenizer_json.alphabet import SPACE_MARK
from tok.tokenizer.tokenizer_json.from_sentencepiece import CONTROL, NORMAL, USER_DEFINED, spec_from_pieces
from tok.tokenizer.vocabulary.character_bpe import CharacterBpeVocabulary, merged
from tok.tokenizer.vocabulary.characters import CharacterVocabulary
from tok.tokenizer.vocabulary.editable import Edit, EditableVocabulary
from tok.tokenizer.vocabulary.unigram import UnigramVocabulary

_ROLE_IDS = ("unk_id", "bos_id", "eos_id", "pad_id")


class SentencePieceVocabulary(EditableVocabulary):
    edits = frozenset({Edit.PRUNE, Edit.EXTEND})
    backend: SentencePieceBackend

    @classmethod
    def handles(cls, backend: Backend) -> bool:
        if not isinstance(backend, SentencePieceBackend):
            return False
        model = model_proto(backend.data)
        trainer = model.trainer_spec
        marks_spaces_as_usual = model.normalizer_spec.escape_whitespaces and not trainer.treat_whitespace_as_suffix
        return bool(trainer.model_type in (trainer.BPE, trainer.UNIGRAM) and marks_spaces_as_usual)

    @cached_property
    def as_json(self) -> CharacterVocabulary:
        """The same pieces as a `tokenizer.json`, which finds new ones for it."""
        backend = TokenizersBackend.of(spec_from_pieces(self.backend.pieces))
        return CharacterBpeVocabulary(backend) if self.backend.pieces.is_bpe else UnigramVocabulary(backend)

    # Pruning

    @cached_property
    def removable_ids(self) -> NDArray[np.int32]:
        pieces = self.backend.pieces
        longer = {piece: piece_id for piece, piece_id in pieces.of_type(NORMAL).items() if len(piece) > 1}
        self.as_json.check_can_be_spelled(longer)
        return np.array(
            [piece_id for piece, piece_id in longer.items() if piece in self.as_json.ordinary_tokens], np.int32
        )

    def parts(self) -> dict[int, list[int]]:
        """The pieces that each piece is built from. In a BPE, they are the two that its last merge joins."""
        pieces = self.backend.pieces
        parts: dict[int, list[int]] = {piece_id: [] for piece_id in range(len(pieces.pieces))}
        if pieces.is_bpe:
            normal = pieces.of_type(NORMAL)
            ranks = {piece: -pieces.scores[piece_id] for piece, piece_id in normal.items()}
            for piece, piece_id in normal.items():
                halves = merged(piece, lambda pair: ranks.get("".join(pair)), fewest=2)
                parts[piece_id] = [normal[half] for half in halves if half in normal and half != piece]
        return parts

    def without(self, removed_ids: Iterable[int]) -> SentencePieceBackend:
        removed = set(removed_ids)
        old = model_proto(self.backend.data)
        new_ids = {old_id: new_id for new_id, old_id in enumerate(sorted(set(range(len(old.pieces))) - removed))}
        model = model_proto(self.backend.data)
        del model.pieces[:]
        model.pieces.extend(old.pieces[old_id] for old_id in new_ids)
        for role in _ROLE_IDS:
            setattr(model.trainer_spec, role, new_ids.get(getattr(old.trainer_spec, role), -1))
        return _backend_of(model)

    # Extending

    def with_tokens_of(self, extended: TokenizersBackend) -> SentencePieceBackend:
        """Add the tokens that an extension of `as_json` has gained."""
        model = model_proto(self.backend.data)
        first = len(model.pieces)
        if self.backend.pieces.is_bpe:  # The new pieces are merged after all old ones, in the order of their ids.
            scores = _falling_scores(min(self.backend.pieces.scores), extended.vocab_size - first)
        else:
            scores = [score for _, score in extended.spec["model"]["vocab"][first:]]
        for piece, score in zip(extended.token_strings[first:], scores, strict=True):
            model.pieces.add(piece=piece, score=score, type=NORMAL)
        return _backend_of(model)

    def with_words(self, words: Sequence[str]) -> tuple[SentencePieceBackend, list[str]]:
        extended, warnings = self.as_json.with_words(words)
        return self.with_tokens_of(extended), warnings

    def with_added_tokens(self, names: Sequence[str], *, special: bool) -> SentencePieceBackend:
        model = model_proto(self.backend.data)
        for name in names:
            if special:
                model.pieces.add(piece=name, type=CONTROL)
            else:
                model.pieces.add(piece=name.replace(" ", SPACE_MARK), type=USER_DEFINED)
        return _backend_of(model)

    def old_ids_of_new_tokens(self, edited: Backend) -> dict[int, list[int]]:
        return self.as_json.old_ids_of_new_tokens(edited)


def _falling_scores(start: float, count: int) -> list[float]:
    """Return scores below `start` that differ as 32-bit numbers. Llama 2 has scores of -1e9, where the step is 64."""
    step = max(1.0, 2 * float(np.spacing(np.float32(abs(start)))))
    return [start - step * number for number in range(1, count + 1)]


def _backend_of(model: Any) -> SentencePieceBackend:
    model.trainer_spec.vocab_size = len(model.pieces)
    # An old file may hold texts with their pieces, as a test. Old versions of the library would fail it and refuse.
    model.DiscardUnknownFields()
    with explain_library_errors("SentencePiece refuses the new vocabulary"):
        return SentencePieceBackend(model.SerializeToString())
