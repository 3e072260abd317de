"""The licences that come with a benchmark. Their words are in many documents that quote no item."""

import re
from pathlib import PurePath

from tok.pipeline.diagnostics import Place

_ABOUT_THE_BENCHMARK = re.compile(r"(readme|licen[cs]e|copying|notice|citation)([-_.].*)?", re.IGNORECASE)
_COMMENT = re.compile(
    rb"""
      (?: ^[ \t]* (?:\#|//|--|;|%) .* \n? )++  # a run of line comments
    | ^[ \t]* /\* (?s:.){0,10000}? \*/
    | ^[ \t]* <!-- (?s:.){0,10000}? -->
    """,
    re.MULTILINE | re.VERBOSE,
)
# The word "license" is not enough, since a task may be about one.
_LEGAL_PHRASE = re.compile(
    rb"copyright\W+(?:c\W+)?\d{4}|copyright \(c\)|licensed (?:under|to)|spdx-license-identifier"
    rb"|permission is hereby granted|is free software|is subject to the terms of",
    re.IGNORECASE,
)


def is_about_the_benchmark(place: Place) -> bool:
    """Whether this is a text file such as a licence or a README."""
    return not place.unit and bool(_ABOUT_THE_BENCHMARK.fullmatch(PurePath(place.file).name))


def without_licence_headers(source: bytes) -> bytes:
    """Blank the comments that state a copyright or a licence. The other lines keep their numbers."""
    return _COMMENT.sub(_blank_if_legal, source)


def _blank_if_legal(match: re.Match[bytes]) -> bytes:
    comment = match[0]
    return b"\n" * comment.count(b"\n") if _LEGAL_PHRASE.search(comment) else comment
