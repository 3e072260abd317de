"""`tok vocab`: a vocabulary as a table to search."""
