"""Parallel text: the files of one language are a group, and a line or a table's row is a document."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import NamedTuple

from tok.base.errors import TokError
from tok.base.messages import Wording, opt
from tok.base.redaction import shown
from tok.corpus.parallel.layouts import files_by_group
from tok.corpus.parts import Part, is_row
from tok.corpus.readers.plain import NO_SEPARATOR
from tok.corpus.readers.records import Row, one_by_one
from tok.corpus.sources.archives import ARCHIVES
from tok.corpus.sources.listing import File
from tok.corpus.sources.streams import OnRead
from tok.corpus.sources.unpacking import kind_of, read_file
from tok.options.reading import ReadingOptions
from tok.pipeline.diagnostics import Diagnostics, Place, Skip, note
from tok.pipeline.documents import Document


@dataclass(frozen=True)
class ParallelLines:
    """One group. Lines are numbered on through its files, so that a number means the same sentence in each group."""

    files: tuple[File, ...]
    lengths: tuple[int, ...]  # the lines of each file that are aligned; only blank ones follow
    gaps: frozenset[int]  # the lines that some group lacks, which would make that group look cheaper

    def rows(self, options: ReadingOptions, on_read: OnRead, compiled: bool) -> Iterator[Row]:
        number = 0
        for file, length in zip(self.files, self.lengths, strict=True):
            last = number + length
            for row in _sentences(file, options, on_read, compiled):
                if not is_row(row):
                    yield row
                elif number < last:
                    number += 1
                    yield self._numbered(row, Place(f"group {file.group}", "line", number))

    def _numbered(self, row: Row, place: Place) -> Row:
        if isinstance(row, Skip):
            return row
        return Skip("line that another group lacks", place) if place.number in self.gaps else row._replace(place=place)


class _LineCounts(NamedTuple):
    lines: int
    last_with_text: int
    missing: list[int]  # the lines that are empty, null or unreadable


def _sentences(file: File, options: ReadingOptions, on_read: OnRead, compiled: bool) -> Iterator[Row]:
    """Yield a file's lines, or a table's rows, in the file's own group."""
    options = replace(options, group_column=None)
    format = kind_of(file.name, options).format
    if format == "fasta":  # here `.fa` and `.fas` stand for Persian
        options = replace(options, read_as="text", separator="\n")
    elif format == "text" or format in ARCHIVES:
        options = replace(options, separator="\n")
    for row in one_by_one(read_file(file, options, on_read, compiled)):
        if isinstance(row, Document) or row.reason != NO_SEPARATOR:  # a file of one line, and not the user's separator
            yield row


def parts_by_group(files: list[File], reference: str, options: ReadingOptions, skipped: Diagnostics) -> list[Part]:
    """Return a part for each language, once its files are known to align with the reference's."""
    if options.max_bytes or options.window or not files or any(file.is_stream for file in files):
        raise TokError(
            f"{opt('parallel')} needs files whose lines stay aligned: no stream, {opt('max_bytes')} or {opt('window')}."
        )
    found = files_by_group(files, reference)
    groups = {group: [replace(file, group=group) for file in members] for group, members in found.items()}
    taken = {file.path for members in groups.values() for file in members}
    for file in files:
        if file.path not in taken:  # FLORES comes with a README and metadata tables
            skipped.add(Skip(f"file not named like {reference}'s", Place(shown(file.path))))
    if options.group_column is not None:
        ignored = Wording(f"Files whose language is in their path, where {opt('group_column')} has no effect")
        skipped.add(note(ignored, Place(shown(min(taken))), len(taken)))
    line_counts = {group: [_count_lines(file, options) for file in members] for group, members in groups.items()}
    lengths = _aligned_lengths(line_counts, reference)
    gaps = _gaps(line_counts, lengths)
    return [
        Part(
            ParallelLines(tuple(members), lengths, gaps),
            options,
            sum(file.size or 0 for file in members),
            max_rows=options.max_docs,
        )
        for members in groups.values()
    ]


def _count_lines(file: File, options: ReadingOptions) -> _LineCounts:
    number, last_with_text, missing = 0, 0, []
    for number, row in enumerate(filter(is_row, _sentences(file, options, lambda _: None, compiled=False)), 1):
        if isinstance(row, Skip):
            missing.append(number)
        elif not row.data.isspace():
            last_with_text = number
    return _LineCounts(number, last_with_text, missing)


def _aligned_lengths(line_counts: dict[str, list[_LineCounts]], reference: str) -> tuple[int, ...]:
    """Return how many lines each file shares with its translations, which may differ in blank lines at the end."""
    for group, own in line_counts.items():
        if len(own) != len(line_counts[reference]) or not all(map(_are_aligned, own, line_counts[reference])):
            counts = {
                name: " + ".join(str(counted.lines) for counted in line_counts[name]) for name in (group, reference)
            }
            raise TokError(
                f"Parallel text needs the same number of lines in every group, but {group} has {counts[group]} and "
                f"{reference} has {counts[reference]}. "
                f"Leave out files that are not translations of each other with {opt('include')} or {opt('exclude')}."
            )
    return tuple(
        min(counted.lines for counted in translations) for translations in zip(*line_counts.values(), strict=True)
    )


def _are_aligned(one: _LineCounts, other: _LineCounts) -> bool:
    return one.lines == other.lines or one.last_with_text == other.last_with_text


def _gaps(line_counts: dict[str, list[_LineCounts]], lengths: tuple[int, ...]) -> frozenset[int]:
    """Return the numbers of the lines that some group lacks. A group with no text at all is left out of this."""
    gaps: set[int] = set()
    for own in line_counts.values():
        if any(counted.last_with_text for counted in own):
            for counted, length, end in zip(own, lengths, accumulate(lengths), strict=True):
                gaps.update(end - length + number for number in counted.missing if number <= length)
    return frozenset(gaps)
