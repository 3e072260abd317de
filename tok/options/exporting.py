"""The options of writing and reading shards, of text or of chats."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from tok.base import limits
from tok.base.errors import OptionError
from tok.base.messages import opt
from tok.base.redaction import shown
from tok.options.chats import ChatOptions
from tok.options.declaration import OptionGroup, option
from tok.options.shared import allow_special_option, check_mix, count_option, mix_option


@dataclass(frozen=True)
class ShardOptions(OptionGroup):
    heading = "Shards"

    format: str = option(
        "raw",
        "The shard format: raw, nanogpt, llmc, megatron, datatrove, npy, olmo, parquet or arrow.",
        label="Trainer",
    )
    shuffle: bool = option(
        False, f"Shuffle the documents of the whole corpus, by {opt('seed')}.", label="Shuffle the documents"
    )
    seq_len: int | None = count_option(
        "The most tokens in a sequence.", minimum=2, limit=limits.SEQ_LEN, label="Sequence length", unset="no limit"
    )
    pack: bool = option(
        False,
        "Fill each sequence with whole documents or conversations, by best fit. A longer document is cut into pieces.",
        label="Pack into sequences",
    )
    shard_tokens: int | None = count_option(
        "The size of each shard file, in tokens, such as 100M.", label="Tokens per shard", unset="usual for the trainer"
    )
    prefix: str = option("corpus", "How the shards' names begin.", label="File name prefix")
    boundary: str | None = option(
        None, "The token that separates documents.", label="Document separator", unset="end of text"
    )
    bos: bool = option(False, "Put the BOS token before each document.", label="BOS before each document")
    eos: bool = option(False, "Put the document separator after each document.", label="Separator after each document")
    allow_special: bool = allow_special_option()

    def validate(self) -> None:
        if self.pack and self.seq_len is None:
            raise OptionError("seq_len", f"is needed for {opt('pack')}: give your model's.")


@dataclass(frozen=True)
class FilterOptions(OptionGroup):
    heading = "Filters"

    dedup: bool = option(False, "Keep only the first of each set of identical documents.", label="Remove duplicates")
    decontaminate: tuple[str, ...] = option(
        (),
        "Leave out documents that share a run of words with this benchmark: a file, a folder or a saved corpus.",
        label="Benchmarks",
        metavar="CORPUS",
        is_saved_name=True,
    )
    ngram: int = option(
        13,
        "How many words in a row a document must share with a benchmark.",
        label="Words in a row",
        minimum=1,
        below=1000,
    )

    def validate(self) -> None:
        if "ngram" in self.changed() and not self.decontaminate:
            raise OptionError("ngram", f"has no effect without {opt('decontaminate')}. Name a benchmark.")

    def record(self) -> dict[str, Any]:
        return super().record() | {"decontaminate": list(map(shown, self.decontaminate))}


@dataclass(frozen=True)
class MixOptions(OptionGroup):
    heading = "Mix"

    mix: Mapping[str, float] | None = mix_option("A group's share of the training tokens, such as web=60.")
    mix_temperature: float | None = option(
        None,
        "Even out the groups: each share is its tokens to the power 1/T, so 1 changes nothing.",
        label="Temperature",
        metavar="T",
    )
    tokens: int | None = count_option(
        "The size of the training split, such as 10B.", label="Training tokens", unset="the most with no repeats"
    )
    by_group: bool = option(
        False,
        "Write separate shards for each group, for a trainer that blends them itself.",
        label="Shards for each group",
    )

    def validate(self) -> None:
        check_mix(self.mix)
        if self.mix_temperature is not None and not 0 < self.mix_temperature < math.inf:
            raise OptionError("mix_temperature", f"must be a positive number, not {self.mix_temperature:g}.")
        if self.mix and self.mix_temperature:
            raise OptionError("mix_temperature", f"and {opt('mix')} both set the shares. Give one of them.")

    @property
    def groups(self) -> tuple[str, ...] | None:
        """The groups that are exported, or None for all."""
        return tuple(sorted(self.mix)) if self.mix else None

    @property
    def sampled_by(self) -> Mapping[str, float] | float | None:
        """The weights or the temperature by which a sample is drawn, or None for the corpus's own shares."""
        return self.mix or (None if self.mix_temperature == 1 else self.mix_temperature)

    @property
    def draws(self) -> bool:
        """Whether the training split is sampled to a quota for each group, rather than being all of the text."""
        return bool(self.mix or self.mix_temperature or self.tokens)


@dataclass(frozen=True)
class ChatShardOptions(ChatOptions):
    too_long: str = option(
        "stop", "What to do with a longer conversation.", label="If too long", choices=("stop", "skip", "truncate")
    )


def _dtype_option() -> Any:
    return option(
        None,
        "The integer type of the ids. Needed only for a file with no header.",
        label="Type of the ids",
        choices=("uint16", "uint32", "uint8", "int32", "int64"),
        unset="from the file",
    )


@dataclass(frozen=True)
class InspectionOptions(OptionGroup):
    doc: int | None = option(None, "Decode this document, counted from 0.", label="Document")
    find: str | None = option(
        None, "List the documents that hold exactly this text.", label="Find a text", metavar="TEXT", unset="nothing"
    )
    dtype: str | None = _dtype_option()

    def validate(self) -> None:
        if self.find == "":
            raise OptionError("find", "is empty. Give the text to look for.")


@dataclass(frozen=True)
class DatasetOptions(OptionGroup):
    """The options of `tok.open_shards`, which has no command."""

    split: str = option("train", "The split to read.")
    seq_len: int | None = count_option("The ids in each window.", limit=limits.SEQ_LEN)
    dtype: str | None = _dtype_option()
