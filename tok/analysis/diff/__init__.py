"""`tok diff` says what differs between two tokenizers, and finds a text that shows it."""
