"""The peers' side of each job: `peer_jobs.py NAME ARGUMENT...`, in the peers' environment."""

import os
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path
from typing import Any

SIZE = 32768
BATCH_BYTES = 8_000_000
SPECIALS = ["<|endoftext|>"]


def documents(corpus: str) -> Iterator[str]:
    import orjson

    with Path(corpus).open("rb") as lines:
        yield from (orjson.loads(line)["text"] for line in lines)


def train_gigabpe(text_file: str) -> None:
    import gigabpe

    gigabpe.train_bpe([text_file], SIZE, special_tokens=SPECIALS, min_frequency=2, pretokenizer="bytelevel")


def train_gigatoken(corpus: str) -> None:
    import gigatoken

    gigatoken.train_bpe(gigatoken.JsonlFileSource([corpus]), SIZE, SPECIALS)


def train_rustbpe(corpus: str, pattern: str) -> None:
    import rustbpe

    rustbpe.Tokenizer().train_from_iterator(documents(corpus), SIZE - 1, pattern=pattern)


def train_tokenizers(corpus: str, out: str) -> None:
    import tokenizers

    library: Any = tokenizers  # 0.23 here, though 1.x is what gets type-checked
    trained, byte_level = library.Tokenizer(library.models.BPE()), library.pre_tokenizers.ByteLevel
    trained.pre_tokenizer = byte_level(add_prefix_space=False)
    settings = {"special_tokens": SPECIALS, "initial_alphabet": byte_level.alphabet(), "show_progress": False}
    trained.train_from_iterator(
        documents(corpus), library.trainers.BpeTrainer(vocab_size=SIZE, min_frequency=2, **settings)
    )
    trained.save(out)


def train_parity(corpus: str) -> None:
    import orjson
    import tokenizers

    groups: dict[str, list[str]] = {}
    with Path(corpus).open("rb") as lines:
        for row in map(orjson.loads, lines):
            groups.setdefault(row["group"], []).append(row["text"])
    library: Any = tokenizers
    trained = library.Tokenizer(library.models.BPE())
    trained.pre_tokenizer = library.pre_tokenizers.ByteLevel(add_prefix_space=False)
    trainer = library.trainers.ParityBpeTrainer(num_merges=SIZE - 257, min_frequency=2, show_progress=False)
    trainer.train_from_iterator(trained, train_iterators=list(groups.values()), ratio=[1.0] * len(groups))


def export_gigatoken(corpus: str, tokenizer: str, out: str) -> None:
    import awkward
    import gigatoken

    rows = gigatoken.Tokenizer(tokenizer).encode_files(gigatoken.JsonlFileSource([corpus]))
    awkward.to_numpy(awkward.flatten(rows)).astype("<u2").tofile(out)


def export_snaptokens(corpus: str, tokenizer: str, out: str) -> None:
    """With its own cache of the tokenizer, its flat output, and the next batch parsed while one is encoded."""
    import numpy as np
    import orjson
    import snaptokens

    encoder = snaptokens.Tokenizer.from_file(tokenizer, tkz_cache=True)
    with Path(corpus).open("rb", buffering=BATCH_BYTES) as lines, Path(out).open("wb") as file:

        def write(texts: list[str]) -> None:
            ids, _ = encoder.encode_batch_flat(texts)
            file.write(np.frombuffer(ids, "<u4").astype("<u2").data)

        with ThreadPoolExecutor(1) as encoding:
            written = encoding.submit(write, [])
            while batch := lines.readlines(BATCH_BYTES):
                earlier, written = written, encoding.submit(write, [orjson.loads(line)["text"] for line in batch])
                earlier.result()
            written.result()


def export_tokenizers(corpus: str, tokenizer: str, out: str) -> None:
    """With the compiled encoder of tokenizers 1.x, which Tok's own environment has."""
    import numpy as np
    import orjson
    import tokenizers

    encoder = tokenizers.Tokenizer.from_file(tokenizer).compile()
    with Path(corpus).open("rb", buffering=BATCH_BYTES) as lines, Path(out).open("wb") as file:
        while batch := lines.readlines(BATCH_BYTES):
            texts = [orjson.loads(line)["text"] for line in batch]
            encodings = encoder.encode_batch(texts, add_special_tokens=False)
            file.write(np.concatenate([np.from_dlpack(each.ids_dlpack) for each in encodings]).astype("<u2"))


def count_tiktoken(corpus: str, name: str) -> None:
    import tiktoken

    encoding, texts, tokens = tiktoken.get_encoding(name), documents(corpus), 0
    while batch := list(islice(texts, 1000)):
        tokens += sum(map(len, encoding.encode_ordinary_batch(batch, num_threads=len(os.sched_getaffinity(0)))))
    print(tokens)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
