"""Where the paths of parallel text name its languages: `dev/en.txt`, `en/dev.txt` or `europarl.en`."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from tok.base.errors import TokError, listed
from tok.base.messages import opt
from tok.base.redaction import printable
from tok.corpus.readers import EXTENSIONS
from tok.corpus.sources.listing import File
from tok.corpus.sources.unpacking import COMPRESSIONS

_FORMATS = {"txt", *EXTENSIONS} - {"fa", "fas"}  # those two are Persian too
_NO_LANGUAGES = {"md", "zip", "tar", *_FORMATS, *COMPRESSIONS}
_LANGUAGE_CODE = re.compile(r"(?!dev$|val$)[a-z]{2,3}([_-]\w+)?")


class Member(NamedTuple):
    group: str
    rest: tuple[str, ...]  # what a file has in common with its translations
    file: File


def languages(files: list[File]) -> list[str]:
    """Return the groups that could be the reference. `en/dev.txt` has the shape of `dev/en.txt`, so codes win."""
    choices = []
    for members in _layouts(files).values():
        sharing = Counter(rest for _, rest in {member[:2] for member in members})
        if (most := max(sharing.values(), default=0)) > 1:
            choices.append({member.group for member in members if sharing[member.rest] == most})
    coded = [groups for groups in choices if all(map(_LANGUAGE_CODE.fullmatch, groups))]
    return sorted({group for groups in coded or choices for group in groups})


def files_by_group(files: list[File], reference: str) -> dict[str, list[File]]:
    """Return the reference's files, and their translations in the one layout that has any."""
    candidates: dict[str, dict[str, list[File]]] = {}
    for place, members in _layouts(files).items():
        rests = {member.rest for member in members if member.group == reference}
        groups: dict[str, list[File]] = {}
        for member in members:
            if member.rest in rests and member.file not in groups.get(member.group, [])[-1:]:
                groups.setdefault(member.group, []).append(member.file)
        if groups and groups not in candidates.values():
            candidates[place] = groups
    translated = {place: groups for place, groups in candidates.items() if len(groups) > 1}
    if len(translated) > 1:
        ways = " or ".join(f"by {place} ({listed(groups, 4)})" for place, groups in translated.items())
        raise TokError(
            f"These files can be read as parallel text {ways}. Narrow them to one way with {opt('include')}."
        )
    if groups := next(iter(translated.values()), candidates.get("file name", {})):
        return groups
    layouts = "Files are laid out as en.txt and de.txt, en/test.txt and de/test.txt, or europarl.en and europarl.de."
    if candidates:
        raise TokError(f"No other group has files named like those of {reference!r}. {layouts}")
    present = listed(languages(files)) or "none"
    raise TokError(
        f"{opt('parallel')} names the reference group, and {reference!r} is not one of: {present}. {layouts}"
    )


def _layouts(files: list[File]) -> dict[str, list[Member]]:
    """Return, for each place in a path where a language may stand, the files that have a name there."""
    paths = [_path_names(file) for file in files]
    top = len(os.path.commonprefix([path[:-1] for path in paths]))  # noqa: RUF071 (of whole names)
    layouts: dict[str, list[Member]] = {"file name": []}
    for file, path in zip(files, paths, strict=True):
        *folders, name = map(printable, path[top:])
        stem, _, extension = name.partition(".")
        layouts["file name"].append(Member(stem, (extension,), file))
        if _LANGUAGE_CODE.fullmatch(stem):  # `en.txt` goes with `de.jsonl`, and not with `metadata.tsv`
            layouts["file name"].append(Member(stem, (_as_text_file(name).partition(".")[2],), file))
        for place, group in _other_places(folders, name):
            rest = tuple("" if word == group else word for word in (*folders, *_as_text_file(name).split(".")))
            layouts.setdefault(place, []).append(Member(group, rest, file))
    # In each group the same texts must come in the same order, wherever its name sorts.
    return {
        place: members if place == "file name" else sorted(members, key=lambda member: member[:2])
        for place, members in layouts.items()
    }


def _path_names(file: File) -> tuple[str, ...]:
    if file.is_remote:
        return PurePosixPath(unquote(urlsplit(file.path).path)).parts
    return Path(file.path).parts


def _as_text_file(name: str) -> str:
    """Return the name that a file would have as plain text, since each language may be stored in its own format."""
    words = name.split(".")
    if len(words) > 1 and words[-1].lower() in COMPRESSIONS:
        words.pop()
    if len(words) > 1 and words[-1].lower() in _FORMATS:
        words[-1] = "txt"
    return ".".join(words)


def _other_places(folders: list[str], name: str) -> Iterator[tuple[str, str]]:
    """Yield each place besides the file name where a language may stand, and the word that stands there."""
    for depth, folder in enumerate(folders, 1):
        yield "folder" if depth == 1 else f"folder at depth {depth}", folder
    if endings := [word for word in name.split(".")[1:] if word.lower() not in _NO_LANGUAGES]:
        yield "extension", endings[-1]
