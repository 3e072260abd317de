"""What a model's folder says beside its vocabulary: the tokenizer's class, its settings, and added tokens."""

from collections.abc import Iterator, Mapping
from typing import Any

from tok.base import progress
from tok.base.errors import TokError
from tok.tokenizer import config as configs
from tok.tokenizer.io.folder import ADDED_TOKENS_FILE, MODEL_FILE, ROLES_FILE, Folder
from tok.tokenizer.tokenizer_json import spec as specs
from tok.tokenizer.transformers_classes import classes
from tok.tokenizer.transformers_classes.classes import ModelClass

# transformers gives ids to new tokens in this order: those with these roles, with other roles, and in these lists.
_ROLES_IN_ORDER = ("bos_token", "eos_token", "unk_token", "sep_token", "pad_token", "cls_token", "mask_token")
_LISTS_IN_ORDER = ("additional_special_tokens", "extra_special_tokens")


class NotFollowed(TokError):
    """Tok cannot do what the side files say. The main file may still open alone."""


class SideFiles:
    def __init__(self, folder: Folder) -> None:
        self.folder = folder
        self.settings = folder.settings()  # from all the side files
        self.stored = folder.json(configs.FILE_NAME)  # from tokenizer_config.json alone
        model = folder.model_settings()
        class_name = self.stored.get("tokenizer_class") or model.get("tokenizer_class")
        self.transformers_class = classes.class_of(class_name, model.get("model_type"))
        self.followed_class = self.transformers_class
        # These are the side files that may change ids.
        self.file_names = [name for name in (configs.FILE_NAME, ADDED_TOKENS_FILE, ROLES_FILE) if folder.json(name)]
        if self.file_names == [configs.FILE_NAME] and configs.is_written_by_tok(self.stored):
            # Tok puts everything that decides ids into the main file.
            self.file_names = []
            self.followed_class = None
        elif model.get("model_type") or model.get("tokenizer_class"):
            self.file_names.append(MODEL_FILE)

    @property
    def has_custom_code(self) -> bool:
        """Whether the settings name Python code in the folder as the tokenizer."""
        auto_map = self.settings.get("auto_map") or {}
        return isinstance(auto_map, list) or "AutoTokenizer" in auto_map

    def stated_ids(self) -> dict[str, int]:
        """Return the added tokens whose ids the folder gives."""
        if "added_tokens_decoder" in self.settings:
            return {token["content"]: int(key) for key, token in self.settings["added_tokens_decoder"].items()}
        return self.folder.json(ADDED_TOKENS_FILE)

    def tokens_without_ids(self) -> list[str]:
        """Return the tokens that the settings name, and whose ids they leave to the tokenizer's class."""
        stated = self.stated_ids()
        named = dict.fromkeys(token["content"] for token in _named_tokens(self.settings))
        return [content for content in named if content not in stated]

    def check_can_follow(self) -> None:
        """Refuse a folder with no `tokenizer.json` if Tok cannot be sure what transformers makes of it."""
        if self.has_custom_code:
            raise NotFollowed("Its tokenizer is code of its own, which Tok does not run.")
        if isinstance(unknown_class := self.followed_class, str):
            raise NotFollowed(f"It has no tokenizer.json, and Tok does not know how a {unknown_class} reads its files.")
        for key, harmless_values in classes.UNFOLLOWED.items():
            if self.settings.get(key) not in harmless_values:
                raise NotFollowed(f"Tok does not follow {key}: {self.settings[key]!r:.60}, which can change ids.")

    def settings_for(self, model_class: ModelClass) -> dict[str, Any]:
        """Return the settings with the class's defaults filled in. Refuse a value of the wrong type."""
        settings = {**model_class.roles, **model_class.settings, **self.settings}
        for key, default in model_class.settings.items():
            if isinstance(default, str):
                settings[key] = configs.token_name(settings[key])
            expected_type = bool | None if isinstance(default, bool | None) else type(default)
            if not isinstance(settings[key], expected_type):
                raise NotFollowed(f"Its setting {key} cannot be {settings[key]!r:.60}.")
        return settings

    def with_added_tokens(self, spec: specs.Spec, settings: Mapping[str, Any]) -> specs.Spec:
        """Add the tokens that the folder lists or names. Return `spec` itself if it has them all."""
        added = _AddedTokens(spec)
        named = list(_named_tokens(settings))
        if "added_tokens_decoder" in settings:
            for key, token in settings["added_tokens_decoder"].items():
                if token["content"]:
                    added.add(token, int(key))
        else:
            special_tokens = {token["content"] for token in named}
            for content, token_id in self.folder.json(ADDED_TOKENS_FILE).items():
                if content and content not in added.entries:
                    added.add({"content": content, "special": content in special_tokens}, token_id)
        for token in named:
            if token["content"] not in added.entries:
                added.add({**token, "special": True}, max(added.tokens_by_id) + 1)
        if list(added.entries.values()) == spec["added_tokens"]:
            return spec

        specs.check_ids(list(added.tokens_by_id))
        in_order = sorted(added.entries.values(), key=lambda entry: entry["id"])
        try:
            pinned = specs.with_added_ids_pinned(spec | {"added_tokens": in_order})
        except TokError as error:
            raise NotFollowed(error.message) from None
        if pinned["model"] is not spec["model"] and not self.has_custom_code:
            progress.warn("The folder's added tokens skip ids. Tok keeps the stated ids; transformers renumbers them.")
        return pinned


class _AddedTokens:
    """The added tokens of a `tokenizer.json`, while more are added."""

    def __init__(self, spec: specs.Spec) -> None:
        self.entries = {entry["content"]: entry for entry in spec["added_tokens"]}
        self._model_vocab = specs.model_vocab(spec)
        self._ids = {content: entry["id"] for content, entry in self.entries.items()} | self._model_vocab
        self.tokens_by_id = {token_id: token for token, token_id in self._ids.items()}

    def add(self, token: Mapping[str, Any], wanted_id: int) -> None:
        """Add a token, or replace its flags. One that has an id already keeps it."""
        content = token["content"]
        token_id = self._ids.setdefault(content, wanted_id)
        owner = self.tokens_by_id.setdefault(token_id, content)
        if owner != content and content not in self._model_vocab:
            raise NotFollowed(f"Its added token {content!r} has id {token_id}, and so has {owner!r}.")
        given = {"normalized": not token.get("special"), **token}
        flags = {flag: bool(given.get(flag)) for flag in specs.ADDED_FLAGS}
        self.entries[content] = {"id": token_id, "content": content, **flags}


def _named_tokens(settings: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """Yield the special tokens that the settings name, in the order in which new ones get ids."""
    not_other_roles = (*_ROLES_IN_ORDER, "word_delimiter_token")
    other_roles = [key for key in settings if key.endswith("_token") and key not in not_other_roles]
    tokens = [settings.get(key) for key in (*_ROLES_IN_ORDER, *other_roles)]
    for key in _LISTS_IN_ORDER:
        listed = settings.get(key) or []
        tokens += listed.values() if isinstance(listed, dict) else listed
    for token in tokens:
        if configs.token_name(token):
            yield token if isinstance(token, dict) else {"content": token}
