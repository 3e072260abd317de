"""One pass over a corpus for each tokenizer, which Compare, Sizes and Vocabulary all read."""
