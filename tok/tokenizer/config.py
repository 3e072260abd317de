"""What `tokenizer_config.json` says: the roles of special tokens, the chat template, and every other setting."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath
from typing import Any

from tok.base.files import to_json
from tok.tokenizer.backends.backend import split_at
from tok.tokenizer.transformers_classes import classes
from tok.tokenizer.transformers_classes import defaults as class_defaults

FILE_NAME = "tokenizer_config.json"
TEMPLATE_FILE = "chat_template.jinja"
NAMED_TEMPLATE_FILES = "additional_chat_templates/[!.]*.jinja"  # a glob, below the tokenizer's folder
END_OF_TEXT_NAMES = ("<|endoftext|>", "<|end_of_text|>", "</s>", "<eos>")

# Older models leave their roles to a Python class. These are the names that those classes assume.
_CUSTOMARY_NAMES: dict[str, tuple[str, ...]] = {
    "bos_token": ("<s>", "<bos>", "<|begin_of_text|>", "<|bos|>"),
    "eos_token": END_OF_TEXT_NAMES,
    "pad_token": ("<pad>", "[PAD]"),
    "unk_token": ("<unk>", "[UNK]"),
    "cls_token": ("[CLS]",),
    "sep_token": ("[SEP]",),
    "mask_token": ("[MASK]", "<mask>"),
}
ALL_ROLES = tuple(_CUSTOMARY_NAMES)
ROLES = ("bos_token", "eos_token", "pad_token", "unk_token")  # Training can set these, and they are always stored.
_GENERIC_SETTINGS = {
    "tokenizer_class": "PreTrainedTokenizerFast",
    "model_input_names": ["input_ids", "attention_mask"],
    "clean_up_tokenization_spaces": False,
}
_FIELDS = (*ALL_ROLES, "chat_template", "model_max_length")
TOKEN_LISTS = ("extra_special_tokens", "additional_special_tokens")  # the key in transformers 5, and in 4

# These say where the files came from or how to read them, which does not hold for the files that Tok writes.
_NOT_CARRIED = re.compile(
    r"tokenizer_class|model_type|auto_map|backend|added_tokens_decoder|legacy|from_slow|use_fast|init_inputs"
    r"|sp_model_kwargs|_?name_or_path|is_local|local_files_only|cache_dir|revision|_commit_hash|files_loaded"
    r"|token|use_auth_token|.*_files?|.*_token_id|version|pattern|special_tokens|allowed_special|post_processor"
)


@dataclass(frozen=True)
class Config:
    """The settings that go with a backend. A role, such as `eos_token`, names the token that has that job."""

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
    extra_special_tokens: tuple[str, ...] = ()  # the special tokens that are listed with no role
    named_templates: Mapping[str, str] = field(default_factory=dict, hash=False)  # for a model with several
    settings: Mapping[str, Any] = field(default_factory=dict, hash=False)  # for other libraries, such as padding_side
    # Tok fills these roles by the tokens' customary names. transformers would not, so they are not written.
    guessed_roles: tuple[str, ...] = field(default=(), compare=False)
    source_class: str | None = field(default=None, compare=False)  # in transformers, for the folder that was read

    @classmethod
    def read(cls, stored: Mapping[str, Any], vocab: Mapping[str, int], special_tokens: Mapping[str, int]) -> "Config":
        """Interpret a file's settings as transformers does, and drop the tokens that the vocabulary lacks."""
        stored = {**class_defaults.settings_of(stored, vocab), **stored}
        roles: dict[str, Any] = _roles(stored, vocab, special_tokens)
        other_roles = _other_roles(stored)
        templates = _templates_by_name(stored.get("chat_template"))
        length = stored.get("model_max_length")
        is_real_length = isinstance(length, int) and length < 2**40  # transformers writes 1e30 for none.
        own_keys = {*_FIELDS, *TOKEN_LISTS, *other_roles, "model_specific_special_tokens"}
        return cls(
            **roles,
            chat_template=_combined_template(templates),
            model_max_length=length if is_real_length else None,
            other_roles={role: name for role, name in other_roles.items() if name in vocab},
            extra_special_tokens=tuple(name for name in _listed_tokens(stored) if name in vocab),
            named_templates={} if list(templates) == ["default"] else templates,
            settings={key: value for key, value in stored.items() if key not in own_keys and _is_carried(key, value)},
            guessed_roles=_guessed_roles(roles, stored),
            source_class=_source_class(stored),
        )

    @property
    def opening_token(self) -> str | None:
        """The token that `bos` puts before a text. BERT has no BOS, and its [CLS] serves."""
        return self.bos_token or self.cls_token

    @property
    def closing_token(self) -> str | None:
        """The token that `eos` puts after a text. BERT has no EOS, and its [SEP] serves."""
        return self.eos_token or self.sep_token

    @property
    def special_tokens_map(self) -> dict[str, str]:
        """Every token that transformers gives a role, by the name under which a chat template sees it."""
        roles = {role: getattr(self, role) for role in ALL_ROLES if role not in self.guessed_roles}
        return {role: name for role, name in roles.items() if name} | dict(self.other_roles)

    @property
    def templates(self) -> dict[str, str]:
        """The chat templates by name, as files hold them. If `chat_template` was replaced, it is the only one."""
        if self.chat_template == _combined_template(self.named_templates):
            return dict(self.named_templates)
        return {"default": self.chat_template} if self.chat_template else {}

    def renamed(self, names: Mapping[str, str]) -> "Config":
        """Return a copy in which every mention of these tokens has its new name."""

        def in_template(template: str) -> str:
            parts = split_at(names, template)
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
        """Return the settings as `read` takes them, leaving out those that have their usual values."""
        values = {key: getattr(self, key) for key in _FIELDS if key not in self.guessed_roles}
        stored = {key: value for key, value in values.items() if value is not None or key in ROLES}
        if self.guessed_roles:  # This class has no roles of its own, so `read` will mark them as guesses again.
            stored["tokenizer_class"] = _GENERIC_SETTINGS["tokenizer_class"]
        if list(self.templates) not in ([], ["default"]):
            stored["chat_template"] = [{"name": name, "template": text} for name, text in self.templates.items()]
        if self.other_roles:  # transformers 4 finds these only under this key, and other programs only under their own.
            stored["extra_special_tokens"] = dict(self.other_roles)
            stored |= {role: name for role, name in self.other_roles.items() if role.endswith("_token")}
        if self.extra_special_tokens:
            stored["additional_special_tokens"] = list(self.extra_special_tokens)
        return stored | dict(self.settings)

    def to_file(self) -> bytes:
        """Return a file that transformers 4 and 5 open with no custom code, and without changing the pattern."""
        return to_json(_GENERIC_SETTINGS | self.to_dict())


