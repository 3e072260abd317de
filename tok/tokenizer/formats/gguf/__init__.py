"""llama.cpp's GGUF: `metadata` is the container, `vocabularies` what it holds, and `file` the kind of file."""
