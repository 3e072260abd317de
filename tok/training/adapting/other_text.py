"""How an adapted tokenizer treats text that it was not adapted to: the sentences in twelve languages that Tok ships."""

from contextlib import suppress

from tok.base.errors import TokError
from tok.base.paths import PARALLEL_SAMPLE
from tok.tokenizer.backends.backend import Backend
from tok.tokenizer.record import OtherText
from tok.tokenizer.tokenizer import Tokenizer


def with_other_text(new: Tokenizer, old: Tokenizer) -> Tokenizer:
    """Record, for each language, how many sentences get other tokens. New ids for the same tokens are no change."""
    languages: dict[str, OtherText] = {}
    for path in sorted(PARALLEL_SAMPLE.glob("*.txt")):
        sentences = path.read_text(encoding="utf-8").splitlines()
        with suppress(TokError):  # A tokenizer with no unknown token fails on characters that it lacks.
            before, after = _tokens(old.backend, sentences), _tokens(new.backend, sentences)
            languages[path.stem] = {
                "sentences": len(sentences),
                "changed": sum(was != now for was, now in zip(before, after, strict=True)),
                "before": sum(map(len, before)),
                "after": sum(map(len, after)),
            }
    new.training["other_text"] = languages
    return new


def _tokens(backend: Backend, texts: list[str]) -> list[list[str | None]]:
    return [[backend.token_strings[token_id] for token_id in ids] for ids in backend.encode_ordinary(texts)]
