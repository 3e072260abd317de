"""The fast path for tokenizers that work word by word, such as BERT's WordPiece and XLM-R's Unigram.

`encoder` gives the ids of the words that are not yet in the cache. `character_map` normalizes and splits them, and
`unigram_kernel` or `wordpiece_kernel` encodes them. Each of these leaves a word to the library if it is not sure of it.
`decoder` turns ids back into text, to find what was lost.
"""
