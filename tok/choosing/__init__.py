"""`tok choose` trains several tokenizers on a sample of a corpus, and picks the one that costs a model least.

`sample` reads the text, `candidates` trains on it, and `driver` measures them, with `ranking` and `explanation`.
"""
