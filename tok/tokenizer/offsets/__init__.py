"""Where each token lies in the original text."""
