"""The options of `tok choose`."""

from collections.abc import Mapping
from dataclasses import MISSING, dataclass, field, fields
from typing import Any

from tok.base import limits
from tok.base.errors import OptionError, listed
from tok.base.redaction import shown
from tok.base.units import byte_count
from tok.options.declaration import OptionGroup, option
from tok.options.shared import check_mix, corpus_name, count_option, mix_option
from tok.options.training import VocabularyOptions

RUNTIMES = {"transformers": "hf", "tiktoken": "tiktoken", "llama.cpp": "gguf"}  # and the conversion that each reads


def _as_in_training(name: str) -> Any:
    """Declare an option of `tok train` again."""
    [declared] = (each for each in fields(VocabularyOptions) if each.name == name)
    return field(default=declared.default, metadata=declared.metadata)


@dataclass(frozen=True)
class ChoiceOptions(OptionGroup):
    model_params: int = count_option(
        "The model's parameters without embeddings, such as 124M.", MISSING, label="Model parameters"
    )
    width: int | None = option(
        None, "The model's hidden size (d_model).", label="Hidden size", minimum=1, unset="usual for that size"
    )
    mix: Mapping[str, float] | None = mix_option("Choose as if a group were this share of the text, such as web=60.")
    eval: str | None = option(
        None,
        "Other text to measure every candidate on. It is reported, and does not decide.",
        label="Also measure on",
        parse=corpus_name,
        metavar="CORPUS",
        is_saved_name=True,
    )
    train_bytes: int | None = count_option(
        "The most text to train the winner on, once the candidates have been tried on a sample.",
        label="Text for the winner, at most",
        parse=byte_count,
        unset="your limit, or 20 times the sample",
    )

    def record(self) -> dict[str, Any]:
        return super().record() | {"eval": self.eval and shown(self.eval)}

    def validate(self) -> None:
        check_mix(self.mix)


@dataclass(frozen=True)
class RequirementOptions(OptionGroup):
    heading = "Requirements"

    runtime: tuple[str, ...] | None = option(
        None,
        "Where the tokenizer must give exactly its ids; repeat it for each.",
        label="Same ids in",
        metavar="|".join(RUNTIMES),
        unset="all three",
    )
    allow_split_marks: bool = option(
        False,
        "Accept a tokenizer that splits words at combining marks, such as the vowels of Hindi and Thai.",
        label="Allow splits at combining marks",
    )
    allow_uneven_digits: bool = option(False, "Accept a tokenizer that splits numbers of one length in several ways.")
    max_vocab_size: int | None = count_option(
        "The most tokens, such as 65536 for 16-bit shards.", minimum=512, label="Largest vocabulary size"
    )

    @property
    def runtimes(self) -> list[str]:
        return [name for name in RUNTIMES if self.runtime is None or name in self.runtime]

    def validate(self) -> None:
        for name in self.runtime or ():
            if name not in RUNTIMES:
                raise OptionError("runtime", f"is one of {listed(RUNTIMES)}, not {name!r}.")
        if not self.runtimes:
            raise OptionError("runtime", f"needs at least one of {listed(RUNTIMES)}.")


@dataclass(frozen=True)
class CandidateOptions(OptionGroup):
    """The options of `tok train` that every candidate obeys."""

    heading = "Vocabulary"

    preset: str | None = _as_in_training("preset")
    digits: str | None = _as_in_training("digits")
    special: tuple[str, ...] | None = _as_in_training("special")
    added_token: tuple[str, ...] | None = _as_in_training("added_token")
    reserve: int = _as_in_training("reserve")
    bos_token: str | None = _as_in_training("bos_token")
    eos_token: str | None = _as_in_training("eos_token")
    pad_token: str | None = _as_in_training("pad_token")
    chat_template: str | None = _as_in_training("chat_template")

    def vocabulary(self, size: int = limits.VOCAB_SIZE, pattern: str | None = None) -> VocabularyOptions:
        """Return the options that train one candidate."""
        return VocabularyOptions(size, pattern, **vars(self))
