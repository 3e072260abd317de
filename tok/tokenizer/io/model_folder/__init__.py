"""Opening a model's folder as transformers does, with the tokenizer class and the added tokens that it names."""
