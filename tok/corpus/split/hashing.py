"""The digest of a document's content, which decides its split."""

from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

from tok.corpus.kernels import LEAST_COMPILED_BYTES
from tok.pipeline.documents import Documents


def digest(seed: int, data: bytes) -> int:
    hasher = blake2b(seed.to_bytes(8, "little"), digest_size=8)
    hasher.update(data)
    return int.from_bytes(hasher.digest(), "little")


def digests(seed: int, documents: Documents, *, compiled: bool = True) -> NDArray[np.uint64]:
    """Return the digest of each document. A kernel hashes many short ones at once, and hashlib the others."""
    found = np.empty(len(documents), np.uint64)
    for_kernel = documents.sizes <= documents.total_bytes // 4  # the kernel would copy a long one, for no gain
    if compiled and documents.sizes[for_kernel].sum() >= LEAST_COMPILED_BYTES:
        from tok.corpus.kernels import digests as kernel

        found[for_kernel] = kernel.digests(seed.to_bytes(8, "little"), documents.take(for_kernel))
    else:
        for_kernel[:] = False
    found[~for_kernel] = [digest(seed, text) for text in documents.take(~for_kernel).texts()]
    return found
