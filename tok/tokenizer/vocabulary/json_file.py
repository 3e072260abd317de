"""The edits that work on any `tokenizer.json`, whatever its model."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from tok.base.errors import TokError, listed
from tok.tokenizer.backends.backend import Backend
from tok.tokenizer.backends.tokenizers_backend import TokenizersBackend
from tok.tokenizer.tokenizer_json import building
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

    def with_added_tokens(self, names: Sequence[str], *, special: bool) -> TokenizersBackend:
        backend = self.backend
        new_tokens = [
            building.added_token(name, token_id, special=special)
            for token_id, name in enumerate(names, backend.vocab_size)
        ]
        spec = backend.spec | {"added_tokens": [*backend.spec["added_tokens"], *new_tokens]}
        return TokenizersBackend.of(specs.with_added_ids_pinned(spec))

    def _renumbered_without(self, removed_ids: Iterable[int]) -> dict[int, int]:
        """Return the new id of each token that is left."""
        if self.backend.shared_ids:
            raise TokError("Some of its tokens share an id, so it cannot be made smaller. Its health check lists them.")
        kept_ids = sorted(set(self.backend.vocab.values()).difference(removed_ids))
        return {old_id: new_id for new_id, old_id in enumerate(kept_ids)}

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
