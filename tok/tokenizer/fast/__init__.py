"""The fast path: Tok's own encoder for long jobs, and the rules for which tokenizers it may serve."""
