"""From the locations that a user names to a sorted list of files, each with its group."""

import errno
import glob
import os
import re
import stat
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import cache
from itertools import chain
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import unquote, urlsplit

from tok.base.errors import TokError, explain_os_errors
from tok.base.messages import Wording, opt
from tok.base.ownership import names_written_in
from tok.base.paths import data_root, permit_remote, permitted
from tok.base.redaction import from_printable, printable, shown
from tok.corpus.corpus import STANDARD_INPUT
from tok.corpus.sources.gitignore import GitIgnore
from tok.corpus.sources.streams import changed_file_error
from tok.options.reading import ReadingOptions
from tok.pipeline.diagnostics import UNREADABLE_FILE, Diagnostics, Place, Skip, note

Below = tuple[str, ...]  # the names on the way down from a folder. A Path for each file would cost more than reading it

MOST_FILE_GROUPS = 250
_CHAINED = re.compile(r"::(?![0-9a-fA-F:.]*\])")  # as fsspec joins URLs, and not as in an IPv6 address


@dataclass(frozen=True, slots=True)
class File:
    path: str  # absolute, or a URL
    size: int | None  # None for a pipe, or where a server does not say
    stamp: str | None  # changes with the content; None where that cannot be known
    group: str
    was_named: bool = True  # as opposed to found in a folder
    is_loose: bool = True  # whether its group comes from its own name, and not from a folder's

    @property
    def is_remote(self) -> bool:
        return is_url(self.path)

    @property
    def is_stream(self) -> bool:
        return self.size is None and not self.is_remote

    @property
    def name(self) -> str:
        if self.is_remote:
            return PurePosixPath(unquote(urlsplit(self.path).path)).name
        return self.path.rpartition(os.sep)[2]

    def check_unchanged(self, descriptor: int | None = None) -> None:
        """Refuse a file on disk whose size or time is no longer what was listed."""
        try:
            status = os.stat(self.path if descriptor is None else descriptor)  # noqa: PTH116
        except (FileNotFoundError, NotADirectoryError):
            raise changed_file_error(shown(self.path)) from None
        if (status.st_size, str(status.st_mtime_ns)) != (self.size, self.stamp):
            raise changed_file_error(shown(self.path))


def is_url(location: str) -> bool:
    return "://" in location


def is_web(location: str) -> bool:
    return location.startswith(("http://", "https://"))


def list_files(
    locations: list[str], options: ReadingOptions, skipped: Diagnostics, *, gitignore: bool = False
) -> list[File]:
    files: dict[str, File] = {}
    for location in locations:
        for found in found_at(location, options, gitignore=gitignore):
            if isinstance(found, Skip):
                skipped.add(found)
            elif files.setdefault(found.path, found) is not found:
                skipped.add(Skip("file named twice", Place(shown(found.path))))
    for link, original in _links(files.values()):
        del files[link.path]
        detail = f"it is {shown(original.path)}"
        skipped.add(Skip("link to a file that is read already", Place(shown(link.path)), detail))
    ordered = sorted(files.values(), key=lambda file: file.path.replace(os.sep, "\0"))  # folder by folder
    loose = [file for file in ordered if file.is_loose]
    if len(loose) > MOST_FILE_GROUPS:
        one_of_each_folder = {file.path.rpartition(os.sep)[0]: file.path for file in loose}.values()
        folder = Path(os.path.commonpath([Path(path).parent.absolute() for path in one_of_each_folder]))
        shared = printable(folder.name) or "files"
        return [replace(file, group=shared) if file.is_loose else file for file in ordered]
    return ordered


def found_at(location: str, options: ReadingOptions, *, gitignore: bool = False) -> Iterator[File | Skip]:
    """Yield the files of one location, and what is skipped there, as they are met."""
    with explain_os_errors():
        if is_web(location):
            yield from _web(location)
        elif is_url(location):
            yield from _remote(location, options)
        else:
            yield from _local(location, options, gitignore)


