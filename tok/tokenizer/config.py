"""What `tokenizer_config.json` says: the roles of special tokens, the chat template, and every other setting."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath
from typing import Any

from tok.base.files import to_json
from tok.tokenizer.backends.backend import split_at
from tok.tokenizer.transformers_classes import defaults as class_defaults

FILE_NAME = "tokenizer_config.json"
TEMPLATE_FILE = "chat_template.jinja"
NAMED_TEMPLATE_FILES = "additional_chat_templates/[!.]*.jinja"  # a glob, below the tokenizer's folder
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
_FIELDS = (*ALL_ROLES, "chat_template", "model_max_length")
_TOKEN_LISTS = ("extra_special_tokens", "additional_special_tokens")  # its name in transformers 5, and in 4

# These say where the files came from or how to read them, which does not hold for the files that Tok writes.
_NOT_CARRIED = re.compile(
    r"tokenizer_class|model_type|auto_map|backend|added_tokens_decoder|legacy|from_slow|use_fast|init_inputs"
    r"|sp_model_kwargs|_?name_or_path|is_local|local_files_only|cache_dir|revision|_commit_hash|files_loaded"
    r"|token|use_auth_token|.*_files?|.*_token_id|version|pattern|special_tokens|post_processor"
)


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
    other_roles: Mapping[str, str] = field(default_factory=dict, hash=False)  # such as eot_token or image_token
    extra_special_tokens: tuple[str, ...] = ()  # those that are listed with no role
    named_templates: Mapping[str, str] = field(default_factory=dict, hash=False)  # where a model has several
    settings: Mapping[str, Any] = field(default_factory=dict, hash=False)  # for other libraries, such as padding_side
    # Tok gives these by the tokens' customary names, where transformers gives none. So they are not written.
    guessed_roles: tuple[str, ...] = field(default=(), compare=False)

    @classmethod
    def read(cls, stored: Mapping[str, Any], vocab: Mapping[str, int], specials: Mapping[str, int]) -> "Config":
        stored = {**class_defaults.settings_of(stored, vocab), **stored}
        roles: dict[str, Any] = _roles(stored, vocab, specials)
        other_roles = _other_roles(stored)
        templates = _templates(stored.get("chat_template"))
        length = stored.get("model_max_length")
        own_keys = {*_FIELDS, *_TOKEN_LISTS, *other_roles, "model_specific_special_tokens"}
        return cls(
            **roles,
            chat_template=_one_template(templates),
            model_max_length=length if isinstance(length, int) and length < 2**40 else None,
            other_roles={role: name for role, name in other_roles.items() if name in vocab},
            extra_special_tokens=tuple(name for name in _listed_tokens(stored) if name in vocab),
            named_templates={} if list(templates) == ["default"] else templates,
            settings={key: value for key, value in stored.items() if key not in own_keys and _is_carried(key, value)},
            guessed_roles=_guessed_roles(roles, stored),
        )

    @property
    def special_tokens_map(self) -> dict[str, str]:
        """Every token that transformers gives a role, by the name under which a chat template sees it."""
        roles = {role: getattr(self, role) for role in ALL_ROLES if role not in self.guessed_roles}
        return {role: name for role, name in roles.items() if name} | dict(self.other_roles)

    @property
    def templates(self) -> dict[str, str]:
        """The chat templates by name, as files hold them. One that was put in their place stands alone."""
        if self.chat_template == _one_template(self.named_templates):
            return dict(self.named_templates)
        return {"default": self.chat_template} if self.chat_template else {}

    def renamed(self, names: Mapping[str, str]) -> "Config":
        """With every mention of these tokens under its new name."""

        def in_template(template: str) -> str:
            parts = split_at(dict.fromkeys(names, 0), template)
            return "".join(names[part] if index % 2 else part for index, part in enumerate(parts))

        def in_setting(value: Any) -> Any:
            if isinstance(value, Mapping):
                return {key: in_setting(item) for key, item in value.items()}
            if isinstance(value, list | tuple):
                return type(value)(map(in_setting, value))
            return names.get(value, value) if isinstance(value, str) else value

        mentions = (*ALL_ROLES, "other_roles", "extra_special_tokens", "settings")
        return replace(
            self,
            **{key: in_setting(getattr(self, key)) for key in mentions},
            chat_template=self.chat_template and in_template(self.chat_template),
            named_templates={name: in_template(template) for name, template in self.named_templates.items()},
        )

    def to_dict(self) -> dict[str, Any]:
        """The settings as `read` takes them, less those that have their usual values."""
        values = {key: getattr(self, key) for key in _FIELDS if key not in self.guessed_roles}
        stored = {key: value for key, value in values.items() if value is not None or key in ROLES}
        if self.guessed_roles:  # by which `read` knows them for guesses again
            stored["tokenizer_class"] = _GENERIC["tokenizer_class"]
        if list(self.templates) not in ([], ["default"]):
            stored["chat_template"] = [{"name": name, "template": text} for name, text in self.templates.items()]
        if self.other_roles:  # transformers 4 finds them only under this key, and other programs only by their own
            stored["extra_special_tokens"] = dict(self.other_roles)
            stored |= {role: name for role, name in self.other_roles.items() if role.endswith("_token")}
        if self.extra_special_tokens:
            stored["additional_special_tokens"] = list(self.extra_special_tokens)
        return stored | dict(self.settings)

    def to_file(self) -> bytes:
        """A configuration that transformers 4 and 5 open with no custom code, and without changing the pattern."""
        return to_json(_GENERIC | self.to_dict())


def _roles(stored: Mapping[str, Any], vocab: Mapping[str, int], specials: Mapping[str, int]) -> dict[str, str | None]:
    roles = {}
    for role, customary in _CUSTOMARY.items():
        name = token_name(stored[role]) if role in stored else next((n for n in customary if n in specials), None)
        roles[role] = name if name in vocab else None
    if "eos_token" not in stored and list(specials) == ["<|endoftext|>"]:
        roles["bos_token"] = roles["eos_token"]  # as GPT-2 has it
    return roles


def _guessed_roles(roles: Mapping[str, str | None], stored: Mapping[str, Any]) -> tuple[str, ...]:
    if (of_class := class_defaults.roles_of(stored)) is None:
        return ()
    return tuple(role for role, name in roles.items() if name and role not in stored and role not in of_class)


def _other_roles(stored: Mapping[str, Any]) -> dict[str, str]:
    entries = {key: value for key, value in stored.items() if key.endswith("_token")}
    for key in ("model_specific_special_tokens", "extra_special_tokens"):
        if isinstance(stored.get(key), dict):
            entries |= stored[key]
    return {role: name for role, entry in entries.items() if role not in ALL_ROLES and (name := token_name(entry))}


def _listed_tokens(stored: Mapping[str, Any]) -> list[str]:
    entries: list[Any] = next((stored[key] for key in _TOKEN_LISTS if isinstance(stored.get(key), list)), [])
    return [name for entry in entries if (name := token_name(entry))]


def _is_carried(key: str, value: Any) -> bool:
    is_usual = key in _GENERIC and value == _GENERIC[key]
    return not is_usual and not _NOT_CARRIED.fullmatch(key)


def _templates(stored: Any) -> dict[str, str]:
    if isinstance(stored, list):
        stored = {entry.get("name"): entry.get("template") for entry in stored}
    named = stored if isinstance(stored, dict) else {"default": stored}
    return {name: template for name, template in named.items() if isinstance(name, str) and isinstance(template, str)}


def _one_template(templates: Mapping[str, str]) -> str | None:
    """Named templates become one that chooses among them as transformers does."""
    default, tool_use = templates.get("default"), templates.get("tool_use")
    if default is None or not tool_use:
        return default
    # Jinja drops a template's last line end, the line end after a tag, and spaces that only a tag follows.
    first, second = (re.sub(r"\r?\n\Z", "", template) + "{{ '' }}" for template in (tool_use, default))
    return "{% if tools is defined and tools is not none %}\n" + first + "{% else %}\n" + second + "{% endif %}"


def is_named_template(path: PurePosixPath, folder: PurePosixPath) -> bool:
    """Whether a file of a repository or a zip is a named chat template of the tokenizer in `folder`."""
    return path.parent.parent == folder and path.match(NAMED_TEMPLATE_FILES)


def is_own(stored: Mapping[str, Any]) -> bool:
    """Whether these are settings as `Config.to_file` writes them, with none that could add a token."""
    is_generic = stored.get("tokenizer_class") == _GENERIC["tokenizer_class"]
    if not is_generic or not stored.keys() >= {*_GENERIC, *ROLES} or _other_roles(stored) or _listed_tokens(stored):
        return False
    return not any(_NOT_CARRIED.fullmatch(key) for key in stored.keys() - _GENERIC.keys())


def token_name(entry: Any) -> str | None:
    name = entry.get("content") if isinstance(entry, dict) else entry
    return name if isinstance(name, str) else None
