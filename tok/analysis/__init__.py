"""This package measures tokenizers on a corpus, and works out everything that follows from the measurements."""
