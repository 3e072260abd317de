"""A listed file's bytes, wherever it lies, and an error if it is no longer what was listed."""

import io
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import IO, Any

from tok.base.redaction import shown
from tok.corpus.corpus import STANDARD_INPUT
from tok.corpus.sources.listing import File, is_web, remote_stamp
from tok.corpus.sources.streams import changed_file_error


def opened(file: File, *, seekable: bool = False, compression: str | None = None) -> AbstractContextManager[IO[bytes]]:
    if file.is_stream:
        return nullcontext(sys.stdin.buffer) if file.path == STANDARD_INPUT else Path(file.path).open("rb")
    if is_web(file.path):
        from tok.corpus.sources import web

        resource = web.Resource(file.path, file.size, file.stamp)
        return web.random_access(resource) if seekable else web.download(resource, compression)
    return _remote(file) if file.is_remote else io.BufferedReader(_UnchangedFile(file), 1 << 16)


def can_be_sliced(file: File) -> bool:
    """Whether a slice of a file can be read alone. From a server without ranges, each would download all of it."""
    if not is_web(file.path):
        return True
    from tok.corpus.sources import web

    return web.serves_ranges(file.path)


class _UnchangedFile(io.FileIO):
    """A file that is checked after every read, so that no byte of a changed file reaches a reader."""

    def __init__(self, file: File) -> None:
        file.check_unchanged()
        super().__init__(file.path)
        self._file = file

    def readinto(self, buffer: Any) -> int | None:
        size = super().readinto(buffer)
        self._file.check_unchanged(self.fileno())
        return size

    def readall(self) -> bytes:
        data = super().readall()
        self._file.check_unchanged(self.fileno())
        return data


@contextmanager
def _remote(file: File) -> Iterator[IO[bytes]]:
    import fsspec

    system, path = fsspec.core.url_to_fs(file.path)
    with system.open(path, "rb") as stream:
        yield stream
    system.invalidate_cache(path)
    info = system.info(path)
    if (info.get("size"), file.stamp and remote_stamp(info)) != (file.size, file.stamp):
        raise changed_file_error(shown(file.path))
