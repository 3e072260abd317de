"""What `tokenizer_config.json` says: the roles of special tokens, and the chat template."""

import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

from tok.base.files import to_json

FILE_NAME = "tokenizer_config.json"
TEMPLATE_FILES = {"default": "chat_template.jinja", "tool_use": "additional_chat_templates/tool_use.jinja"}
END_OF_TEXT_NAMES = ("<|endoftext|>", "<|end_of_text|>", "</s>", "<eos>")

# Older models leave their roles to a Python class. These are the names that those classes assume.
_CUSTOMARY: dict[str, tuple[str, ...]] = {
    "bos_token": ("<s>", "<bos>", "<|begin_of_text|>", "<|bos|>"),
    "eos_token": END_OF_TEXT_NAMES,
    "pad_token": ("<pad>", "[PAD]"),
    "unk_token": ("<unk>", "[UNK]"),
}
ROLES = tuple(_CUSTOMARY)  # those that training can give, and that are stored even when empty
_CUSTOMARY |= {"cls_token": ("[CLS]",), "sep_token": ("[SEP]",), "mask_token": ("[MASK]", "<mask>")}
ALL_ROLES = tuple(_CUSTOMARY)
_GENERIC = {
    "tokenizer_class": "PreTrainedTokenizerFast",
    "model_input_names": ["input_ids", "attention_mask"],
    "clean_up_tokenization_spaces": False,
}


@dataclass(frozen=True)
class Config:
    bos_token: str | None = None
    eos_token: str | None = None
    pad_token: str | None = None
    unk_token: str | None = None
    chat_template: str | None = None
    model_max_length: int | None = None
    cls_token: str | None = None
    sep_token: str | None = None
    mask_token: str | None = None

    @classmethod
    def read(cls, stored: Mapping[str, Any], vocab: Mapping[str, int], specials: Mapping[str, int]) -> "Config":
        roles = {}
        for role, customary in _CUSTOMARY.items():
            name = token_name(stored[role]) if role in stored else next((n for n in customary if n in specials), None)
            roles[role] = name if name in vocab else None
        if "eos_token" not in stored and list(specials) == ["<|endoftext|>"]:
            roles["bos_token"] = roles["eos_token"]  # as GPT-2 has it
        length = stored.get("model_max_length")
        return cls(
            **roles,
            chat_template=_one_template(stored.get("chat_template")),
            model_max_length=length if isinstance(length, int) and length < 2**40 else None,
        )

    def to_file(self) -> bytes:
        """A configuration that transformers 4 and 5 open with no custom code, and without changing the pattern."""
        settings = {name: value for name, value in asdict(self).items() if value is not None or name in ROLES}
        return to_json(_GENERIC | settings)


def _one_template(stored: Any) -> str | None:
    """Named templates become one that chooses as transformers does, and that every kind of file can hold."""
    if isinstance(stored, list):
        stored = {entry.get("name"): entry.get("template") for entry in stored}
    default, tool_use = map(stored.get, TEMPLATE_FILES) if isinstance(stored, dict) else (stored, None)
    if not isinstance(default, str):
        return None
    if not tool_use:
        return default
    # Jinja drops a template's last line end, the line end after a tag, and spaces that only a tag follows.
    first, second = (re.sub(r"\r?\n\Z", "", template) + "{{ '' }}" for template in (tool_use, default))
    return "{% if tools is defined and tools is not none %}\n" + first + "{% else %}\n" + second + "{% endif %}"


def is_own(stored: Mapping[str, Any]) -> bool:
    """Whether these are settings as `Config.to_file` writes them, and no more."""
    return {key: value for key, value in stored.items() if key not in asdict(Config())} == _GENERIC


def token_name(entry: Any) -> str | None:
    name = entry.get("content") if isinstance(entry, dict) else entry
    return name if isinstance(name, str) else None
