"""This package trains tokenizers, and adapts existing ones.

`counting` reads the corpus into distinct pre-tokens, one of the `methods` learns a vocabulary from them, and `driver`
measures and records the result. `adapting` extends and prunes.
"""
