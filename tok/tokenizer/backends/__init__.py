"""The backends that encode and decode: the tokenizers library, the SentencePiece library, and plain bytes."""
