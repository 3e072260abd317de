"""The fast path: Tok's own encoder for corpora, which gives the same ids as a tokenizer's library.

`bulk_encoder` is the way in. `support` and `rules/` decide whether a tokenizer can take the fast path, and describe it
in a `FastPathSpec`. `text_encoder` then runs the steps: `added_token_splitter`, a scanner that finds the pre-tokens,
and `pretoken_encoder`, which caches what `merge_kernel` or `words/` makes of each.
"""
