"""Encoding an input that may be one short file or a whole corpus, in whichever way is quickest for its size."""

from dataclasses import dataclass
from functools import cached_property

from tok.pipeline.documents import Document, Documents
from tok.tokenizer.backends.backend import Backend
from tok.tokenizer.fast.bulk_encoder import BulkEncoder, Encoded
from tok.tokenizer.fast.narrowing import narrowed

SMALL_BYTES = 1_000_000  # A library encodes this much in the time that the kernels take to load.
_NARROWED_BYTES = 100_000  # With more text, narrowing would keep too much of the vocabulary.


@dataclass
class LazyEncoder:
    """An encoder that loads the kernels only for a large corpus, or a large batch of one whose size was not known."""

    backend: Backend
    allow_special: bool
    corpus_bytes: int

    def encode(self, documents: Documents) -> Encoded:
        size = max(self.corpus_bytes, documents.total_bytes)
        if size > SMALL_BYTES:
            return self._fast_encoder.encode(documents)
        if size <= _NARROWED_BYTES and (narrow := narrowed(self.backend, b"".join(documents.texts()))):
            narrow_backend, real_ids = narrow
            encoded = BulkEncoder(narrow_backend, self.allow_special, compiled=False).encode(documents)
            return encoded._replace(ids=real_ids[encoded.ids])
        return BulkEncoder(self.backend, self.allow_special, compiled=False).encode(documents)

    def check(self, document: Document) -> None:
        BulkEncoder(self.backend, self.allow_special, compiled=False).check(document)

    @cached_property
    def _fast_encoder(self) -> BulkEncoder:
        return BulkEncoder(self.backend, self.allow_special)
