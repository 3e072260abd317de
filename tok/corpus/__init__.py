"""Any source to an ordered list of parts, a part to bounded batches of documents, and the split."""
