"""Training byte-level BPE from nothing, continuing it from an existing tokenizer, and pruning."""
