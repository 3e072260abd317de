"""Tokenizers that others publish: by reserved name, or from the Hub."""
