"""One `Tokenizer` type for every kind of tokenizer.

Each folder imports only those above it in this list:

- `tokenizer_json/` reads, builds and runs the content of a `tokenizer.json`.
- `transformers_classes/` describes the tokenizer classes of transformers.
- `backends/` encodes and decodes, with a class for each library.
- `vocabulary/` edits a vocabulary, `offsets/` places tokens in text, `comparison/` finds texts on which two encoders
  differ, and `fast/` encodes corpora.
- `io/` opens and converts files.
- `published/` fetches tokenizers by name.
"""
