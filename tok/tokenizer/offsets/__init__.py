"""Finding where each token lies in the original text. `spans` is the way in."""
