"""Copying the rows of a column, without the GIL."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tok.kernels.jit import Bytes, Int64s, inlined, leaf


def read_only_bytes(values: NDArray[Any]) -> Bytes:
    """Return a view for a kernel, which Numba would compile again for every other type, and for writable arrays."""
    view = np.ascontiguousarray(values).view(np.uint8)
    view.flags.writeable = False
    return view


@inlined
def _append(source: Bytes, out: Bytes, free: int) -> int:
    target = out[free : free + len(source)]
    for index in range(len(target)):
        target[index] = source[index]
    return free + len(source)


@leaf
def copy_stretches(data: Bytes, starts: Int64s, sizes: Int64s, before: Bytes, after: Bytes, out: Bytes) -> None:
    free = 0
    for row in range(len(starts)):
        free = _append(before, out, free)
        free = _append(data[starts[row] : starts[row] + sizes[row]], out, free)
        free = _append(after, out, free)
