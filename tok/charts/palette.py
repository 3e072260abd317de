"""Gives each tokenizer a colour of its own."""

from functools import cache
from itertools import product

import numpy as np
from numpy.typing import NDArray

COLOURS = ("#3B7DD8", "#E69F00", "#009E73", "#CC79A7", "#D55E00", "#8E6BD0", "#56B4E9", "#A3A323", "#8C7B6B", "#E5527A")
_GENERATED_COLOURS = 500
_RGB_TO_LMS = (0.4122, 0.5363, 0.0514), (0.2119, 0.6807, 0.1074), (0.0883, 0.2817, 0.6300)
_LMS_TO_OKLAB = (0.2105, 0.7936, -0.0041), (1.9780, -2.4286, 0.4506), (0.0259, 0.7828, -0.8087)


class Palette:
    """Assigns colours for one visitor or one report, in order of first use, as the first are easiest to tell apart."""

    def __init__(self) -> None:
        self._slots: dict[str, int] = {}

    def slot(self, name: str) -> int:
        return self._slots.setdefault(name, len(self._slots))

    def colour(self, name: str) -> str:
        return slot_colour(self.slot(name))


def slot_colour(slot: int) -> str:
    if slot < len(COLOURS):
        return COLOURS[slot]
    return _generated_colours()[(slot - len(COLOURS)) % _GENERATED_COLOURS]


@cache
def _generated_colours() -> list[str]:
    """Pick each colour as far as possible from all before it, among those that show on both light and dark pages."""
    grid = np.array(list(product(range(0x22, 0xFF, 0x11), repeat=3)))
    luminance = _linear(grid) @ (0.2126, 0.7152, 0.0722)
    grid = grid[(luminance > 0.1) & (luminance < 0.45)]
    candidates = _oklab(grid)
    fixed_rgb = [list(bytes.fromhex(colour.removeprefix("#"))) for colour in COLOURS]
    fixed = _oklab(np.array(fixed_rgb))
    distances = np.linalg.norm(candidates[:, None] - fixed, axis=2).min(axis=1)
    colours = []
    for _ in range(_GENERATED_COLOURS):
        farthest = distances.argmax()
        colours.append("#{:02X}{:02X}{:02X}".format(*grid[farthest]))
        distances = np.minimum(distances, np.linalg.norm(candidates - candidates[farthest], axis=1))
    return colours


def _linear(rgb: NDArray[np.int64]) -> NDArray[np.float64]:
    return (rgb / 255) ** 2.2


def _oklab(rgb: NDArray[np.int64]) -> NDArray[np.float64]:
    """Convert to Oklab, a colour space in which equal distances look about equally different."""
    return np.cbrt(_linear(rgb) @ np.transpose(_RGB_TO_LMS)) @ np.transpose(_LMS_TO_OKLAB)
