"""`python -m tok.studio.warm_up` compiles every kernel, so that the first real job does not have to."""

import os

from tok.api.compare import compare
from tok.api.train import train
from tok.pieces.scanner import packed
from tok.pieces.seams import Seams


def warm_up() -> None:
    texts = ["the theme of these theses"] * 3
    compare(iter(["another thesis"]), train(iter(texts), 260, val_frac=0), allow_special=True)
    list(Seams([b"the"]).scan(packed([b"theme"])))


if __name__ == "__main__":
    if hasattr(os, "nice"):
        os.nice(10)
    warm_up()
