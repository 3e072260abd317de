"""`tok sweep` gives the figures at every vocabulary size, and advises the size that costs a model least."""
