"""Shows a `Prepared`, in the lines that the Slayer script prints."""

import tok
from tok.display.blocks import Blocks


def describe(result: "tok.Prepared") -> Blocks:
    yield (
        f"tokenizer={result.tokenizer}\n"
        f"train_files={result.train_files} train_tokens={result.train_tokens}\n"
        f"val_files={result.val_files} val_tokens={result.val_tokens}"
    )
