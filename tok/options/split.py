"""The options that say which text is held out, and the seed."""

from dataclasses import dataclass

from tok.options.declaration import OptionGroup, option

USUAL_VAL_FRAC, USUAL_SEED = 0.01, 42


@dataclass(frozen=True)
class SplitOptions(OptionGroup):
    heading = "Split"

    val_frac: float | None = option(
        None,
        "The share of the text that is kept out of training, for validation; 0 for none.",
        label="Held out",
        minimum=0,
        below=1,
        unset="the tokenizer's, else 0.01",
    )
    seed: int | None = option(
        None,
        "The random seed for the split, samples and shuffles.",
        minimum=0,
        below=2**64,
        unset="the tokenizer's, else 42",
    )
    split_by: str | None = option(
        None,
        "Hold out documents from every group (group), from anywhere (hash), or the end of each document (tail).",
        choices=("group", "hash", "tail"),
        unset="the tokenizer's, else group",
    )

    @property
    def seed_or_usual(self) -> int:
        return USUAL_SEED if self.seed is None else self.seed
