"""`sample`: a few MB of prose and code from the running Python, so that the first minute needs no data."""

import sysconfig
from collections.abc import Iterator
from pathlib import Path

import orjson

from tok.base.files import replacing
from tok.base.paths import sample_folders

_CODE_BYTES = 3_000_000
_DOCUMENT_CHARACTERS = 2500  # short enough that 1% of the documents is a fair held-out set


def sample_folder() -> Path:
    folder = sample_folders()["sample"]
    for group, texts in (("code", _code), ("prose", _prose)):
        if not (path := folder / f"{group}.jsonl").exists():
            with replacing(path) as file:
                file.writelines(orjson.dumps({"text": part}) + b"\n" for text in texts() for part in _documents(text))
    return folder


def _prose() -> Iterator[str]:
    from pydoc_data.topics import topics

    yield from topics.values()


def _code() -> Iterator[str]:
    left = _CODE_BYTES
    for path in sorted(Path(sysconfig.get_path("stdlib")).glob("[a-z]*.py")):
        if left > 0:
            left -= path.stat().st_size
            yield path.read_text(encoding="utf-8")


def _documents(text: str) -> Iterator[str]:
    start = 0
    while (blank_line := text.find("\n\n", start + _DOCUMENT_CHARACTERS)) >= 0:
        yield text[start : blank_line + 2]
        start = blank_line + 2
    if text[start:]:
        yield text[start:]
