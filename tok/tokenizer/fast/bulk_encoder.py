"""Encoding a corpus: many documents at a time, from any thread."""

from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tok.base.errors import TokError
from tok.base.messages import quoted
from tok.tokenizer.backends.backend import Backend
from tok.tokenizer.backends.text_changes import Change
from tok.tokenizer.fast.support import fast_path_spec
from tok.tokenizer.tokenizer_json.engine import Ids

if TYPE_CHECKING:
    from tok.pipeline.documents import Document


class Encoded(NamedTuple):
    ids: Ids
    lengths: NDArray[np.int64]  # of each document
    by_library: Sequence[int] | None = None  # the documents that it encoded. None says that any may be

    def rows(self) -> list[Ids]:
        return [self.ids[start:end] for start, end in pairwise([0, *np.cumsum(self.lengths).tolist()])]


class BulkEncoder:
    """Uses Tok's compiled scanners and merges where they give the same ids, and otherwise the family's own library."""

    def __init__(self, backend: Backend, allow_special: bool = False, *, compiled: bool = True) -> None:
        self._backend, self._allow_special = backend, allow_special
        self._compiled = None
        if compiled and not isinstance(spec := fast_path_spec(backend), str):
            from tok.tokenizer.fast.text_encoder import TextEncoder

            self._compiled = TextEncoder(backend, spec, allow_special)
        self.may_lose_text = self._compiled is None or self._compiled.may_lose_text

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._backend, self._allow_special)

    def encode(self, documents: Sequence["Document"]) -> Encoded:
        if self._compiled is None:
            rows = self._with_library(documents)
            lengths = np.array([len(row) for row in rows], np.int64)
            return Encoded(np.concatenate([np.zeros(0, np.int32), *rows]), lengths)
        ids, lengths, set_aside = self._compiled.encode([document.data for document in documents])
        if set_aside:
            rows = self._with_library([documents[index] for index in set_aside])
            first, *others = np.split(ids, np.cumsum(lengths)[set_aside])
            ids = np.concatenate([first, *chain.from_iterable(zip(rows, others, strict=True))])
            lengths[set_aside] = [len(row) for row in rows]
        return Encoded(ids, lengths, set_aside)

    def _with_library(self, documents: Sequence["Document"]) -> list[Ids]:
        texts = [document.data.decode() for document in documents]
        try:
            return self._backend.encode(texts, allow_special=self._allow_special)
        except TokError as error:
            if len(documents) == 1:
                raise TokError(f"{documents[0].place}: {quoted(error)}") from None
            return [self._with_library([document])[0] for document in documents]  # to name the one at fault

    def changes(self, documents: Sequence["Document"], encoded: Encoded) -> Iterator[tuple["Document", Change]]:
        """The documents that do not decode to themselves."""
        if not self.may_lose_text:
            return
        known: dict[int, Change] = {}
        doubtful = set(range(len(documents)))
        if self._compiled and encoded.by_library is not None:
            known, doubtful = self._compiled.changed_starts(document.data for document in documents)
            doubtful.update(encoded.by_library)
        ends = np.cumsum(encoded.lengths)
        for index in sorted({*known, *doubtful}):
            ids = encoded.ids[ends[index] - encoded.lengths[index] : ends[index]]
            change = (
                self._backend.round_trip_change(documents[index].data, ids.tolist())
                if index in doubtful
                else known[index]
            )
            if change:
                yield documents[index], change
