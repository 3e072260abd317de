"""Encoding a corpus: many documents at a time, from any thread."""

import threading
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tok.base.errors import TokError
from tok.tokenizer.families.changes import Change
from tok.tokenizer.families.family import Family
from tok.tokenizer.families.json_family import JsonFamily
from tok.tokenizer.hf.engine import Ids

if TYPE_CHECKING:
    from tok.corpus.documents import Document


class Encoded(NamedTuple):
    ids: Ids
    lengths: NDArray[np.int64]  # of each document

    def rows(self) -> list[Ids]:
        return [self.ids[start:end] for start, end in pairwise([0, *np.cumsum(self.lengths).tolist()])]


class BulkEncoder:
    """Uses Tok's compiled scanners and merges where they give the same ids, and otherwise the family's own library."""

    def __init__(self, family: Family, allow_special: bool = False) -> None:
        self._family, self._allow_special = family, allow_special
        self._pattern = None if allow_special else family.abilities.compiled_scanner
        self.may_lose_text = self._pattern is None
        self._of_thread = threading.local()
        if self._pattern and isinstance(family, JsonFamily):
            from tok.tokenizer.compiled.piece_encoder import Vocabulary

            self._vocabulary = Vocabulary.of(family)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._family, self._allow_special)

    def encode(self, documents: Sequence["Document"]) -> Encoded:
        if self._pattern:
            from tok.tokenizer.compiled.piece_encoder import PieceEncoder

            if not hasattr(self._of_thread, "encoder"):
                self._of_thread.encoder = PieceEncoder(self._vocabulary)
            texts = [document.data for document in documents]
            return Encoded(*self._of_thread.encoder.encode_texts(texts, self._pattern))
        rows = self._with_library(documents)
        return Encoded(np.concatenate([np.zeros(0, np.int32), *rows]), np.array([len(row) for row in rows], np.int64))

    def _with_library(self, documents: Sequence["Document"]) -> list[Ids]:
        texts = [document.data.decode() for document in documents]
        try:
            return self._family.encode(texts, allow_special=self._allow_special)
        except TokError as error:
            if len(documents) == 1:
                raise TokError(f"{documents[0].place}: {error}") from None
            return [self._with_library([document])[0] for document in documents]  # to name the one at fault

    def changes(self, documents: Sequence["Document"], encoded: Encoded) -> Iterator[tuple["Document", Change]]:
        """The documents that do not decode to themselves."""
        if not self.may_lose_text:
            return
        for document, ids in zip(documents, encoded.rows(), strict=True):
            if change := self._family.change(document.data, ids.tolist()):
                yield document, change
