"""The presets: named settings for opening a rank file, and for training."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TypeVar

from tok.base.errors import OptionError, listed
from tok.tokenizer import chatml
from tok.tokenizer.config import Config

Preset = TypeVar("Preset")


@dataclass(frozen=True)
class RankPreset:
    """What a model's rank file leaves to its code."""

    pattern: str
    special_tokens: Callable[[int], dict[str, int]]  # takes the number of ranks
    config: Config
    rank_limit: int | None = None  # Ranks from this one on are dropped.


@dataclass(frozen=True)
class TrainingPreset:
    """The defaults for training a tokenizer in some project's style."""

    pattern: str = "o200k"
    special_tokens: tuple[str, ...] = ("<|endoftext|>",)
    config: Config = Config()  # noqa: RUF009 (frozen)
    vocab_size: int = 32768
    wraps_texts: bool = False  # whether other libraries add BOS and EOS to each text
    keeps_special_tokens: bool = False  # whether the user's special tokens follow these, or replace them
    added_tokens: tuple[str, ...] = ()  # These are not special, so they survive `skip_special_tokens`.


def _bracketed(*names: str) -> tuple[str, ...]:
    return tuple(f"<|{name}|>" for name in names)


def _numbered(names: tuple[str, ...], first: int) -> dict[str, int]:
    return {name: first + index for index, name in enumerate(names)}


def _blt_special_tokens(ranks: int) -> dict[str, int]:
    named = {0: "begin_of_text", 1: "end_of_text", 2: "fim_prefix", 3: "fim_middle"}
    named |= {253: "fim_end_fill", 254: "fim_pad", 255: "fim_suffix"}
    names = [named.get(slot, f"reserved_special_token_{slot}") for slot in range(256)]
    return _numbered(_bracketed(*names), ranks)


def _llama3_special_tokens(ranks: int) -> dict[str, int]:
    """Return the special tokens under the names that Meta's llama-models package gives them."""
    reserved = [f"reserved_special_token_{number}" for number in range(246)]
    chat = ("finetune_right_pad_id", "step_id", "start_header_id", "end_header_id", "eom_id", "eot_id", "python_tag")
    return _numbered(_bracketed("begin_of_text", "end_of_text", *reserved[:2], *chat, "image", *reserved[2:]), ranks)


def _talkie(*names: str, eos: str) -> RankPreset:
    rank_limit = 65535
    config = Config(eos_token=eos, model_max_length=2048)
    return RankPreset("o200k", lambda _: _numbered(_bracketed(*names), rank_limit), config, rank_limit)


_LLAMA3_ROLES = Config("<|begin_of_text|>", "<|end_of_text|>", "<|finetune_right_pad_id|>")
RANK_PRESETS = {
    "talkie": _talkie("endoftext", eos="<|endoftext|>"),
    "talkie-chat": _talkie("endoftext", "end", "user", "assistant", "system", eos="<|end|>"),
    "blt": RankPreset("llama3", _blt_special_tokens, Config("<|begin_of_text|>", "<|end_of_text|>")),
    "llama3": RankPreset("llama3", _llama3_special_tokens, _LLAMA3_ROLES),
}

_TURNS = [f"{role}_{edge}" for role in ("user", "assistant", "python", "output") for edge in ("start", "end")]
_BOS_EOS_ROLES = Config("<bos>", "<eos>", "<pad>", "<unk>")
TRAINING_PRESETS = {
    "chatml": TrainingPreset(
        special_tokens=_bracketed("endoftext", "im_start", "im_end"),
        config=Config(eos_token="<|im_end|>", pad_token="<|endoftext|>", chat_template=chatml.TEMPLATE),
        keeps_special_tokens=True,
    ),
    "chatml-tools": TrainingPreset(
        pattern="qwen35",  # which llama.cpp runs exactly
        special_tokens=_bracketed("endoftext", "im_start", "im_end"),
        config=Config(eos_token="<|im_end|>", pad_token="<|endoftext|>", chat_template=chatml.TOOLS_TEMPLATE),
        keeps_special_tokens=True,
        added_tokens=chatml.TOOLS_MARKERS,
    ),
    "fim": TrainingPreset(
        special_tokens=_bracketed("endoftext", "fim_prefix", "fim_middle", "fim_suffix", "fim_pad"),
        keeps_special_tokens=True,
    ),
    # One token separates nanochat's documents.
    "nanochat": TrainingPreset("nanochat", _bracketed("bos", *_TURNS), Config("<|bos|>", "<|bos|>")),
    "bos-eos": TrainingPreset("gpt2", ("<pad>", "<unk>", "<bos>", "<eos>"), _BOS_EOS_ROLES, 32000, wraps_texts=True),
}


def choose(presets: Mapping[str, Preset], name: str) -> Preset:
    """Return the preset of this name, or refuse the name."""
    if name not in presets:
        raise OptionError("preset", f"is one of {listed(presets)} here, not {name!r}.")
    return presets[name]
