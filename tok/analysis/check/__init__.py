"""`tok check` finds what could go wrong with a tokenizer before a training run does."""
