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
    total = documents.total_bytes
    is_long = documents.sizes > total // 4  # too few are like it for the kernel, which hashes many side by side
    if not compiled or total - documents.sizes[is_long].sum() < LEAST_COMPILED_BYTES:
        return np.array([digest(seed, text) for text in documents.texts()], np.uint64)
    from tok.corpus.kernels import digests as kernel

    prefix = seed.to_bytes(8, "little")
    if not is_long.any():
        return kernel.digests(prefix, documents)
    found = np.empty(len(documents), np.uint64)
    found[~is_long] = kernel.digests(prefix, documents.take(~is_long))
    found[is_long] = digests(seed, documents.take(is_long), compiled=False)
    return found
