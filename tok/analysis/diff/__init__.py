"""`tok diff`: what differs between two tokenizers."""
