"""This package changes the vocabulary of an existing tokenizer, and says how a model's embeddings carry over."""
