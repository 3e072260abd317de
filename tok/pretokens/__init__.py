"""Split patterns, their compiled scanners, and tables of distinct pieces.

Only `patterns` is free of Numba: import the other modules where a long job starts.
"""
