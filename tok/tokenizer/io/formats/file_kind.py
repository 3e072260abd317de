"""The interface of a kind of tokenizer file, and the checks that the kinds share when they write one."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from tok.base.errors import TokError
from tok.base.messages import Wording, opt, quoted
from tok.options.tokenizer_files import RankFileOptions
from tok.tokenizer.backends.backend import Backend
from tok.tokenizer.backends.sentencepiece_backend import SentencePieceBackend
from tok.tokenizer.backends.tokenizers_backend import TokenizersBackend
from tok.tokenizer.comparison.encoders import Encode, changed_ids, ids_or_none
from tok.tokenizer.config import Config
from tok.tokenizer.fast.support import capabilities_of
from tok.tokenizer.io.folder import Folder, MainFile
from tok.tokenizer.tokenizer import Tokenizer


class Inexact(TokError):
    """A kind of file cannot hold a tokenizer at all. The message starts in lower case, and gives an example."""


class Written(NamedTuple):
    files: dict[str, bytes]  # by name
    changes: list[str]  # how their ids differ from the tokenizer's, in sentences that start in lower case


class FileKind(ABC):
    """A file format. Hints are the user's options for a format that does not say everything, such as the pattern."""

    description: str
    main_files: tuple[str, ...] = ()  # the usual names of its file in a folder
    side_files: tuple[str, ...] = ()  # the other files that it needs from the Hub
    target: str | None = None  # its name for --to, if it can be written
    takes_hints = False

    def main_file(self, folder: Folder) -> str | None:
        """Return the name of the folder's file of this kind, if it has one."""
        return next(filter(folder.has, self.main_files), None)

    @abstractmethod
    def recognises(self, file: MainFile) -> bool:
        """Say whether the file's content is of this kind."""

    @abstractmethod
    def read(self, file: MainFile, hints: RankFileOptions) -> Backend:
        """Return the backend that the file describes."""

    def config(self, file: MainFile, hints: RankFileOptions, backend: Backend) -> Config:
        """Return the settings that go with the file."""
        return Config.read(file.folder.settings(), backend.vocab, backend.special_tokens)

    def write(self, tokenizer: Tokenizer, backend: TokenizersBackend) -> Written:
        """Return the files, and what comparing them with the tokenizer found. Raise `Inexact` if there can be none."""
        raise NotImplementedError

    def write_from_pieces(self, tokenizer: Tokenizer, backend: SentencePieceBackend) -> Written | None:
        """Write a SentencePiece model's own pieces. Return None if it must first become a `tokenizer.json`."""
        return None


def refuse_hints(hints: RankFileOptions, what: str) -> None:
    if any(vars(hints).values()):
        raise TokError(
            f"{opt('preset')}, {opt('pattern')} and {opt('special')} are for rank files, and {what} has its own."
        )


def require_byte_level(backend: TokenizersBackend) -> None:
    if backend.is_byte_level:
        return
    reason = f"it is a {backend.kind} and not a byte-level BPE."
    [ids] = ids_or_none(backend.encode, ["Hello, worlds"])
    if ids is not None:
        tokens = [backend.token_strings[token_id] for token_id in ids]
        reason += f" For example, 'Hello, worlds' gives {tokens}."
    raise Inexact(reason)


def reasons_not_plain(backend: TokenizersBackend) -> list[str]:
    """Return a reason why a byte-level BPE is more than a pattern and merges, or an empty list if it is not."""
    if backend.spec["model"].get("dropout"):
        return ["it drops merges at random, so for example the same word gives other ids each time."]
    reason = capabilities_of(backend).why_not_plain
    return [reason] if reason else []


def conversion_changes(
    backend: Backend, written: Encode, reasons: Sequence[str] = (), *, extra_texts: Iterable[str] = ()
) -> list[str]:
    """Compare the written files' encoder with the backend. Return the first known reason, and a text that differs."""
    example = changed_ids(backend, written, extra_texts=extra_texts)
    if reasons and example:
        return [Wording(f"{quoted(reasons[0])} {example}")]
    if reasons:
        return [reasons[0]]
    if example:
        return [f"the library that reads those files would encode differently. {example}"]
    return []
