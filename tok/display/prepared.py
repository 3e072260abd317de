"""Shows a `Prepared`, in the lines that the Slayer script prints."""

import tok
from tok.display.blocks import Blocks


def headline(result: "tok.Prepared") -> str:
    return f"{result.train_tokens:,} training tokens and {result.val_tokens:,} held out"


def describe(result: "tok.Prepared") -> Blocks:
    yield (
        f"tokenizer={result.tokenizer}\n"
        f"train_files={result.train_files} train_tokens={result.train_tokens}\n"
        f"val_files={result.val_files} val_tokens={result.val_tokens}"
    )