def _links(files: Iterable[File]) -> list[tuple[File, File]]:
    """Return each file that is a symbolic link to another of these, together with that other."""
    alike = defaultdict(list)  # resolving every path would take longer than listing it
    for file in files:
        if file.stamp and not file.is_remote:
            alike[file.size, file.stamp].append(file)
    same = defaultdict(list)
    for file in chain.from_iterable(each for each in alike.values() if len(each) > 1):
        same[os.path.realpath(file.path)].append(file)
    links = []
    for names in (each for each in same.values() if len(each) > 1):
        original, *others = sorted(names, key=lambda file: (_links_on_the_way(Path(file.path)), file.path))
        links += [(other, original) for other in others]
    return links


def _links_on_the_way(path: Path) -> int:
    return sum(step.is_symlink() for step in (path, *path.parents))


def reason_to_skip(below: Below, options: ReadingOptions) -> str | None:
    """Say why a path below a folder or in an archive is skipped, if it is. Globs match it or any name in it."""
    for name in below:
        if name.startswith(".") or name == "__MACOSX":
            return "hidden file or folder"
    if not (options.include or options.exclude):
        return None
    path = PurePosixPath(*below)
    names = list(map(printable, [str(path), f"/{path}", *below]))
    if any(fnmatchcase(name, pattern) for name in names for pattern in options.exclude):
        return Wording(f"file left out by {opt('exclude')}")
    # Archives are opened, and the globs then choose among their members.
    may_hold_matches = ".tar" in path.suffixes or path.suffix.lower() in (".zip", ".tgz", ".txz", ".tbz2", ".tzst")
    included = any(fnmatchcase(name, pattern) for name in names for pattern in options.include)
    if options.include and not (included or may_hold_matches):
        return Wording(f"file not matched by {opt('include')}")
    return None


def group_of(below: Below) -> str:
    """Return the group of a path below a folder: its first folder, or else its name without extensions."""
    first = below[0] if below else ""
    return printable(first if len(below) > 1 else first.split(".")[0] or first)


def _found(path: str, below: Below, size: int | None, stamp: str | None) -> File:
    return File(path, size, stamp, group_of(below), was_named=False, is_loose=len(below) == 1)


def _local(location: str, options: ReadingOptions, gitignore: bool) -> Iterator[File | Skip]:
    if location == STANDARD_INPUT:
        yield File(STANDARD_INPUT, None, None, "stdin")
        return
    path = permitted(location)
    if not os.path.lexists(path):
        path = permitted(from_printable(location))
    if path.is_dir():
        yield from _walk(_entries(str(path), ()), options, {path.resolve()}, GitIgnore(path) if gitignore else None)
    elif path.exists():
        status = path.stat()
        group = group_of((path.name,))
        if stat.S_ISREG(status.st_mode):
            yield File(str(path), status.st_size, str(status.st_mtime_ns), group)
        else:  # a pipe
            yield File(str(path), None, None, group)
    elif matches := _matches(path, top := next(parent for parent in path.parents if parent.is_dir())):
        if "**" in location:  # the glob has already descended
            matches = [match for match in matches if not match.is_dir()]
        entries = ((str(match), match.relative_to(top).parts) for match in matches)
        yield from _walk(entries, options, set(), GitIgnore(top) if gitignore else None)
    else:
        raise TokError(f"No file, folder or saved corpus matches {location!r}. Check the path.")


def _matches(pattern: Path, top: Path) -> list[Path]:
    """Expand a glob. The folders that exist, down to `top`, are taken as they are spelled, brackets and all."""
    return sorted(top / name for name in glob.glob(str(pattern.relative_to(top)), root_dir=top, recursive=True))  # noqa: PTH207


def _entries(folder: str, below: Below) -> list[tuple[str, Below]]:
    with os.scandir(folder) as entries:
        return sorted((entry.path, (*below, entry.name)) for entry in entries)