def _roles(
    stored: Mapping[str, Any], vocab: Mapping[str, int], special_tokens: Mapping[str, int]
) -> dict[str, str | None]:
    """Return the token of each role: the one that the settings name, or else one with a customary name."""
    roles = {}
    for role, customary_names in _CUSTOMARY_NAMES.items():
        if role in stored:
            name = token_name(stored[role])
        else:
            name = next((name for name in customary_names if name in special_tokens), None)
        roles[role] = name if name in vocab else None
    if "eos_token" not in stored and list(special_tokens) == ["<|endoftext|>"]:
        roles["bos_token"] = roles["eos_token"]  # GPT-2 uses its one special token for both.
    return roles


def _guessed_roles(roles: Mapping[str, str | None], stored: Mapping[str, Any]) -> tuple[str, ...]:
    """Return the roles that have a token although neither the settings nor their class name one."""
    class_roles = class_defaults.roles_of(stored)
    if class_roles is None:
        return ()
    return tuple(role for role, name in roles.items() if name and role not in stored and role not in class_roles)


def _source_class(stored: Mapping[str, Any]) -> str | None:
    name, model_type = stored.get("tokenizer_class"), stored.get("model_type")
    if not name and model_type == "mbart":  # The first mBART names no class.
        return "MBartTokenizer"
    found = classes.class_of(name, model_type)
    return found.name if isinstance(found, classes.ModelClass) else found


def _other_roles(stored: Mapping[str, Any]) -> dict[str, str]:
    entries = {key: value for key, value in stored.items() if key.endswith("_token")}
    for key in ("model_specific_special_tokens", "extra_special_tokens"):
        if isinstance(stored.get(key), dict):
            entries |= stored[key]
    return {role: name for role, entry in entries.items() if role not in ALL_ROLES and (name := token_name(entry))}


def _listed_tokens(stored: Mapping[str, Any]) -> list[str]:
    entries: list[Any] = next((stored[key] for key in TOKEN_LISTS if isinstance(stored.get(key), list)), [])
    return [name for entry in entries if (name := token_name(entry))]


def _is_carried(key: str, value: Any) -> bool:
    """Say whether a setting that Tok does not interpret should be kept in the files that it writes."""
    is_usual = key in _GENERIC_SETTINGS and value == _GENERIC_SETTINGS[key]
    return not is_usual and not _NOT_CARRIED.fullmatch(key)


def _templates_by_name(stored: Any) -> dict[str, str]:
    if isinstance(stored, list):
        stored = {entry.get("name"): entry.get("template") for entry in stored}
    named = stored if isinstance(stored, dict) else {"default": stored}
    return {name: template for name, template in named.items() if isinstance(name, str) and isinstance(template, str)}


def _combined_template(templates: Mapping[str, str]) -> str | None:
    """Join named templates into one, which chooses among them as transformers does."""
    default = templates.get("default")
    tool_use = templates.get("tool_use")
    if default is None or not tool_use:
        return default

    def as_branch(template: str) -> str:
        # Jinja drops a template's last line end, the line end after a tag, and spaces that only a tag follows.
        return re.sub(r"\r?\n\Z", "", template) + "{{ '' }}"

    condition = "{% if tools is defined and tools is not none %}\n"
    return condition + as_branch(tool_use) + "{% else %}\n" + as_branch(default) + "{% endif %}"


def is_named_template(path: PurePosixPath, folder: PurePosixPath) -> bool:
    """Say whether a file in a repository or a zip is a named chat template of the tokenizer in `folder`."""
    return path.parent.parent == folder and path.match(NAMED_TEMPLATE_FILES)


def is_written_by_tok(stored: Mapping[str, Any]) -> bool:
    """Say whether these are settings as `Config.to_file` writes them, with none that could add a token."""
    if stored.get("tokenizer_class") != _GENERIC_SETTINGS["tokenizer_class"]:
        return False
    if not stored.keys() >= {*_GENERIC_SETTINGS, *ROLES}:
        return False
    if _other_roles(stored) or _listed_tokens(stored):
        return False
    return not any(_NOT_CARRIED.fullmatch(key) for key in stored.keys() - _GENERIC_SETTINGS.keys())


def token_name(entry: Any) -> str | None:
    """Return the text of a token, which settings write either alone or with its flags."""
    name = entry.get("content") if isinstance(entry, dict) else entry
    return name if isinstance(name, str) else None
