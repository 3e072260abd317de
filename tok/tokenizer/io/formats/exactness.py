"""Exactness."""

from collections.abc import Iterable, Sequence

from tok.tokenizer.backends.backend import Backend
from tok.tokenizer.backends.tokenizers_backend import TokenizersBackend
from tok.tokenizer.comparison.encoders import Encode, changed_ids
from tok.tokenizer.fast.support import capabilities_of
from tok.tokenizer.io.formats.file_kind import Inexact


def changes(backend: Backend, written: Encode, reasons: Sequence[str] = (), *, extra: Iterable[str] = ()) -> list[str]:
    """What a conversion changes: the first of the reasons that are known beforehand, and a text that shows it."""
    example = changed_ids(backend, written, extra=extra)
    if reasons:
        return [f"{reasons[0]} {example}" if example else reasons[0]]
    return [f"the library that reads those files would encode differently. {example}"] if example else []


def require_byte_level(backend: TokenizersBackend) -> None:
    if not backend.is_byte_level:
        tokens = [backend.token_strings[i] for i in backend.plain_ids(["Hello, worlds"])[0]]
        raise Inexact(f"it is a {backend.kind} and not a byte-level BPE. For example, 'Hello, worlds' gives {tokens}.")


def beyond_merges(backend: TokenizersBackend) -> list[str]:
    """Why a byte-level BPE is more than a pattern and merges, if it is."""
    if backend.spec["model"].get("dropout"):
        return ["it drops merges at random, so for example the same word gives other ids each time."]
    reason = capabilities_of(backend).why_not_plain
    return [reason] if reason else []
