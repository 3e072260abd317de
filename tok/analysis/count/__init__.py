"""`tok count`: tokens by file and by group, and the lengths of documents."""
