"""`tok vocab` lists a vocabulary as a table to search."""
