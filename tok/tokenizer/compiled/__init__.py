"""Encoding for long jobs, in compiled code wherever that is sure to give the library's ids."""
