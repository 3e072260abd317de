"""`tok choose` trains several tokenizers, and of those that meet the `requirements`, picks the cheapest for a model.

`sample` reads the text, `held_out` makes its held-out split new to training, and `candidates` trains on the rest.
`driver` measures and ranks them, has the winner trained on more text (`retraining`), and proves it by converting it.
"""
