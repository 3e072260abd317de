"""Which code encoded a corpus. The ids are the same either way, and the time is not."""

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class EncodingPath:
    compiled: bool
    why_not: str | None = None


def describe(paths: Iterable[tuple[str, EncodingPath | None]]) -> str:
    """For tokenizers by name. A result that was stored without its path has None."""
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
