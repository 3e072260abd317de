"""This package holds what all compiled code shares: how it is compiled and cached, and how it reads text."""
