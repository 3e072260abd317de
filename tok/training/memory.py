"""How training's memory follows from the distinct pieces. The constants are fitted to `benchmarks/scaling.py`."""

BASE_BYTES = 300_000_000  # Python, NumPy, Numba, and the batches in flight
_BYTES_A_PIECE = 110
_BYTES_A_BYTE = 16
PHRASE_BYTES_A_SYMBOL = 2.5  # phrases are merged from tokens, so they take less than their bytes suggest


def training_bytes(pieces: float, piece_bytes: float) -> int:
    return int(BASE_BYTES + _BYTES_A_PIECE * pieces + _BYTES_A_BYTE * piece_bytes)


def default_limit() -> int:
    import psutil

    return psutil.virtual_memory().total * 3 // 4
