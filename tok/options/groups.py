"""The options of most verbs. Within a group, those that matter most come first."""

import math
import os
from collections.abc import Iterable, Mapping
from dataclasses import MISSING, dataclass
from typing import Any, ClassVar

from tok.base.errors import OptionError
from tok.base.units import byte_count, quantity
from tok.options.declaration import OptionGroup, option

USUAL_VAL_FRAC, USUAL_SEED = 0.01, 42
_PATTERN_HELP = "How text is cut into pieces: gpt2, llama3, cl100k, qwen2, nanochat, o200k or a regular expression."


def _count(help: str, default: Any = None, least: int = 1, **details: Any) -> Any:
    return option(default, help, **{"parse": quantity, "least": least, "metavar": "N", **details})


def _allow_special() -> Any:
    return option(False, "Read special-token strings in text as special.", label="Match special tokens")


def _seq_len() -> Any:
    return _count("Show what this length would cut, and lose to padding.", label="Sequence length")


def _mix(help: str) -> Any:
    return option(None, f"{help} A group that is not named is left out.", label="Shares", metavar="GROUP=NUMBER")


def _check_mix(mix: Mapping[str, float] | None) -> None:
    if mix is not None and not mix:
        raise OptionError("mix", "names no group. Give at least one a share.")
    for group, weight in (mix or {}).items():
        if not 0 < weight < math.inf:
            raise OptionError("mix", f"gives {group!r} the weight {weight:g}, which is not a positive number.")


def _delimiter(typed: Any) -> Any:
    return "\t" if typed in (r"\t", "tab") else typed


def _corpus_name(given: Any) -> Any:
    return ", ".join(given.description) if hasattr(given, "description") else os.fspath(given)


def _ids(typed: Any) -> Any:
    """As they are pasted: between commas, spaces or lines, and perhaps in brackets."""
    return _sizes(typed.strip("[] \n").replace(",", " ").split() if isinstance(typed, str) else typed)


def _sizes(typed: Any) -> Any:
    listed = typed.split(",") if isinstance(typed, str) else typed
    return list(map(quantity, listed)) if isinstance(listed, Iterable) else listed


@dataclass(frozen=True)
class ReadingOptions(OptionGroup):
    heading = "Reading"
    keeps_conversations: ClassVar[bool] = False

    text_column: str | None = option("text", "In tables; dots lead into nested fields.")
    group_column: str | None = option(None, "The column that names a row's group.", unset="the folder or file")
    separator: str | None = option(None, r"Cut text files into documents here; \n is understood.", unset="whole files")
    encoding: str = option("utf-8", "Any Python codec. A byte-order mark overrides it.")
    read_as: str | None = option(
        None,
        "The files' format.",
        choices=("text", "jsonl", "json", "csv", "tsv", "parquet", "arrow", "fasta"),
        unset="by extension",
    )
    include: tuple[str, ...] = option((), "In folders and archives, only files that match this glob.", metavar="GLOB")
    exclude: tuple[str, ...] = option((), "Leave out files and folders that match this glob.", metavar="GLOB")
    max_docs: int | None = _count("Only the first N rows.", label="Most rows", aliases=("--num-samples",))
    max_bytes: int | None = _count("A seeded sample of whole documents, such as 2G.", label="Sample", parse=byte_count)
    on_error: str = option("stop", "With skip, what cannot be read is counted.", choices=("stop", "skip"))
    delimiter: str | None = option(
        None, r"Between a table's cells; \t is understood.", parse=_delimiter, unset="by the header"
    )
    skip_rows: int | None = _count("The number of lines above a table's header.", least=0, unset="titles only")
    quoting: str | None = option(
        None, "With none, a table's quotes are text.", choices=("none", "double"), unset="double, where that is clear"
    )
    window: int | None = _count("Cut records into documents of N characters.", unset="whole records")
    keep_newlines: bool = option(False, "Keep CRLF and CR in text files.", label="Keep CRLF and CR")
    uppercase: bool = option(False, "Upper-case the text, to undo soft-masking of DNA.", label="Upper-case the text")
    dataset: str | None = option(None, "Stream this Hub data set, in place of CORPUS.", label="Data set")
    dataset_config: str | None = option(None, "The data set's configuration.", label="Configuration")
    dataset_split: str = option("train", "The data set's split.", label="Its split")

    def __post_init__(self) -> None:
        super().__post_init__()
        try:
            "".encode(self.encoding)
        except (LookupError, ValueError):
            raise OptionError(
                "encoding", f"{self.encoding!r} is unknown. Name a Python codec, such as cp1250."
            ) from None
        if self.separator == "":
            raise OptionError("separator", "cannot be empty.")
        if self.delimiter is not None and (len(self.delimiter) != 1 or self.delimiter in '"\r\n\0'):
            raise OptionError("delimiter", rf"is one character, such as ; or \t, and no quote: not {self.delimiter!r}.")


