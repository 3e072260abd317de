"""Finding a text that two tokenizers encode differently, for conversions, `diff` and `check`."""
