"""`tok compare` gives figures for several tokenizers on one corpus, and shows where they differ."""
