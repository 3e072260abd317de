"""`python -m tok.app.server.warm_up` compiles every kernel, so that the first real job does not have to."""

import os

import numpy as np

from tok.api.compare import compare
from tok.api.train import train
from tok.base.paths import PARALLEL_SAMPLE
from tok.choosing.passages import Passages
from tok.corpus.kernels.digests import digests
from tok.corpus.kernels.json_lines import cells
from tok.kernels.packing import packed
from tok.pipeline.diagnostics import Place
from tok.pipeline.documents import Document, Documents
from tok.pretokens.safe_split_points import SafeSplitPoints
from tok.pretokens.use_counter import UseCounter
from tok.tokenizer.fast.string_trie import StringFinder
from tok.tokenizer.fast.words.wordpiece_kernel import WordPiece


def warm_up() -> None:
    texts = ["the theme of these theses"] * 3
    documents = Documents.of([Document(b"a", "", Place(""))])
    cells(b'{"text": "a"}\n', b"text", b"")
    digests(bytes(8), documents)
    Passages.of(documents)
    StringFinder(["a"]).first_in_each(documents)
    compare(iter(["another thesis"]), train(iter(texts), 260, val_frac=0), allow_special=True)
    train(PARALLEL_SAMPLE, 260, method="parity", dev=PARALLEL_SAMPLE, val_frac=0)
    train(PARALLEL_SAMPLE, 700, method="superbpe", val_frac=0)  # from many tokens, pairs are indexed another way
    compare(iter(["another thesis"]), train(PARALLEL_SAMPLE, 500, method="unigram", val_frac=0))
    wordpiece = {"vocab": {"a": 0}, "unk_token": "a", "continuing_subword_prefix": "##", "max_input_chars_per_word": 1}
    if model := WordPiece.of(wordpiece):
        model.tokenize(packed([b"a"]), np.arange(2))
    train(PARALLEL_SAMPLE, 500, method="min-tokens", val_frac=0)
    UseCounter.of_ids(np.zeros(1, np.int32), np.ones(1, np.int64))
    list(SafeSplitPoints([b"the"]).scan(packed([b"theme"])))


if __name__ == "__main__":
    if hasattr(os, "nice"):
        os.nice(10)
    warm_up()
