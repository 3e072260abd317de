"""Compiled reading for long jobs. Imported only where it is used, since a preview should not wait for Numba."""

LEAST_COMPILED_BYTES = 50_000  # less does not repay a call
