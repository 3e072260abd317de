"""An estimate of the memory that training needs. The constants are fitted to `benchmarks/scaling.py`."""

from tok.base.memory import usable_memory

BASE_BYTES = 300_000_000  # Python, NumPy, Numba, and the batches in flight
_BYTES_PER_PRETOKEN = 110
_BYTES_PER_SYMBOL = 16
PHRASE_BYTES_PER_SYMBOL = 2.5  # phrases are merged from tokens, so they take less than their bytes suggest


def training_bytes(pretokens: float, symbols: float) -> int:
    """Estimate the peak for this many distinct pre-tokens, which hold this many symbols (usually bytes) in all."""
    return int(BASE_BYTES + _BYTES_PER_PRETOKEN * pretokens + _BYTES_PER_SYMBOL * symbols)


def default_limit() -> int:
    """Return three quarters of the memory that this process may use."""
    return usable_memory() * 3 // 4
