"""One colour a tokenizer, on every page."""

COLOURS = ("#3B7DD8", "#E69F00", "#009E73", "#CC79A7", "#D55E00", "#8E6BD0", "#56B4E9", "#A3A323", "#8C7B6B", "#E5527A")

_slots: dict[str, int] = {}


def slot_of(name: str) -> int:
    """In order of first use, since the palette begins with the colours that are easiest to tell apart."""
    return _slots.setdefault(name, len(_slots)) % len(COLOURS)


def colour_of(name: str) -> str:
    return COLOURS[slot_of(name)]
