"""The commands that a page shows for what it does at once, without a job."""

from typing import Any

from tok.app.logic import saved
from tok.requests.request import Request
from tok.requests.text import EncodeRequest
from tok.workspace import jobs

_LONGEST_TEXT = 500


def line(kind: type[Request], **values: Any) -> str:
    return jobs.shown_command(kind.from_words(values))


def encoding(tokenizer: str, text: str, allow_special: bool) -> str:
    """Return the command that encodes the text, or that encodes a file if the text is too long to show."""
    source = {"file": "FILE"} if len(text) > _LONGEST_TEXT else {"text": text}
    return line(EncodeRequest, tokenizer=tokenizer, allow_special=allow_special, **source) + " --json"


def corpus_arguments(ref: str) -> list[str]:
    """Return the words with which a command reads a saved corpus."""
    corpus = saved.corpus(ref)
    return [*corpus.locations, *corpus.options.flags()]
