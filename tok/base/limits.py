"""Holds every stated limit. Each is set above real use, and docs/limits.md lists them for users."""

DOCUMENT_BYTES = 500_000_000  # twice the largest human chromosome
UPLOAD_BYTES = 200_000_000  # Streamlit holds uploads in memory
EXPANSION_RATIO = 500  # text compresses 3 to 30 times, a bomb 1,000 times and more
EXPANSION_ALLOWANCE = 100_000_000  # below this many bytes, any ratio is harmless
TOKENIZER_FILE_BYTES = 200_000_000
GGUF_METADATA_BYTES = 100_000_000  # Gemma 4's is 16 MB
VOCAB_SIZE = 2_000_000
UINT16_VOCAB_SIZE = 65536  # the most tokens whose ids fit 16 bits
GROUPS = 1_000
BENCHMARK_BYTES = 200_000_000  # of all benchmarks together, whose index is held in memory
REGEX_SECONDS = 2.0
TEMPLATE_SECONDS = 2.0  # for a short conversation
TEMPLATE_CHARACTERS = 20_000_000  # about 5M tokens
THREADS = 512
SEQ_LEN = 1 << 24  # the longest context of a published model is 10M tokens


def template_seconds(messages: int) -> float:
    """Return a template's time limit. It is quadratic, since Gemma 4's scans all later messages for each message."""
    return TEMPLATE_SECONDS * (1 + (messages / 200) ** 2)
