"""A model's weights and settings: reading them without torch, and carrying them over to an adapted tokenizer."""
