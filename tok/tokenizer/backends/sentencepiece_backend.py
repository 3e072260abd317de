"""The backend for a SentencePiece model, which its own library runs."""

from collections.abc import Sequence
from functools import cached_property
from itertools import groupby
from typing import Any

import numpy as np

from tok.tokenizer.backends.backend import Backend
from tok.tokenizer.tokenizer_json.engine import Ids
from tok.tokenizer.tokenizer_json.from_sentencepiece import ScoredPieces


def model_proto(data: bytes = b"") -> Any:
    """Parse a SentencePiece model file into its `ModelProto` message. With no data, return an empty message."""
    from sentencepiece import sentencepiece_model_pb2

    return sentencepiece_model_pb2.ModelProto.FromString(data)  # type: ignore[attr-defined,unused-ignore]


class SentencePieceBackend(Backend):
    file_name = "tokenizer.model"
    kind = "SentencePiece"
    why_no_json = "it picks pieces by score, after its own normalizer. For example, it reads 'a b' as '▁a▁b'."

    def __init__(self, data: bytes) -> None:
        import sentencepiece

        processor = sentencepiece.SentencePieceProcessor()
        processor.load_from_serialized_proto(data)
        self.data = data
        self.processor = processor
        self.vocab = {processor.id_to_piece(token_id): token_id for token_id in range(processor.get_piece_size())}
        self.unknown_id = processor.unk_id()
        self.special_tokens = {
            token: token_id
            for token, token_id in self.vocab.items()
            if processor.is_control(token_id) or processor.is_unknown(token_id)
        }
        self.added_tokens = self.special_tokens

    @cached_property
    def pieces(self) -> ScoredPieces:
        model = model_proto(self.data)
        return ScoredPieces(
            [entry.piece for entry in model.pieces],
            [entry.score for entry in model.pieces],
            [entry.type for entry in model.pieces],
            is_bpe=model.trainer_spec.model_type == model.trainer_spec.BPE,
            add_dummy_prefix=model.normalizer_spec.add_dummy_prefix,
            remove_extra_whitespaces=model.normalizer_spec.remove_extra_whitespaces,
            charsmap=model.normalizer_spec.precompiled_charsmap,
        )

    def encode(self, texts: Sequence[str], *, allow_special: bool) -> list[Ids]:
        if allow_special:
            return [self._encode_with_special_tokens(text, self.processor.encode) for text in texts]
        return [np.array(self.processor.encode(text), np.int32) for text in texts]

    def decode(self, ids: list[int]) -> bytes:
        special_ids = set(self.special_tokens.values())
        parts = []
        for is_special, run in groupby(ids, key=special_ids.__contains__):
            if is_special:  # The library would leave these out.
                parts.append(super().decode(list(run)))
            else:
                parts.append(self.processor.decode(list(run)).encode())
        return b"".join(parts)
