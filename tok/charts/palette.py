"""One colour a tokenizer."""

from functools import cache
from itertools import product

import numpy as np
from numpy.typing import NDArray

COLOURS = ("#3B7DD8", "#E69F00", "#009E73", "#CC79A7", "#D55E00", "#8E6BD0", "#56B4E9", "#A3A323", "#8C7B6B", "#E5527A")
_FURTHER = 500
_TO_CONES = (0.4122, 0.5363, 0.0514), (0.2119, 0.6807, 0.1074), (0.0883, 0.2817, 0.6300)
_TO_OKLAB = (0.2105, 0.7936, -0.0041), (1.9780, -2.4286, 0.4506), (0.0259, 0.7828, -0.8087)


class Palette:
    """For one visitor or one report. Colours go in order of first use, since the first are easiest to tell apart."""

    def __init__(self) -> None:
        self._slots: dict[str, int] = {}

    def slot(self, name: str) -> int:
        return self._slots.setdefault(name, len(self._slots))

    def colour(self, name: str) -> str:
        return colour_in(self.slot(name))


def colour_in(slot: int) -> str:
    return COLOURS[slot] if slot < len(COLOURS) else _further_colours()[(slot - len(COLOURS)) % _FURTHER]


@cache
def _further_colours() -> list[str]:
    """Each is as far as can be from all before it, among those that stand out on both a light and a dark page."""
    grid = np.array(list(product(range(0x22, 0xFF, 0x11), repeat=3)))
    luminance = _linear(grid) @ (0.2126, 0.7152, 0.0722)
    grid = grid[(luminance > 0.1) & (luminance < 0.45)]
    places, first = _oklab(grid), _oklab(np.array([list(bytes.fromhex(colour[1:])) for colour in COLOURS]))
    distances, colours = np.linalg.norm(places[:, None] - first, axis=2).min(axis=1), []
    for _ in range(_FURTHER):
        farthest = distances.argmax()
        colours.append("#{:02X}{:02X}{:02X}".format(*grid[farthest]))
        distances = np.minimum(distances, np.linalg.norm(places - places[farthest], axis=1))
    return colours


def _linear(rgb: NDArray[np.int64]) -> NDArray[np.float64]:
    return (rgb / 255) ** 2.2


def _oklab(rgb: NDArray[np.int64]) -> NDArray[np.float64]:
    """Where equal distances look about equally different."""
    return np.cbrt(_linear(rgb) @ np.transpose(_TO_CONES)) @ np.transpose(_TO_OKLAB)
