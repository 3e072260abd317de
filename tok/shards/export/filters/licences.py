"""The licences that come with a benchmark. Their words are in many documents that quote no item."""

import re
from itertools import groupby
from pathlib import PurePath

from tok.pipeline.diagnostics import Place

_ABOUT_THE_BENCHMARK = re.compile(r"(readme|licen[cs]e|copying|notice|citation)([-_.].*)?", re.IGNORECASE)
_MAY_HAVE_A_LICENCE = re.compile(rb"licen[cs]e|copyright|warrant", re.IGNORECASE)
_WORD = re.compile(rb"[a-z0-9]+")
_LINE_COMMENT = re.compile(rb"\s*(#|//|--|;|%|!|)")

# Such a line may touch the statement of a task, so it is blanked alone.
_NOTICE_LINE = re.compile(
    rb"""(?=.{0,200}$) (?:
        (?:\W*copyright)+ \W+ (?:c\b|\d{4})
      | \W* (?:spdx-|licensed\ under|released\ under)
      | \s* [#/*;%] .* \bunder\b .* \blicen[cs]e\b  # only in a comment, since a question of law may say that too
    )""",
    re.IGNORECASE | re.VERBOSE,
)
# These mark the paragraphs of the Apache, BSD, GNU, MIT and Mozilla notices. A task about licences has other words.
_PHRASES = (
    b"contributor license agreements",
    b"except in compliance with the license",
    b"unless required by applicable law or agreed",
    b"redistribution and use in source",
    b"redistributions of source code",
    b"redistributions in binary form",
    b"endorse or promote products derived",
    b"is free software you can redistribute",
    b"distributed in the hope that it will",
    b"should have received a copy of the gnu",
    b"gcc runtime library exception",
    b"permission is hereby granted",
    b"the above copyright notice",
    b"the software is provided as is",
    b"this software is provided by",
    b"terms of the mozilla public",
    b"found in the license file",
)


def is_about_the_benchmark(place: Place) -> bool:
    """Whether this is a text file such as a licence or a README."""
    return not place.unit and bool(_ABOUT_THE_BENCHMARK.fullmatch(PurePath(place.file).name))


def without_licences(text: bytes) -> bytes:
    """Blank copyright lines and the paragraphs of common licences. The other lines keep their numbers."""
    if not _MAY_HAVE_A_LICENCE.search(text):
        return text
    kept = []
    for _, lines in groupby(text.splitlines(), _kind_of_line):
        paragraph = list(lines)
        words = b" ".join(_WORD.findall(b" ".join(paragraph).lower()))
        is_licence = any(phrase in words for phrase in _PHRASES)
        kept += [b"" if is_licence or _NOTICE_LINE.match(line) else line for line in paragraph]
    return b"\n".join(kept)


def _kind_of_line(line: bytes) -> bytes | None:
    """Return the line's comment marker, or None if it has no word. A paragraph ends where that changes."""
    marker = _LINE_COMMENT.match(line)
    return marker[1] if marker and _WORD.search(line.lower()) else None
