"""Records whether the fast path or the tokenizer's library encoded a corpus. The ids are the same in both cases."""

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class EncodingPath:
    compiled: bool  # This is true for the fast path. Stored results use this name.
    why_not: str | None = None


def describe(paths: Iterable[tuple[str, EncodingPath | None]]) -> str:
    """Say in a few sentences how each named tokenizer was run. A result that was stored without its path has None."""
    known = [(name, path) for name, path in paths if path]
    sentences = []
    if fast := [name for name, path in known if path.compiled]:
        sentences.append(
            f"Tok's fast encoder was used for {', '.join(fast)}; it gives the same ids as the tokenizer's library."
        )
    for name, path in known:
        if not path.compiled:
            sentences.append(f"{name} was encoded by its library, which is slower, since {path.why_not}")
    return " ".join(sentences)
