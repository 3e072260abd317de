"""The peers of the methods over characters: `peer_trainers.py NAME ARGUMENT...`.

sentencepiece runs in Tok's own environment, and tokenizers 0.23 in the peers'.
"""

import io
import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import orjson

# SentencePiece would split at a space and refuse a tab, so they are given to it as private characters.
_HIDDEN_SPACES = str.maketrans(" \t", "\ue000\ue001")


def documents(corpus: str) -> Iterator[str]:
    with Path(corpus).open("rb") as lines:
        yield from (orjson.loads(line)["text"] for line in lines)


def time_sentencepiece(corpus: str, model_type: str, size: str) -> None:
    """Train as Llama 2's tokenizer was trained, with the library's own splitting, on the corpus's lines."""
    lines = (line for text in documents(corpus) for line in text.splitlines())
    _train_sentencepiece(lines, model_type, size, split_digits=True, allow_whitespace_only_pieces=True)


def count_sentencepiece(corpus: str, held_out: str, model_type: str, size: str, pattern: str) -> None:
    """Train on the pattern's pre-tokens and split them no further. Print the tokens of the held-out text."""
    import regex
    import sentencepiece

    def pretokens(path: str) -> Iterator[str]:
        return (each.translate(_HIDDEN_SPACES) for text in documents(path) for each in regex.findall(pattern, text))

    unsplit = {"split_by_unicode_script": False, "split_by_number": False, "max_sentencepiece_length": 64}
    model = _train_sentencepiece(pretokens(corpus), model_type, size, **unsplit)
    processor = sentencepiece.SentencePieceProcessor(model_proto=model)
    print(sum(map(len, processor.encode(list(pretokens(held_out))))))


def _train_sentencepiece(sentences: Iterable[str], model_type: str, size: str, **settings: Any) -> bytes:
    import sentencepiece

    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(sentences),
        model_writer=model,
        model_type=model_type,
        vocab_size=int(size),
        byte_fallback=True,
        normalization_rule_name="identity",
        add_dummy_prefix=False,
        remove_extra_whitespaces=False,
        num_threads=len(os.sched_getaffinity(0)),
        minloglevel=2,
        **settings,
    )
    return model.getvalue()


def train_wordpiece(corpus: str, size: str, like: str, held_out: str = "") -> None:
    """Train with the pre-tokenizer of the file `like`. Print the tokens of the held-out text, if there is some."""
    import tokenizers

    library: Any = tokenizers  # 0.23 here, though 1.x is what gets type-checked
    trained = library.Tokenizer(library.models.WordPiece(unk_token="[UNK]"))
    trained.pre_tokenizer = library.Tokenizer.from_file(like).pre_tokenizer
    settings = {"special_tokens": ["<|endoftext|>", "[UNK]"], "min_frequency": 2, "show_progress": False}
    trained.train_from_iterator(documents(corpus), library.trainers.WordPieceTrainer(vocab_size=int(size), **settings))
    if held_out:
        print(sum(len(encoding.ids) for encoding in trained.encode_batch_fast(list(documents(held_out)))))


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
