"""The tokenizers inside llama.cpp's GGUF files. `io/gguf_metadata.py` reads and writes the container."""
