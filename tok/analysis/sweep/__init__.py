"""`tok sweep`: the figures at every vocabulary size, and the size that costs a model least."""
