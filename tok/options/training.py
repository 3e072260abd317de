"""The options of the verbs that make a tokenizer."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from tok.base.arguments import conformed
from tok.base.errors import OptionError
from tok.base.limits import UINT16_VOCAB_SIZE
from tok.base.messages import opt
from tok.base.pasted_ids import parse_ids
from tok.base.redaction import shown
from tok.base.units import byte_count
from tok.options.declaration import OptionGroup, option
from tok.options.shared import PATTERN_HELP, check_mix, corpus_name, count_option, mix_option, quantities
from tok.options.split import USUAL_SEED, USUAL_VAL_FRAC


def _digits(given: Any) -> str:
    """Python may give the number of digits as a number."""
    return str(conformed(given, int | str, "digits"))


def _ids(typed: Any) -> Any:
    return parse_ids(typed) if isinstance(typed, str) else quantities(typed)


def added_token_option() -> Any:
    help = "A token that is matched in any text, and kept when special tokens are skipped, such as <think>."
    return option(None, help, label="Added tokens", metavar="TOKEN")


@dataclass(frozen=True)
class VocabularyOptions(OptionGroup):
    vocab_size: int | None = count_option(
        "How many tokens in all, special tokens included.", label="Vocabulary size", unset="32768"
    )
    pattern: str | None = option(
        None,
        f"{PATTERN_HELP} Or none, which a SentencePiece model needs, and which is the default of that method.",
        label="Split pattern",
        unset="o200k",
    )
    digits: str | None = option(
        None,
        "The most digits in one token; 3-right groups them from the right, as in 1,234.",
        choices=("1", "2", "3", "3-right"),
        parse=_digits,
        unset="the pattern's",
    )
    normalize: str | None = option(
        None,
        "Apply Unicode NFC first, which joins a letter and its accent. Text then decodes in that form.",
        label="Normalise",
        choices=("nfc",),
        unset="no",
    )
    special: tuple[str, ...] | None = option(
        None, "Special tokens take the first ids.", label="Special tokens", metavar="TOKEN", unset="<|endoftext|>"
    )
    added_token: tuple[str, ...] | None = added_token_option()
    preset: str | None = option(
        None, "A ready-made set of special tokens and their roles: chatml, chatml-tools, fim, nanochat or bos-eos."
    )
    reserve: int = option(0, "Spare special tokens, to rename later.", label="Reserved special tokens", minimum=0)
    bos_token: str | None = option(None, "The special token that begins a text.", label="BOS token")
    eos_token: str | None = option(None, "The special token that ends a text.", label="EOS token")
    pad_token: str | None = option(None, "The special token that pads a batch.", label="Padding token")
    chat_template: str | None = option(
        None, "A Jinja chat template to store.", label="Chat template file", parse=os.fspath, metavar="FILE"
    )


@dataclass(frozen=True)
class MergingOptions(OptionGroup):
    heading = "Merging"

    method: str = option(
        "bpe",
        "bpe; superbpe, whose tokens may span words; parity, which evens out the groups; unigram; wordpiece; "
        "sentencepiece, which is BPE over characters; or min-tokens, which searches for the fewest tokens.",
    )
    transition: int | None = count_option(
        "For superbpe: the vocabulary size at which merges start to cross spaces.", unset="9/10 of the size"
    )
    dev: str | None = option(
        None,
        "For parity: translations of one text into each of the corpus's languages.",
        label="Parallel text",
        parse=corpus_name,
        metavar="CORPUS",
        is_saved_name=True,
        unset="none: even out bytes per token",
    )
    weight: Mapping[str, float] | None = option(
        None, "Count a group's text this many times, such as pl=3.", label="Weights", metavar="GROUP=NUMBER"
    )
    mix: Mapping[str, float] | None = mix_option("Train as if a group were this share of the text, such as web=60.")
    skip_repeated_lines: bool = option(
        False, "Count a line of 40 bytes or more once, however often it recurs, so that boilerplate is not learned."
    )
    min_frequency: int = option(
        2, "Merge only pairs that occur at least this often.", label="Minimum frequency", minimum=0, below=2**40
    )
    max_piece_bytes: int = option(
        256,
        "Split pre-tokens of more bytes than this in training; 0 for no limit.",
        label="Longest pre-token",
        minimum=0,
        below=2**40,
    )
    max_memory: int | None = count_option(
        "Drop the rarest pre-tokens to stay within this, such as 8G.",
        label="Memory limit",
        parse=byte_count,
        unset="3/4 of the machine's",
    )

    def record(self) -> dict[str, Any]:
        return super().record() | {"weight": self.weight or {}, "dev": self.dev and shown(self.dev)}

    def validate(self) -> None:
        check_mix(self.mix)
        if self.mix and self.weight:
            raise OptionError("mix", f"and {opt('weight')} both scale the groups. Give one of them.")
        if self.max_piece_bytes == 1:
            raise OptionError("max_piece_bytes", "is 0 for no limit, or at least 2.")


@dataclass(frozen=True)
class ExtensionOptions(OptionGroup):
    add: int | None = count_option("How many tokens to learn from the corpus.", minimum=0, label="Tokens to add")
    words: str | None = option(
        None, "Words that become one token each, one per line.", label="File of words", parse=os.fspath, metavar="FILE"
    )
    special: tuple[str, ...] | None = option(None, "A new special token.", label="Special tokens", metavar="TOKEN")
    added_token: tuple[str, ...] | None = added_token_option()
    script: tuple[str, ...] | None = option(
        None,
        "Learn only tokens that hold letters of this Unicode script, such as Devanagari, so that text without it "
        "keeps its ids.",
        label="Scripts",
        metavar="NAME",
        unset="any",
    )
    keep_marks: bool = option(
        False,
        "Widen a split pattern that cuts words at vowel signs and other combining marks. llama.cpp may not know the "
        "new pattern.",
        label="Keep marks in their words",
    )


@dataclass(frozen=True)
class PruningOptions(OptionGroup):
    vocab_size: int | None = count_option("The size to reach.", label="Vocabulary size", unset="all but those named")
    remove: tuple[str, ...] = option(
        (), "A token to remove, as text or as Tok shows it.", label="Tokens to remove", metavar="TOKEN"
    )
    remove_ids: tuple[int, ...] | None = option(
        None, "The ids of tokens to remove, such as 300,412.", label="Ids to remove", parse=_ids, metavar="IDS"
    )

    def validate(self) -> None:
        if self.vocab_size is None and not (self.remove or self.remove_ids):
            raise OptionError("vocab_size", f"is needed, unless {opt('remove')} or {opt('remove_ids')} names tokens.")


@dataclass(frozen=True)
class ModelOptions(OptionGroup):
    model: str | None = option(
        None,
        "Write this model too, with its weights carried over to the new ids: a Hub id, or a folder of safetensors.",
        parse=os.fspath,
        metavar="MODEL",
        unset="none: only the tokenizer",
    )


@dataclass(frozen=True)
class PreparationOptions(OptionGroup):
    vocab_size: int = option(32768, "At most 65536, since the shards are uint16.")
    val_frac: float = option(USUAL_VAL_FRAC, "The share of files to hold out; at least one is.", minimum=0, below=1)
    seed: int = option(USUAL_SEED, "The random seed for choosing the held-out files.", minimum=0, below=2**64)
    train_tokenizer: bool = option(False, f"Train even if {opt('out_dir')} has one.")
    prefix: str = option("polish", "How the shards' names begin.")

    def validate(self) -> None:
        if self.vocab_size > UINT16_VOCAB_SIZE:
            raise OptionError("vocab_size", f"can be up to {UINT16_VOCAB_SIZE}, since the shards are uint16.")
