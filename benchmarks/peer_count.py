"""`peer_count.py CORPUS FILE` counts tokens with the compiled encoder of tokenizers 1.x, in Tok's own environment."""

import sys
from pathlib import Path

import orjson
import tokenizers

BATCH_BYTES = 4_000_000


def count(corpus: str, tokenizer: str) -> int:
    encoder = tokenizers.Tokenizer.from_file(tokenizer).compile()
    tokens = 0
    with Path(corpus).open("rb", buffering=BATCH_BYTES) as lines:
        while batch := lines.readlines(BATCH_BYTES):
            texts = [orjson.loads(line)["text"] for line in batch]
            tokens += sum(map(len, encoder.encode_batch(texts, add_special_tokens=False)))
    return tokens


if __name__ == "__main__":
    print(count(*sys.argv[1:]))
