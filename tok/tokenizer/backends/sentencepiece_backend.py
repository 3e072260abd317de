"""A SentencePiece model, run by its own library."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from tok.tokenizer.backends.backend import Backend
from tok.tokenizer.tokenizer_json.engine import Ids


class SentencePieceBackend(Backend):
    file_name = "tokenizer.model"
    kind = "SentencePiece"
    why_no_json = "it picks pieces by score, after its own normalizer. For example, it reads 'a b' as '▁a▁b'."

    def __init__(self, data: bytes) -> None:
        import sentencepiece

        self.data = data
        self.processor = model = sentencepiece.SentencePieceProcessor()
        model.load_from_serialized_proto(data)
        self.vocab = {model.id_to_piece(token_id): token_id for token_id in range(model.get_piece_size())}
        self.unknown_id = model.unk_id()
        self.special_tokens = {
            piece: i for piece, i in self.vocab.items() if model.is_control(i) or model.is_unknown(i)
        }
        self.added_tokens = self.special_tokens

    def encode(self, texts: Sequence[str], *, allow_special: bool) -> list[Ids]:
        if allow_special:
            return [self._around_specials(text, self.processor.encode) for text in texts]
        return [np.array(self.processor.encode(text), np.int32) for text in texts]

    def decode(self, ids: list[int]) -> bytes:
        runs = groupby(ids, key=set(self.special_tokens.values()).__contains__)  # the library would leave specials out
        return b"".join(
            Backend.decode(self, list(run)) if special else self.processor.decode(list(run)).encode()
            for special, run in runs
        )
