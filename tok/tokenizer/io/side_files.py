"""What a model's folder says beside its vocabulary: a class, its settings, and added tokens."""

from collections.abc import Iterator, Mapping
from typing import Any

from tok.base import progress
from tok.base.errors import TokError
from tok.tokenizer import config as configs
from tok.tokenizer.io.folder import MODEL_FILE, Folder
from tok.tokenizer.tokenizer_json import spec as specs
from tok.tokenizer.transformers_classes import classes

ADDED_FILE, ROLES_FILE = "added_tokens.json", "special_tokens_map.json"
LISTS = ("additional_special_tokens", "extra_special_tokens")
_IN_ORDER = [f"{role}_token" for role in ("bos", "eos", "unk", "sep", "pad", "cls", "mask")]  # as new ones get ids


class NotFollowed(TokError):
    """Why the side files cannot be obeyed. The main file may still open alone."""


class SideFiles:
    def __init__(self, folder: Folder) -> None:
        self.folder, self.settings, self.stored = folder, folder.settings(), folder.json(configs.FILE_NAME)
        model = folder.model_settings()
        name = self.stored.get("tokenizer_class") or model.get("tokenizer_class")
        self.model_type = model.get("model_type")
        self.transformers_class = self.owner = classes.class_of(name, self.model_type)
        found = {name: folder.json(name) for name in (configs.FILE_NAME, ADDED_FILE, ROLES_FILE)}
        self.names = [name for name, content in found.items() if content]
        if self.names == [configs.FILE_NAME] and configs.is_own(self.stored):
            self.names, self.owner = [], None  # Tok puts all that decides ids into the main file
        elif model.get("model_type") or model.get("tokenizer_class"):
            self.names.append(MODEL_FILE)

    @property
    def names_own_code(self) -> bool:
        code = self.settings.get("auto_map") or {}
        return isinstance(code, list) or "AutoTokenizer" in code

    def stated_ids(self) -> dict[str, int]:
        """The added tokens whose ids the folder gives."""
        if "added_tokens_decoder" in self.settings:
            return {token["content"]: int(key) for key, token in self.settings["added_tokens_decoder"].items()}
        return self.folder.json(ADDED_FILE)

    def named_without_ids(self) -> list[str]:
        """The tokens that the settings name, and whose ids they leave to the tokenizer's class."""
        stated = self.stated_ids()
        named = dict.fromkeys(token["content"] for token in _named_tokens(self.settings))
        return [content for content in named if content and content not in stated]

    def check_followed(self) -> None:
        """For a folder with no tokenizer.json."""
        if self.names_own_code:
            raise NotFollowed("Its tokenizer is code of its own, which Tok does not run.")
        if isinstance(self.owner, str):
            raise NotFollowed(f"It has no tokenizer.json, and Tok does not know how a {self.owner} reads its files.")
        for key, harmless in classes.UNFOLLOWED.items():
            if self.settings.get(key) not in harmless:
                raise NotFollowed(f"Tok does not follow {key}: {self.settings[key]!r:.60}, which can change ids.")

    def settings_for(self, owner: classes.ModelClass) -> dict[str, Any]:
        settings = {**owner.roles, **owner.settings, **self.settings}
        for key, default in owner.settings.items():
            value = settings[key] = configs.token_name(settings[key]) if isinstance(default, str) else settings[key]
            if not isinstance(value, bool | None if isinstance(default, bool | None) else type(default)):
                raise NotFollowed(f"Its setting {key} cannot be {value!r:.60}.")
        return settings

    def with_added_tokens(self, spec: specs.Spec, settings: Mapping[str, Any]) -> specs.Spec:
        """The same object if it has them all."""
        entries = {entry["content"]: entry for entry in spec["added_tokens"]}
        own = specs.model_vocab(spec)
        ids = {content: entry["id"] for content, entry in entries.items()} | own
        owners = {token_id: token for token, token_id in ids.items()}
        named = [token for token in _named_tokens(settings) if token["content"]]
        specials = {token["content"] for token in named}

        def add(token: Mapping[str, Any], token_id: int) -> None:
            content = token["content"]
            if owners.setdefault(ids.setdefault(content, token_id), content) != content and content not in own:
                raise NotFollowed(f"Its added token {content!r} has id {token_id}, and so has {owners[token_id]!r}.")
            flags = {"normalized": not token.get("special"), **token}
            entries[content] = {"id": ids[content], "content": content}
            entries[content] |= {flag: bool(flags.get(flag)) for flag in specs.ADDED_FLAGS}

        if "added_tokens_decoder" in settings:
            for key, token in settings["added_tokens_decoder"].items():
                if token["content"]:
                    add(token, int(key))
        else:
            for content, token_id in self.folder.json(ADDED_FILE).items():
                if content and content not in entries:
                    add({"content": content, "special": content in specials}, token_id)
        for token in named:
            if token["content"] not in entries:
                add({**token, "special": True}, max(owners) + 1)
        if list(entries.values()) == spec["added_tokens"]:
            return spec
        specs.check_ids(list(owners))
        in_order = sorted(entries.values(), key=lambda entry: entry["id"])
        try:
            pinned = specs.with_added_ids_pinned(spec | {"added_tokens": in_order})
        except TokError as error:
            raise NotFollowed(error.message) from None
        if pinned["model"] is not spec["model"] and not self.names_own_code:
            progress.warn("The folder's added tokens skip ids. Tok keeps the stated ids; transformers renumbers them.")
        return pinned


def _named_tokens(settings: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    others = (key for key in settings if key.endswith("_token") and key not in (*_IN_ORDER, "word_delimiter_token"))
    found = [settings.get(key) for key in (*_IN_ORDER, *others)]
    for listed in (settings.get(key) or [] for key in LISTS):
        found += listed.values() if isinstance(listed, dict) else listed
    for token in found:
        if configs.token_name(token) is not None:
            yield token if isinstance(token, dict) else {"content": token}
