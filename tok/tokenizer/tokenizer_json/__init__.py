"""The content of a `tokenizer.json`, called a spec: reading it, building it from other formats, and running it."""
