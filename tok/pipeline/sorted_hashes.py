"""A sorted array of hashes, used as a set."""

import numpy as np
from numpy.typing import NDArray

Hashes = NDArray[np.uint64]


def find_sorted(known: Hashes, wanted: Hashes) -> tuple[NDArray[np.bool_], NDArray[np.int64]]:
    """Return a mask of the wanted hashes that a sorted array has, and the index there of each that it has."""
    indexes = np.searchsorted(known, wanted)
    is_found = indexes < len(known)
    is_found[is_found] = known[indexes[is_found]] == wanted[is_found]
    return is_found, indexes[is_found]


def run_starts(hashes: Hashes) -> NDArray[np.int64]:
    """Return the index at which each run of equal hashes starts."""
    is_start = np.ones(len(hashes), bool)
    is_start[1:] = hashes[1:] != hashes[:-1]
    return np.flatnonzero(is_start)
