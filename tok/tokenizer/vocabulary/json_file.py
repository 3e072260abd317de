"""The edits that work on any `tokenizer.json`, whatever its model."""

from collections.abc import Mapping
from typing import Any

from tok.base.errors import TokError, listed
from tok.tokenizer.backends.backend import Backend
from tok.tokenizer.backends.tokenizers_backend import TokenizersBackend
from tok.tokenizer.tokenizer_json import spec as specs
from tok.tokenizer.vocabulary.editable import Edit, EditableVocabulary

_SECTIONS_THAT_NAME_TOKENS = ("added_tokens", "post_processor", "padding")
_KEYS_THAT_NAME_TOKENS = ("id", "ids", "pad_id", "sep", "cls", "content", "tokens", "pad_token")


class JsonVocabulary(EditableVocabulary):
    edits = frozenset({Edit.RENAME})
    backend: TokenizersBackend

    @classmethod
    def handles(cls, backend: Backend) -> bool:
        return isinstance(backend, TokenizersBackend)

    def renamed(self, names: Mapping[str, str]) -> TokenizersBackend:
        self._check_new_names(names)
        spec = specs.with_vocab_renamed(self._with_mentions_updated(new_names=names), names)
        unknown_token = spec["model"].get("unk_token")
        if unknown_token in names:
            spec = specs.with_model(spec, unk_token=names[unknown_token])
        return TokenizersBackend.of(spec)

    def _check_new_names(self, names: Mapping[str, str]) -> None:
        added_tokens = self.backend.added_tokens
        for old, new in names.items():
            if old not in added_tokens:
                raise TokError(f"Only added tokens can be renamed, and {old!r} is not one of: {listed(added_tokens)}.")
            is_taken = new in self.backend.vocab and new not in names
            is_repeated = list(names.values()).count(new) > 1
            if not new or is_taken or is_repeated:
                raise TokError(f"{old!r} cannot become {new!r}: that name is empty or taken.")

    def _with_mentions_updated(
        self, *, new_ids: Mapping[int, int] | None = None, new_names: Mapping[str, str] | None = None
    ) -> specs.Spec:
        """Return the file's content, in which every mention of a token outside the model has its new id and name."""
        ids, names = new_ids or {}, new_names or {}

        def updated(value: Any, key: str = "") -> Any:
            if isinstance(value, dict):
                new_keys = names if key == "special_tokens" else {}
                return {new_keys.get(name, name): updated(item, name) for name, item in value.items()}
            if isinstance(value, list):
                return [updated(item, key) for item in value]
            if key not in _KEYS_THAT_NAME_TOKENS:
                return value
            return names.get(value, value) if isinstance(value, str) else ids.get(value, value)

        spec = self.backend.spec
        return spec | {section: updated(spec.get(section)) for section in _SECTIONS_THAT_NAME_TOKENS}
