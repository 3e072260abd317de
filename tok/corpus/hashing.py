"""Two hashes of a document's content: the digest that decides its split, and the mark that it is recognised by."""

import zlib
from hashlib import blake2b

import numpy as np

from tok.corpus.kernels import LEAST_COMPILED_BYTES
from tok.pipeline.documents import Document

MARKS_KEPT = 128  # the lowest of a corpus
_BYTES_MARKED = 256
_SCATTER = 0x9E3779B1


def digest(seed: int, data: bytes) -> int:
    hasher = blake2b(seed.to_bytes(8, "little"), digest_size=8)
    hasher.update(data)
    return int.from_bytes(hasher.digest(), "little")


def digests(seed: int, texts: list[bytes], *, compiled: bool = True) -> list[int]:
    longest = sum(map(len, texts)) // 4  # a longer one would leave the kernel's other lanes idle
    short = [data for data in texts if len(data) <= longest]
    if not compiled or sum(map(len, short)) < LEAST_COMPILED_BYTES:
        return [digest(seed, data) for data in texts]
    from tok.corpus.kernels import digests as kernel

    found = iter(kernel.digests(seed.to_bytes(8, "little"), short))
    return [next(found) if len(data) <= longest else digest(seed, data) for data in texts]


def marks(documents: list[Document], sizes: list[int]) -> list[int]:
    """Its length and its middle tell a document well enough, in a time that does not grow with it."""
    lengths = np.array(sizes, np.int64)
    starts = ((lengths - _BYTES_MARKED) // 2).clip(0).tolist()
    middles = [document.data[at : at + _BYTES_MARKED] for document, at in zip(documents, starts, strict=True)]
    scattered = np.fromiter(map(zlib.crc32, middles, sizes), np.uint32, len(sizes)) * np.uint32(_SCATTER)
    return (scattered.astype(np.uint64) << np.uint64(32) | lengths.astype(np.uint64)).tolist()
