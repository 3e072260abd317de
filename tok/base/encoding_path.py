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
    compiled = ", ".join(name for name, path in known if path.compiled)
    slow = [f"{name} was encoded by its library, since {path.why_not}" for name, path in known if not path.compiled]
    return " ".join([f"Encoded on the compiled path: {compiled}.", *slow] if compiled else slow)
