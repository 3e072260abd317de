"""This package holds the compiled loops that learn BPE merges from distinct pre-tokens."""
