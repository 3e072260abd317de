"""The options of the verbs that measure."""

from dataclasses import dataclass

from tok.base.errors import OptionError, listed
from tok.base.messages import opt
from tok.options.declaration import OptionGroup, option
from tok.options.shared import PATTERN_HELP, allow_special_option, count_option, quantities, seq_len_option

# The methods whose tokens stay within the pre-tokens of one pattern, so that a sweep can compare them.
CURVE_METHODS = ("bpe", "unigram", "sentencepiece", "wordpiece", "min-tokens")


@dataclass(frozen=True)
class MeasuringOptions(OptionGroup):
    on: str = option(
        "all",
        "Measure all the text, the training split or the held-out (val) split.",
        label="Measure on",
        choices=("all", "train", "val"),
    )
    token_budget: int = count_option(
        "How many tokens the model will train on, to tell which tokens will be rare.", 10**10
    )
    allow_special: bool = allow_special_option()


@dataclass(frozen=True)
class ComparisonOptions(MeasuringOptions):
    parallel: str | None = option(
        None,
        "Treat the groups as line-by-line translations, and compare each with this one.",
        label="Parallel text: reference language",
        metavar="GROUP",
    )
    seq_len: int | None = seq_len_option()

    def validate(self) -> None:
        super().validate()
        if self.parallel is not None and self.on != "all":
            raise OptionError("parallel", "compares the same lines in every group, so it measures on all of the text.")


@dataclass(frozen=True)
class CountOptions(OptionGroup):
    by: str = option("file", "What the table's rows are.", label="A row for each", choices=("file", "group"))
    limit: int | None = count_option("Exit with 1 if there are more tokens in all, such as 128k.", minimum=0)
    seq_len: int | None = seq_len_option()
    no_gitignore: bool = option(False, "Count what .gitignore lists too.", label="Count what .gitignore lists")
    allow_special: bool = allow_special_option()


@dataclass(frozen=True)
class DiffOptions(OptionGroup):
    pieces: int = option(20, "How many of the words that differ most to list.", minimum=1)


@dataclass(frozen=True)
class SweepOptions(MeasuringOptions):
    model_params: int | None = count_option(
        "The model's parameters without embeddings, such as 124M, for advice on a size.", label="Model parameters"
    )
    width: int | None = option(
        None, "The model's hidden size (d_model), for advice on a size.", label="Hidden size", minimum=1
    )
    sizes: tuple[int, ...] | None = option(
        None, "The vocabulary sizes to measure, such as 1024,4096.", parse=quantities, unset="the powers of two"
    )
    step: int | None = option(
        None, "Measure every multiple of this size, if one pass over the text can give them all.", minimum=1
    )
    with_train: bool = option(False, f"With {opt('on', 'val')}, show the training text too.")
    method: tuple[str, ...] | None = option(
        None,
        f"Train this method at each size, for a curve of its own: {', '.join(CURVE_METHODS)}. Once for each method.",
        label="Methods",
        metavar="METHOD",
    )
    pattern: str | None = option(
        None, f"For {opt('method')} with no tokenizer. {PATTERN_HELP}", label="Split pattern", unset="o200k"
    )
    bound: bool = option(
        False,
        "Prove how few tokens any vocabulary of each size could need for this text, or for a sample of a large one.",
        label="Show the bound on any vocabulary",
    )

    def validate(self) -> None:
        super().validate()
        for name in self.method or ():
            if name not in CURVE_METHODS:
                raise OptionError("method", f"is one of {listed(CURVE_METHODS)} here, not {name!r}.")
        if self.bound and self.allow_special:
            raise OptionError("bound", f"reads special tokens as plain text, unlike {opt('allow_special', True)}.")
        if (self.model_params is None) != (self.width is None):
            raise OptionError("model_params", f"and {opt('width')} are both needed for advice on a size.")
        if self.with_train and self.on != "val":
            raise OptionError(
                "with_train", f"adds the training text to held-out figures, so it needs {opt('on', 'val')}."
            )
