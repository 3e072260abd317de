"""Encoding what may be one short file or a whole corpus."""

from dataclasses import dataclass
from functools import cached_property

from tok.pipeline.documents import Documents
from tok.tokenizer.backends.backend import Backend
from tok.tokenizer.fast.bulk_encoder import BulkEncoder, Encoded
from tok.tokenizer.fast.narrowing import narrowed

SMALL_BYTES = 1_000_000  # a library has encoded this much before the kernels are loaded
_NARROWED_BYTES = 100_000  # more text leaves too much of the vocabulary


@dataclass
class LazyEncoder:
    """Loads the kernels only for a large corpus, or for a large batch of one whose size was not known."""

    backend: Backend
    allow_special: bool
    corpus_bytes: int

    def encode(self, documents: Documents) -> Encoded:
        size = max(self.corpus_bytes, documents.total_bytes)
        if size > SMALL_BYTES:
            return self._compiled.encode(documents)
        if size <= _NARROWED_BYTES and (few := narrowed(self.backend, b"".join(documents.texts()))):
            encoded = BulkEncoder(few[0], self.allow_special, compiled=False).encode(documents)
            return encoded._replace(ids=few[1][encoded.ids])
        return BulkEncoder(self.backend, self.allow_special, compiled=False).encode(documents)

    @cached_property
    def _compiled(self) -> BulkEncoder:
        return BulkEncoder(self.backend, self.allow_special)
