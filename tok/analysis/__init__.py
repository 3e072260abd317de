"""Measurements of a tokenizer on a corpus, and everything that is worked out from them."""
