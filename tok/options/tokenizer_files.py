"""The options of reading, converting and saving a tokenizer's files."""

import os
from collections.abc import Mapping
from dataclasses import dataclass

from tok.base.errors import TokError
from tok.base.messages import opt
from tok.options.declaration import OptionGroup, option
from tok.options.shared import PATTERN_HELP


@dataclass(frozen=True)
class RankFileOptions(OptionGroup):
    """These options supply what a rank file, GPT-2's pair of files or a GGUF file does not store."""

    heading = "For a rank file"

    preset: str | None = option(
        None, "A known model's split pattern and special tokens: talkie, talkie-chat, blt or llama3."
    )
    pattern: str | None = option(None, PATTERN_HELP, label="Split pattern", unset="the preset's")
    special: Mapping[str, int] | None = option(
        None, "A special token and its id.", label="Special tokens", metavar="TOKEN=ID"
    )


@dataclass(frozen=True)
class ConversionOptions(OptionGroup):
    to: str | None = option(
        None,
        "The format to write: hf, tiktoken, gpt2, gguf or sentencepiece.",
        label="As",
        unset="hf, where there is such a form",
    )
    rename: Mapping[str, str] | None = option(None, "Rename a special token; its id stays.", metavar="OLD=NEW")
    eos_token: str | None = option(None, "The special token that ends a text.", label="EOS token", metavar="TOKEN")
    allow_changes: bool = option(False, "Write it even if some text gets other ids, and show that text.")


@dataclass(frozen=True)
class SavingOptions(OptionGroup):
    """These options say where a command saves a new tokenizer."""

    heading = "Output"

    output_dir: str | None = option(None, "The folder to write.", parse=os.fspath, metavar="DIR", aliases=("-o",))
    name: str | None = option(None, "Save into the workspace under this name.", metavar="NAME", is_saved_name=True)
    force: bool = option(False, "Replace an earlier result of Tok's.")

    def validate(self) -> None:
        if self.output_dir is not None and self.name is not None:
            raise TokError(
                f"Give either {opt('output_dir')} for a folder or {opt('name')} for the workspace, not both."
            )
