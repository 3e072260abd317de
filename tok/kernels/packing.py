"""Kernels read many texts as one array, laid end to end. This module builds it, and needs no Numba."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

END = 0xFF  # follows each text. UTF-8 never holds it, and it has no class, so every run of characters stops there
PADDING = 72  # zeros after the last text, since kernels read ahead by a vector of 64 bytes and a word of 8


def packed(texts: Sequence[bytes]) -> NDArray[np.uint8]:
    """Join the texts into one array, with END after each text and the padding after the last."""
    return np.frombuffer(bytearray([END]).join([*texts, bytes(PADDING)]), np.uint8)
