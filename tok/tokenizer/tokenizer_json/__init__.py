"""A `tokenizer.json`'s content, and the library that runs it."""
