"""The tokenizers inside llama.cpp's GGUF files, whose container `gguf_metadata` reads."""
