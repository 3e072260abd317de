"""The rules for any `tokenizer.json`. Each `problems_with_*` function yields sentences that start in lower case."""

import unicodedata
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from tok.base.errors import listed
from tok.tokenizer.backends.tokenizers_backend import TokenizersBackend
from tok.tokenizer.fast.spec import AddedToken, MatchKind
from tok.tokenizer.tokenizer_json import spec as specs
from tok.tokenizer.tokenizer_json.spec import ANY, FLAG

UNKNOWN_PATTERN = "the fast encoder does not know its split pattern."

_MAX_ADDED_TOKEN_BYTES = 256  # Finding added tokens may take this many steps for each byte of text.
_KNOWN_FILE_KEYS = {
    "version": ("1.0",),
    **dict.fromkeys(("truncation", "padding", "post_processor"), ANY),  # Tok never applies these.
    **dict.fromkeys(("added_tokens", "normalizer", "pre_tokenizer", "decoder", "model"), ANY),  # These have own rules.
}
_KNOWN_ADDED_TOKEN_KEYS = {"id": ANY, "content": ANY, **dict.fromkeys(specs.ADDED_FLAGS, FLAG)}


def problems_with_file(backend: TokenizersBackend) -> Iterator[str]:
    yield from unknown_settings(backend.spec, _KNOWN_FILE_KEYS)
    for token in backend.spec["added_tokens"]:
        yield from unknown_settings(token, _KNOWN_ADDED_TOKEN_KEYS)


def problems_with_lengths(added_tokens: Collection[str]) -> Iterator[str]:
    if not all(0 < len(token.encode()) <= _MAX_ADDED_TOKEN_BYTES for token in added_tokens):
        yield f"some added tokens are empty, or longer than {_MAX_ADDED_TOKEN_BYTES} bytes."


def after_nfc(backend: TokenizersBackend) -> tuple[bool, list[specs.Step]]:
    """Return whether the normalizer starts with an NFC that leaves the added tokens alone, and its other steps."""
    normalizers = list(specs.steps(backend.spec.get("normalizer")))
    keeps_added_tokens = all(unicodedata.is_normalized("NFC", token) for token in backend.added_tokens)
    if normalizers[:1] == [{"type": "NFC"}] and keeps_added_tokens:
        return True, normalizers[1:]
    return False, normalizers


def normalizes(backend: TokenizersBackend) -> str:
    return f"it normalises text ({listed(backend.normalizers)})."


def added_tokens_of(backend: TokenizersBackend, *, all_unusual: bool) -> list[AddedToken]:
    """Describe the added tokens. One that strips spaces or looks at its neighbours is always left to the library."""
    described = []
    for entry in backend.spec["added_tokens"]:
        if all_unusual or any(entry.get(flag, True) for flag in ("single_word", "lstrip", "rstrip")):
            kind = MatchKind.UNUSUAL
        elif entry.get("normalized"):
            kind = MatchKind.NORMALIZED
        else:
            kind = MatchKind.RAW
        described.append(AddedToken(entry["content"], backend.added_tokens[entry["content"]], kind, entry["special"]))
    return described


def unknown_settings(settings: Mapping[str, Any], known: specs.Allowed) -> Iterator[str]:
    for key in specs.unknown_keys(settings, known):
        yield f"it has settings that only its library knows, for example {key}: {settings[key]!r:.60}."
