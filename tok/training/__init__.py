"""Training a byte-level BPE from nothing, continuing an existing one, and pruning: one driver, and a class a method."""
