"""Holds uploaded files until they are added to the workspace."""

import tempfile
from collections.abc import Mapping
from contextlib import nullcontext, suppress
from pathlib import Path

from tok.base.errors import OptionError, TokError, explain_os_errors
from tok.base.files import digest, write_file
from tok.base.paths import UPLOADS_FOLDER, exists, home, permitted
from tok.tokenizer.io import gguf_metadata, zipped
from tok.tokenizer.io.formats.gguf.vocabularies import GgufVocabulary
from tok.tokenizer.io.formats.tiktoken_ranks import looks_like_ranks


@explain_os_errors()
def scratch_folder(uploads: Mapping[str, bytes]) -> "tempfile.TemporaryDirectory[str]":
    """Write the files to a temporary folder, which lasts as long as the returned object does."""
    parent = home() / UPLOADS_FOLDER
    parent.mkdir(exist_ok=True)
    scratch = tempfile.TemporaryDirectory(prefix=".upload-", dir=parent)
    for name, data in uploads.items():
        Path(scratch.name, Path(name).name).write_bytes(data)
    return scratch


def lines_of_words(data: bytes, name: str) -> list[str]:
    try:
        return data.decode("utf-8-sig").splitlines()
    except UnicodeDecodeError as error:
        raise OptionError("words", f"must be UTF-8 text, and {name} is not (byte {error.start}).") from None


@explain_os_errors()
def words_file(words: str) -> Path:
    """Keep a typed list of words in the workspace, where a job's command can name it."""
    path = home() / UPLOADS_FOLDER / f"words-{digest(words)}.txt"
    write_file(path, f"{words}\n".encode())
    return path


def needs_pattern(source: str) -> bool:
    """Whether a tokenizer file does not say how to split text. Any other fault is reported when it is loaded."""
    path = permitted(source)
    if not (exists(source) and path.is_file()):
        return False
    with (
        suppress(TokError, OSError, TypeError),
        zipped.unpacked(path) if zipped.is_zip(path) else nullcontext(path) as inner,
        inner.open("rb") as file,
    ):
        if file.peek().startswith(gguf_metadata.MAGIC):
            return GgufVocabulary(gguf_metadata.parse(file)).needs_pattern
        return looks_like_ranks(file.read(4000))
    return False