class ChatReading(ReadingOptions):
    """Under --chat. The documents, and so their split, are the same, and each brings its messages along."""

    keeps_conversations = True

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.window or self.uppercase:
            raise OptionError("chat", "takes conversations as they are, so it cannot go with --window or --uppercase.")


@dataclass(frozen=True)
class SplitOptions(OptionGroup):
    heading = "Split"

    val_frac: float | None = option(
        None,
        "The share to hold out; 0 for none.",
        label="Held out",
        least=0,
        below=1,
        unset="the tokenizer's, else 0.01",
    )
    seed: int | None = option(
        None, "For the split, samples and shuffles.", least=0, below=2**64, unset="the tokenizer's, else 42"
    )
    split_by: str | None = option(
        None, "Which text is held out.", choices=("group", "hash", "tail"), unset="the tokenizer's, else group"
    )

    @property
    def seed_or_usual(self) -> int:
        return USUAL_SEED if self.seed is None else self.seed


@dataclass(frozen=True)
class WorkerOptions(OptionGroup):
    heading = "Workers"

    threads: int | None = option(None, "The result does not depend on it.", least=1, unset="every core")
    cluster: str | None = option(None, "The address of a Dask scheduler.", metavar="ADDRESS")


@dataclass(frozen=True)
class VocabularyOptions(OptionGroup):
    vocab_size: int | None = _count("Entries in all, specials included.", label="Vocabulary size", unset="32768")
    pattern: str | None = option(None, _PATTERN_HELP, label="Split pattern", unset="o200k")
    digits: str | None = option(
        None,
        "The most digits in a piece; 3-right counts from a number's end.",
        choices=("1", "2", "3", "3-right"),
        parse=str,
        unset="the pattern's",
    )
    normalize: str | None = option(
        None, "Compose accents first. Such text decodes in that form.", label="Normalise", choices=("nfc",), unset="no"
    )
    special: tuple[str, ...] | None = option(
        None, "They take the first ids.", label="Special tokens", metavar="TOKEN", unset="<|endoftext|>"
    )
    preset: str | None = option(None, "chatml, fim, nanochat or bos-eos: specials, their roles and more.")
    reserve: int = option(0, "Spare special tokens, to rename later.", label="Reserved special tokens", least=0)
    bos_token: str | None = option(None, "The special token that begins a text.", label="BOS token")
    eos_token: str | None = option(None, "The special token that ends a text.", label="EOS token")
    pad_token: str | None = option(None, "The special token that pads a batch.", label="Padding token")
    chat_template: str | None = option(
        None, "A Jinja chat template to store.", label="Chat template file", parse=os.fspath, metavar="FILE"
    )


@dataclass(frozen=True)
class MergingOptions(OptionGroup):
    heading = "Merging"

    method: str = option("bpe", "bpe; superbpe, whose tokens may span words; or parity, which evens out the groups.")
    transition: int | None = _count(
        "For superbpe: the entries learned inside words, before merges may cross spaces.", unset="9/10 of the size"
    )
    dev: str | None = option(
        None,
        "For parity: the same text in each of the corpus's groups.",
        label="Parallel text",
        parse=_corpus_name,
        metavar="CORPUS",
        unset="none: bytes a token are evened",
    )
    weight: Mapping[str, float] | None = option(
        None, "Scale a group's counts.", label="Weights", metavar="GROUP=NUMBER"
    )
    mix: Mapping[str, float] | None = _mix("Scale the counts so that a group has this share of the bytes.")
    min_frequency: int = option(2, "Merge no pair that is rarer.", label="Minimum frequency", least=0, below=2**40)
    max_piece_bytes: int = option(
        256, "Cut longer pieces for merging; 0 for no cap.", label="Longest piece", least=0, below=2**40
    )
    max_memory: int | None = _count(
        "Drop the rarest pieces to stay within this, such as 8G.",
        label="Most memory",
        parse=byte_count,
        unset="3/4 of the machine's",
    )

    def record(self) -> dict[str, Any]:
        return super().record() | {"weight": self.weight or {}}

    def __post_init__(self) -> None:
        super().__post_init__()
        _check_mix(self.mix)
        if self.mix and self.weight:
            raise OptionError("mix", "and --weight both scale the groups. Give one of them.")
        if self.max_piece_bytes == 1:
            raise OptionError("max_piece_bytes", "is 0 for no cap, or at least 2.")


