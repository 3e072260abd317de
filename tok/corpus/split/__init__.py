"""Which text is held out, and what a tokenizer has seen."""
