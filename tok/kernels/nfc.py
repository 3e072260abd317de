"""Unicode's quick check for NFC."""

from tok.kernels.character_classes import UNSTABLE, Classes
from tok.kernels.characters import character_at
from tok.kernels.jit import LANES, Bytes, bits_between, inlined, item_at, lowest_bit

_FIRST_LEAD = 0xCC  # of U+0300. NFC leaves all that comes before it alone


@inlined
def is_surely_composed(data: Bytes, at: int, end: int, combining: Classes) -> bool:
    """For a packed text. False also where only normalising would tell."""
    while at < end:
        leads = bits_between(data, at, _FIRST_LEAD, 0xFF)
        at += lowest_bit(leads) if leads else LANES
        previous = 0
        while at < end and item_at(data, at) >= _FIRST_LEAD:
            current, at = character_at(data, at, combining)
            if current == UNSTABLE or 0 < current < previous:
                return False
            previous = current
    return True