def _walk(
    entries: Iterable[tuple[str, Below]], options: ReadingOptions, ancestors: set[Path], git: GitIgnore | None
) -> Iterator[File | Skip]:
    written = cache(lambda folder: names_written_in(Path(folder)))
    is_confined = data_root()
    for path, below in entries:
        if is_confined:
            permitted(path)
        status = _status(path)
        is_folder = status and stat.S_ISDIR(status.st_mode)
        if reason := reason_to_skip(below, replace(options, include=()) if is_folder else options):
            yield Skip(reason, Place(printable(path)))
        elif git and git.ignores(below, bool(is_folder)):
            yield Skip("file or folder in .gitignore", Place(printable(path)))
        elif below[-1] in written(path.removesuffix(below[-1])):  # a result may be saved inside its corpus
            yield Skip("file of an export or a tokenizer", Place(printable(path)))
        elif is_folder and (real := Path(path).resolve()) not in ancestors:
            if options.on_error == "skip" and not os.access(path, os.R_OK | os.X_OK):
                yield Skip(UNREADABLE_FILE, Place(printable(path)), "you have no permission to open this folder.")
            else:
                yield from _walk(_entries(path, below), options, {*ancestors, real}, git)
        elif status and stat.S_ISREG(status.st_mode):
            yield _found(path, below, status.st_size, str(status.st_mtime_ns))
        else:
            yield Skip("broken link, loop or device", Place(printable(path)))


def _status(path: str) -> os.stat_result | None:
    try:
        return os.stat(path)  # noqa: PTH116
    except OSError as error:
        if error.errno in (errno.ENOENT, errno.ENOTDIR, errno.ELOOP):
            return None
        raise


def _web(url: str) -> Iterator[File | Skip]:
    from tok.corpus.sources import web

    permit_remote(shown(url))
    try:
        found = web.look_up(url)
    except Exception as error:  # of sockets, TLS, HTTP and the URL's own form
        raise TokError(f"Cannot open {shown(url)}: {error}") from error
    if not found.marks_its_end:
        yield note("Downloads of no stated length, where a cut may not show", Place(shown(url)))
    yield _named_remote(url, found.size, found.stamp)


def _named_remote(url: str, size: int | None, stamp: str | None) -> File:
    file = File(url, size, stamp, "")
    return replace(file, group=group_of((file.name or "remote",)))


def _remote(url: str, options: ReadingOptions) -> Iterator[File | Skip]:
    import fsspec

    permit_remote(shown(url))
    if _CHAINED.search(url):
        raise TokError(
            f"{shown(url)} is a chain of URLs, which is not supported. Name the file itself: a zip or tar is read in "
            f"place, and {opt('include')} chooses among its members."
        )
    try:
        system, path = fsspec.core.url_to_fs(url)
        if not (glob.has_magic(path) or system.isdir(path)):
            info = system.info(path)
            yield _named_remote(url, info.get("size"), remote_stamp(info))
            return
        entries = system.glob(path, detail=True) if glob.has_magic(path) else system.find(path, detail=True)
    except FileNotFoundError as error:
        raise TokError(f"Cannot open {shown(url)}: {error.__cause__ or 'there is no such file or folder.'}") from error
    except Exception as error:  # each file system has its own
        raise TokError(f"Cannot open {shown(url)}: {error.__cause__ or error}") from error
    pattern = PurePosixPath(path)
    top = next(folder for folder in (pattern, *pattern.parents) if not glob.has_magic(str(folder)))
    # Built on the URL as it was typed, since fsspec's names lack the host, the port and the login.
    top_url = url.removesuffix("/").rsplit("/", len(pattern.parts) - len(top.parts))[0]
    for name, info in entries.items():
        if info["type"] == "file":
            below = PurePosixPath(name).relative_to(top).parts
            address = "/".join((top_url, *below))
            reason, place = reason_to_skip(below, options), Place(shown(address))
            yield Skip(reason, place) if reason else _found(address, below, info["size"], remote_stamp(info))


def remote_stamp(info: dict[str, Any]) -> str | None:
    keys = ("ETag", "etag", "blob_id", "Last-Modified", "LastModified", "mtime", "modify")
    return next((str(info[key]) for key in keys if info.get(key)), None)
