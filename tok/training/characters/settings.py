"""What a trainer over characters is told, beside the counted pre-tokens."""

from typing import NamedTuple

from tok.options.training import MergingOptions


class Settings(NamedTuple):
    size: int  # of the whole vocabulary
    unit: int = 1  # what one occurrence counts as, where the counts are weighted
    min_frequency: int = MergingOptions.min_frequency
    max_piece_bytes: int = MergingOptions.max_piece_bytes
    threads: int = 1

    @property
    def min_count(self) -> int:
        """The lowest count at which something may become a token."""
        return max(1, self.min_frequency * self.unit)
