"""The subword tokenizer that comes with Tok. Its name is not reserved: a saved tokenizer of that name comes first."""

from pathlib import Path

from tok.tokenizer.io.loading import load_path
from tok.tokenizer.tokenizer import Tokenizer

DEMO = "tok-demo"
_FOLDER = Path(__file__).with_name("demo")


def load_demo() -> Tokenizer:
    return load_path(_FOLDER, DEMO, trusted=True)
