"""What a kind of tokenizer file must provide: recognising it by content, reading it, and perhaps writing it."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import NamedTuple

from tok.base import progress
from tok.base.errors import TokError
from tok.base.files import digest, write_file
from tok.base.messages import opt
from tok.base.paths import cache
from tok.options.tokenizer_files import RankFileOptions
from tok.tokenizer.backends.backend import Backend
from tok.tokenizer.backends.tokenizers_backend import TokenizersBackend
from tok.tokenizer.config import Config
from tok.tokenizer.io.folder import Folder, MainFile
from tok.tokenizer.tokenizer import Tokenizer

_CACHE_LAYOUT = 1


class Inexact(TokError):
    """Why a kind of file cannot hold a tokenizer at all: a sentence that starts in lower case, with an example."""


class Written(NamedTuple):
    files: dict[str, bytes]  # by name
    changes: list[str]  # how their ids differ from the tokenizer's, in sentences that start in lower case


class FileKind(ABC):
    description: str
    main_files: tuple[str, ...] = ()  # its usual names in a folder
    side_files: tuple[str, ...] = ()  # what else it needs from the Hub
    target: str | None = None  # its name for --to, if it can be written
    takes_hints = False

    def main_file(self, folder: Folder) -> str | None:
        return next(filter(folder.has, self.main_files), None)

    @abstractmethod
    def recognises(self, file: MainFile) -> bool: ...

    @abstractmethod
    def read(self, file: MainFile, hints: RankFileOptions) -> Backend: ...

    def config(self, file: MainFile, hints: RankFileOptions, backend: Backend) -> Config:
        return Config.read(file.folder.settings(), backend.vocab, backend.special_tokens)

    def write(self, tokenizer: Tokenizer, backend: TokenizersBackend) -> Written:
        """The files, once they have been compared with the tokenizer. It raises `Inexact` if there can be none."""
        raise NotImplementedError


def refuse_hints(hints: RankFileOptions, what: str) -> None:
    if any(vars(hints).values()):
        raise TokError(
            f"{opt('preset')}, {opt('pattern')} and {opt('special')} are for rank files, and {what} has its own."
        )


def cached_backend(key: object, build: Callable[[], TokenizersBackend]) -> TokenizersBackend:
    """Working out a large vocabulary's merges takes seconds, so the result is cached by what it was made from."""
    path = cache() / "tokenizers" / f"{digest(_CACHE_LAYOUT, key)}.json"
    if path.exists():
        return TokenizersBackend(path.read_bytes())
    progress.report("Working out the merges")
    backend = build()
    try:
        write_file(path, backend.data)
    except OSError as error:
        progress.note(f"The tokenizer could not be cached: {error}.")
    return backend
