"""What the tokenizer classes of transformers assume and do, so that Tok reads a model's folder as they would."""
