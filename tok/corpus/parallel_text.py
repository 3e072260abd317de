"""Parallel text, laid out as FLORES is: files of one name are a group, and a line is a document."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from tok.base.errors import TokError, listed
from tok.base.spelling import printable, shown
from tok.corpus.documents import Document, Place, Skip, Skipped
from tok.corpus.parts import Part, is_row
from tok.corpus.readers.plain import NO_SEPARATOR
from tok.corpus.readers.records import Row
from tok.corpus.sources.listing import File
from tok.corpus.sources.streams import OnRead
from tok.corpus.sources.unpacking import read_file
from tok.options.groups import ReadingOptions


@dataclass(frozen=True)
class ParallelLines:
    """One group. Lines are numbered on through its files, so that a number means the same sentence in each group."""

    files: tuple[File, ...]

    def rows(self, options: ReadingOptions, on_read: OnRead) -> Iterator[Row]:
        number = 0
        for file in self.files:
            for row in read_file(file, replace(options, read_as="text", separator="\n"), on_read):
                number += is_row(row)
                place = Place(f"group {file.group}", "line", number)
                if isinstance(row, Document):
                    yield row._replace(place=place)
                elif row.reason != NO_SEPARATOR:  # a file of one line, and not the user's separator
                    yield row


def parts_by_group(files: list[File], reference: str, options: ReadingOptions, skipped: Skipped) -> list[Part]:
    if options.max_bytes or options.window or not files or any(file.is_stream for file in files):
        raise TokError("--parallel needs files whose lines stay aligned: no stream, --max-bytes or --window.")
    names = [printable(file.name).partition(".") for file in files]
    extensions = {extension for group, _, extension in names if group == reference}
    if not extensions:
        groups_present = listed(sorted({group for group, _, _ in names}))
        raise TokError(f"--parallel names the reference group, and {reference!r} is not one of: {groups_present}.")
    groups: dict[str, list[File]] = {}
    for file, (group, _, extension) in zip(files, names, strict=True):
        if extension in extensions:
            groups.setdefault(group, []).append(replace(file, group=group))
        else:  # FLORES comes with a README and metadata tables
            skipped.add(Skip(f"file without the extension of {reference}'s", Place(shown(file.path))))
    counts = {group: [_line_count(file, options) for file in members] for group, members in groups.items()}
    for group, count in counts.items():
        if count != counts[reference]:
            raise TokError(
                f"Parallel text needs the same number of lines in every group, but {group} has "
                f"{' + '.join(map(str, count))} and {reference} has {' + '.join(map(str, counts[reference]))}."
            )
    return [
        Part(ParallelLines(tuple(members)), options, sum(file.size or 0 for file in members), max_rows=options.max_docs)
        for members in groups.values()
    ]


def _line_count(file: File, options: ReadingOptions) -> int:
    return sum(map(is_row, ParallelLines((file,)).rows(options, lambda _: None)))
