"""A model's folder, opened as transformers opens it."""
