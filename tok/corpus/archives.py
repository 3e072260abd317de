"""The members of zip and tar files, in the order of their sorted paths."""

import io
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


class Archive(NamedTuple):
    names: list[PurePosixPath]  # empty where they are not known in advance
    members: Iterable[Member]


def open_zip(stream: IO[bytes], _: str) -> Archive:
    archive = zipfile.ZipFile(stream)
    entries = [entry for entry in archive.infolist() if not entry.is_dir()]
    return _sorted(
        (PurePosixPath(entry.filename.replace("\\", "/")), partial(archive.open, entry)) for entry in entries
    )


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
    """tarfile takes a damaged or missing header for the end of the archive, and would lose the rest in silence."""

    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> Any:
        try:
            return super().fromtarfile(archive)
        except tarfile.HeaderError as error:
            if type(error).__name__ == "EOFHeaderError":
                raise
            raise tarfile.ReadError(str(error)) from None


def _tar_members(stream: Any, *, seekable: bool) -> Iterator[Member]:
    archive = tarfile.open(fileobj=stream, mode="r:" if seekable else "r|", tarinfo=_StrictHeader)  # noqa: SIM115
    for entry in archive:
        if not entry.isdir():
            has_content = entry.isfile() or (seekable and entry.islnk())
            yield PurePosixPath(entry.name), partial(archive.extractfile, entry) if has_content else None


class _Resumed(NamedTuple):
    head: IO[bytes]
    rest: IO[bytes]

    def read(self, size: int) -> bytes:
        return self.head.read(size) or self.rest.read(size)


ARCHIVES = {"zip": open_zip, "tar": open_tar}