@dataclass(frozen=True)
class ExtensionOptions(OptionGroup):
    add: int | None = _count("How many tokens to learn from the corpus.", label="Tokens to add")
    words: str | None = option(
        None, "Words that become one token each, one a line.", label="File of words", parse=os.fspath, metavar="FILE"
    )
    special: tuple[str, ...] | None = option(None, "A new special token.", label="Special tokens", metavar="TOKEN")


@dataclass(frozen=True)
class PruningOptions(OptionGroup):
    vocab_size: int | None = _count("The size to reach.", label="Vocabulary size", unset="all but those named")
    remove: tuple[str, ...] = option(
        (), "A token to remove, as text or as Tok shows it.", label="Tokens to remove", metavar="TOKEN"
    )
    remove_ids: tuple[int, ...] | None = option(
        None, "The ids of tokens to remove, such as 300,412.", label="Ids to remove", parse=_ids, metavar="IDS"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.vocab_size is None and not (self.remove or self.remove_ids):
            raise OptionError("vocab_size", "is needed, unless --remove or --remove-ids names tokens.")


@dataclass(frozen=True)
class MeasuringOptions(OptionGroup):
    on: str = option("all", "Which text to measure.", label="Measure on", choices=("all", "train", "val"))
    token_budget: int = _count("Training tokens, for the rare share.", 10**10)
    allow_special: bool = _allow_special()


@dataclass(frozen=True)
class ComparisonOptions(MeasuringOptions):
    parallel: str | None = option(
        None, "Parallel text, and its reference group.", label="Parallel text, against", metavar="GROUP"
    )
    seq_len: int | None = _seq_len()

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.parallel is not None and self.on != "all":
            raise OptionError("parallel", "compares the same lines in every group, so it measures on all of the text.")


@dataclass(frozen=True)
class CountOptions(OptionGroup):
    by: str = option("file", "What the table's rows are.", choices=("file", "group"))
    limit: int | None = _count("Exit with 1 if there are more tokens in all, such as 128k.", least=0)
    seq_len: int | None = _seq_len()
    no_gitignore: bool = option(False, "Count what .gitignore lists too.")
    allow_special: bool = _allow_special()


@dataclass(frozen=True)
class DiffOptions(OptionGroup):
    pieces: int = option(20, "How many of a corpus's pieces to list.", least=1)


@dataclass(frozen=True)
class SweepOptions(MeasuringOptions):
    model_params: int | None = _count("Non-vocabulary parameters, such as 124M, for advice.", label="Parameters")
    width: int | None = option(None, "The model's width, for advice.", least=1)
    sizes: tuple[int, ...] | None = option(None, "Such as 1024,4096.", parse=_sizes, unset="the powers of two")
    step: int | None = option(None, "Every multiple of this, where one pass is exact.", least=1)
    with_train: bool = option(False, "With --on val, show the training text too.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if (self.model_params is None) != (self.width is None):
            raise OptionError("model_params", "and --width are both needed for advice on a size.")
        if self.with_train and self.on != "val":
            raise OptionError("with_train", "adds the training text to held-out figures, so it needs --on val.")


@dataclass(frozen=True)
class ChoiceOptions(OptionGroup):
    model_params: int = _count("The model's size apart from its vocabulary, such as 124M.", MISSING, label="Parameters")
    width: int | None = option(None, "The model's width.", least=1, unset="usual for that size")


@dataclass(frozen=True)
class ShardOptions(OptionGroup):
    format: str = option("raw", "raw, nanogpt, llmc, megatron, datatrove, npy, olmo or parquet.", label="Trainer")
    shuffle: bool = option(
        False, "Shuffle the documents of the whole corpus, by --seed.", label="Shuffle the documents"
    )
    shard_tokens: int | None = _count("Such as 100M.", label="Tokens a shard", unset="the trainer's usual")
    prefix: str = option("corpus", "How the shards' names begin.", label="File name prefix")
    boundary: str | None = option(None, "The token between documents.", label="Boundary token", unset="end of text")
    bos: bool = option(False, "Put the BOS token before each document.", label="BOS before each document")
    eos: bool = option(False, "Put the boundary after each document.", label="Boundary after each document")
    allow_special: bool = _allow_special()


@dataclass(frozen=True)
class MixOptions(OptionGroup):
    heading = "Mix"

    mix: Mapping[str, float] | None = _mix("A group's share of the training tokens, such as web=60.")
    mix_temperature: float | None = option(
        None, "Shares follow the groups' tokens to the power 1/T: above 1 evens them.", label="Temperature", metavar="T"
    )
    tokens: int | None = _count(
        "The size of the training side, such as 10B.", label="Training tokens", unset="the most with no repeats"
    )
    by_group: bool = option(
        False, "A set of shards for each group, and the trainer's blend line.", label="Shards for each group"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        _check_mix(self.mix)
        if self.mix_temperature is not None and not 0 < self.mix_temperature < math.inf:
            raise OptionError("mix_temperature", f"must be a positive number, not {self.mix_temperature:g}.")
        if self.mix and self.mix_temperature:
            raise OptionError("mix_temperature", "and --mix both set the shares. Give one of them.")

    @property
    def draws(self) -> bool:
        """Whether the training side is drawn to quotas, and not simply all of the text."""
        return bool(self.mix or self.mix_temperature or self.tokens)


@dataclass(frozen=True)
class ChatOptions(OptionGroup):
    heading = "Chats"

    chat: bool = option(False, "Put each conversation through the chat template.", label="Apply the chat template")
    chat_template: str | None = option(
        None, "A Jinja template.", label="Chat template file", parse=os.fspath, metavar="FILE", unset="the tokenizer's"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.chat and (given := self.changed()):
            raise OptionError(next(iter(given)), "is for conversations, so it needs --chat.")


@dataclass(frozen=True)
class ChatShardOptions(ChatOptions):
    seq_len: int | None = _count("The most tokens in a sequence.", least=2, label="Sequence length", unset="no limit")
    too_long: str = option(
        "stop", "What to do with a longer conversation.", label="If too long", choices=("stop", "skip", "truncate")
    )
    pack: bool = option(False, "Fill each sequence with whole conversations.", label="Pack conversations together")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.seq_len is None and (self.pack or self.too_long != "stop"):
            raise OptionError("seq_len", f"is needed for {'--pack' if self.pack else '--too-long'}: give your model's.")

    def refuse(self, given: Iterable[str]) -> None:
        """Those of a mix, which are for plain text."""
        for name in given if self.chat else ():
            raise OptionError(name, "cannot go with --chat, which exports every conversation once. Leave it out.")


@dataclass(frozen=True)
class RankFileOptions(OptionGroup):
    """What a rank file, GPT-2's pair of files or a GGUF file does not say about itself."""

    heading = "For a rank file"

    preset: str | None = option(None, "talkie, talkie-chat, blt or llama3.")
    pattern: str | None = option(None, _PATTERN_HELP, label="Split pattern", unset="the preset's")
    special: Mapping[str, int] | None = option(None, "Its special tokens.", label="Special tokens", metavar="TOKEN=ID")


@dataclass(frozen=True)
class ConversionOptions(OptionGroup):
    to: str | None = option(None, "hf, tiktoken, gpt2 or gguf.", label="As", unset="hf, where there is such a form")
    rename: Mapping[str, str] | None = option(None, "Rename a special token; its id stays.", metavar="OLD=NEW")


@dataclass(frozen=True)
class InspectionOptions(OptionGroup):
    doc: int | None = option(None, "Decode this document, counted from 0.", label="Document")
    dtype: str | None = option(
        None,
        "Needed only for bare ids with no header.",
        label="Width of the ids",
        choices=("uint16", "uint32", "uint8", "int32", "int64"),
        unset="from the file",
    )


@dataclass(frozen=True)
class PreparationOptions(OptionGroup):
    vocab_size: int = option(32768, "At most 65536, since the shards are uint16.")
    val_frac: float = option(USUAL_VAL_FRAC, "The share of files to hold out; at least one is.", least=0, below=1)
    seed: int = option(USUAL_SEED, "For choosing them.", least=0, below=2**64)
    train_tokenizer: bool = option(False, "Train even if --out-dir has one.")
    prefix: str = option("polish", "How the shards' names begin.")


@dataclass(frozen=True)
class SavingOptions(OptionGroup):
    """Where a command puts a new tokenizer."""

    heading = "Output"

    output_dir: str | None = option(None, "The folder to write.", metavar="DIR", aliases=("-o",))
    name: str | None = option(None, "Save into the workspace under this name.", metavar="NAME")
    force: bool = option(False, "Replace an earlier result of Tok's.")
