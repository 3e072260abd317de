"""Reading a corpus: from paths, URLs or iterables to an ordered list of parts, their documents, and the split."""
