"""One colour a tokenizer."""

COLOURS = ("#3B7DD8", "#E69F00", "#009E73", "#CC79A7", "#D55E00", "#8E6BD0", "#56B4E9", "#A3A323", "#8C7B6B", "#E5527A")


class Palette:
    """For one visitor or one report. Colours go in order of first use, since the first are easiest to tell apart."""

    def __init__(self) -> None:
        self._slots: dict[str, int] = {}

    def slot(self, name: str) -> int:
        return self._slots.setdefault(name, len(self._slots))

    def colour(self, name: str) -> str:
        return colour_in(self.slot(name))


def colour_in(slot: int) -> str:
    return COLOURS[slot % len(COLOURS)]
