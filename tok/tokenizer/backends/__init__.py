"""The three ways a tokenizer can work: a `tokenizer.json`, a SentencePiece model, or plain bytes."""
