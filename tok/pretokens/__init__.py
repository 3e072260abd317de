"""This package splits text into pre-tokens with compiled scanners, and counts the distinct ones.

Only `patterns` and `regex_checks` are free of Numba: import the other modules where a long job starts.
"""
