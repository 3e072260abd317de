"""What the tokenizer classes of transformers assume and do."""
