"""`tok compare`: figures for several tokenizers, and where they differ."""
