"""Tokenizers that are loaded by name: reserved names, OpenAI's models, repositories on the Hub, and Tok's demo."""
