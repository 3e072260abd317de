"""One colour a tokenizer, on every page."""

import zlib

COLOURS = ("#3B7DD8", "#E69F00", "#009E73", "#CC79A7", "#D55E00", "#56B4E9", "#8E6BD0", "#A3A323", "#8C7B6B", "#E5527A")

_slots: dict[str, int] = {}


def slot_of(name: str) -> int:
    """By its name's hash, so the same after a restart, unless another tokenizer has taken that one."""
    if name not in _slots:
        first, taken = zlib.crc32(name.encode(errors="replace")), list(_slots.values())
        _slots[name] = min(((first + step) % len(COLOURS) for step in range(len(COLOURS))), key=taken.count)
    return _slots[name]


def colour_of(name: str) -> str:
    return COLOURS[slot_of(name)]
