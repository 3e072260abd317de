"""One `Tokenizer` type over every family: load, encode, offsets, convert and save."""
