"""`tok check`: what could go wrong with a tokenizer, found before a training run does."""
