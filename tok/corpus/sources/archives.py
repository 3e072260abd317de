"""The members of zip and tar files, in the order of their sorted paths."""

import io
import stat
import tarfile
import zipfile
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import PurePosixPath
from typing import IO, Any, NamedTuple

from tok.base import progress
from tok.base.units import short

Member = tuple[PurePosixPath, Callable[[], Any] | None]  # None for a link

SORTED_TAR_BYTES = 200_000_000  # a compressed tar cannot seek, so sorting its members means holding it
_DIRECTORY_RECORD = b"PK\1\2"
_MEMBER_HEADER = b"PK\3\4"


class Archive(NamedTuple):
    names: list[PurePosixPath]  # empty where they are not known in advance
    members: Iterable[Member]


def open_zip(stream: IO[bytes], _: str) -> Archive:
    archive = zipfile.ZipFile(stream)
    _check_directory(archive, stream)
    entries = [entry for entry in archive.infolist() if entry.file_size or not entry.is_dir()]
    return _sorted(_zip_member(archive, entry) for entry in entries)


def _zip_member(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> Member:
    is_link = stat.S_ISLNK(entry.external_attr >> 16)
    return PurePosixPath(entry.filename.replace("\\", "/")), None if is_link else partial(archive.open, entry)


def _check_directory(archive: zipfile.ZipFile, stream: IO[bytes]) -> None:
    """Refuse an archive of which zipfile would silently list only some members.

    A damaged length makes one record of the directory swallow the next. Of two joined archives, it lists the second.
    """
    entries = archive.infolist()
    for entry in entries:
        if _DIRECTORY_RECORD in entry.filename.encode(errors="replace") + entry.extra + entry.comment:
            raise zipfile.BadZipFile("its directory is damaged, and leaves members out")
    if all(entry.header_offset for entry in entries):
        stream.seek(0)
        if stream.read(len(_MEMBER_HEADER)) == _MEMBER_HEADER:
            raise zipfile.BadZipFile("it starts with a member that its directory does not list")


def open_tar(stream: IO[bytes], name: str) -> Archive:
    if stream.seekable():
        return _sorted(_tar_members(stream, seekable=True))
    head = io.BytesIO()
    while head.tell() <= SORTED_TAR_BYTES:
        if not head.write(stream.read(1 << 20)):
            head.seek(0)
            return open_tar(head, name)
    progress.note(f"{name} expands to more than {short(SORTED_TAR_BYTES, 'B')}, so it is read in its stored order.")
    head.seek(0)
    return Archive([], _tar_members(_Resumed(head, stream), seekable=False))


def _sorted(members: Iterable[Member]) -> Archive:
    ordered = sorted(members, key=lambda member: member[0])
    return Archive([name for name, _ in ordered], ordered)


class _StrictHeader(tarfile.TarInfo):
    """A header that makes tarfile report damage, and read on past an end marker.

    By itself, tarfile takes a damaged or missing header for the end, and stops at an end marker whatever follows.
    """

    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> Any:
        end_marker = None
        while True:
            try:
                return super().fromtarfile(archive)
            except tarfile.HeaderError as error:
                if type(error).__name__ == "EOFHeaderError":
                    end_marker = error
                elif end_marker and type(error).__name__ in ("EmptyHeaderError", "TruncatedHeaderError"):
                    raise end_marker from None  # Padding need not fill its last block. `_tar_members` checks it.
                else:
                    raise tarfile.ReadError(str(error)) from None


def _tar_members(stream: Any, *, seekable: bool) -> Iterator[Member]:
    watched: Any = _Watched(stream)
    archive = tarfile.open(fileobj=watched, mode="r:" if seekable else "r|", tarinfo=_StrictHeader)  # noqa: SIM115
    for entry in archive:
        if not entry.isdir():
            has_content = entry.isfile() or (seekable and entry.islnk())
            yield PurePosixPath(entry.name), partial(archive.extractfile, entry) if has_content else None
    if any(watched.last_block):
        raise tarfile.ReadError("truncated header")


class _Watched:
    """A stream that keeps the last bytes that were read, since tarfile does not show an incomplete block."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        self.last_block = b""

    def read(self, size: int) -> bytes:
        data = self._stream.read(size)
        self.last_block = (self.last_block + data[-tarfile.BLOCKSIZE :])[-tarfile.BLOCKSIZE :]
        return data

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


class _Resumed(NamedTuple):
    """A stream whose start was read into memory already."""

    head: IO[bytes]
    rest: IO[bytes]

    def read(self, size: int) -> bytes:
        return self.head.read(size) or self.rest.read(size)


ARCHIVES = {"zip": open_zip, "tar": open_tar}
