"""Parallel text: the files of one language are a group, and a line or a table's row is a document."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from tok.base.errors import TokError
from tok.base.spelling import shown
from tok.corpus.documents import Document, Place, Skip, Skipped, note
from tok.corpus.parallel_layouts import files_by_group
from tok.corpus.parts import Part, is_row
from tok.corpus.readers.plain import NO_SEPARATOR
from tok.corpus.readers.records import Row
from tok.corpus.sources.archives import ARCHIVES
from tok.corpus.sources.listing import File
from tok.corpus.sources.streams import OnRead
from tok.corpus.sources.unpacking import kind_of, read_file
from tok.options.groups import ReadingOptions


@dataclass(frozen=True)
class ParallelLines:
    """One group. Lines are numbered on through its files, so that a number means the same sentence in each group."""

    files: tuple[File, ...]

    def rows(self, options: ReadingOptions, on_read: OnRead, compiled: bool) -> Iterator[Row]:
        number = 0
        for file in self.files:
            for row in read_file(file, _by_sentence(file, options), on_read, compiled):
                number += is_row(row)
                place = Place(f"group {file.group}", "line", number)
                if isinstance(row, Document):
                    yield row._replace(place=place)
                elif row.reason != NO_SEPARATOR:  # a file of one line, and not the user's separator
                    yield row


def _by_sentence(file: File, options: ReadingOptions) -> ReadingOptions:
    """The options under which each of a file's sentences is one document, in the file's own group."""
    options = replace(options, group_column=None)
    format = kind_of(file.name, options).format
    if format == "fasta":  # here `.fa` and `.fas` stand for Persian
        return replace(options, read_as="text", separator="\n")
    if format == "text" or format in ARCHIVES:
        return replace(options, separator="\n")
    return options


def parts_by_group(files: list[File], reference: str, options: ReadingOptions, skipped: Skipped) -> list[Part]:
    if options.max_bytes or options.window or not files or any(file.is_stream for file in files):
        raise TokError("--parallel needs files whose lines stay aligned: no stream, --max-bytes or --window.")
    found = files_by_group(files, reference)
    groups = {group: [replace(file, group=group) for file in members] for group, members in found.items()}
    taken = {file.path for members in groups.values() for file in members}
    for file in files:
        if file.path not in taken:  # FLORES comes with a README and metadata tables
            skipped.add(Skip(f"file not named like {reference}'s", Place(shown(file.path))))
    if options.group_column is not None:
        ignored = "Files whose language is in their path, where --group-column has no effect"
        skipped.add(note(ignored, Place(shown(min(taken))), len(taken)))
    counts = {group: [_line_count(file, options) for file in members] for group, members in groups.items()}
    for group, count in counts.items():
        if count != counts[reference]:
            raise TokError(
                f"Parallel text needs the same number of lines or rows in every group, but {group} has "
                f"{' + '.join(map(str, count))} and {reference} has {' + '.join(map(str, counts[reference]))}. "
                "Leave out files that are not translations of each other with --include or --exclude."
            )
    return [
        Part(ParallelLines(tuple(members)), options, sum(file.size or 0 for file in members), max_rows=options.max_docs)
        for members in groups.values()
    ]


def _line_count(file: File, options: ReadingOptions) -> int:
    return sum(map(is_row, ParallelLines((file,)).rows(options, lambda _: None, compiled=False)))
