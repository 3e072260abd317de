"""Text files and FASTA: formats whose documents can be far longer than a chunk."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from io import IncrementalNewlineDecoder
from typing import IO

from tok.base.messages import Wording, opt
from tok.corpus.readers.records import FileReading, Row
from tok.pipeline.diagnostics import Place, Unreadable, note

Fragments = Iterator[str | None]  # None ends a document

CR_AS_LF = "Line ends in CRLF or CR that were read as LF"
NO_SEPARATOR = Wording(f"Files in which {opt('separator')} never matches")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t", "f": "\f", "\\": "\\"}


def read_text(stream: IO[bytes], reading: FileReading) -> Iterator[Row]:
    options, notes = reading.options, Counter[str]()
    is_one_document = options.separator is None and not options.window
    if is_one_document and options.on_error == "skip":  # a bad byte is then the fault of the file, which is skipped
        reading = replace(reading, options=replace(options, on_error="stop"))
    chunks = reading.text(stream) if options.keep_newlines else _normalising_newlines(reading.text(stream), notes)
    if options.separator is None:
        rows = _documents(chunks, reading, "window" if options.window else "")
    else:
        separator = re.sub(r"\\([nrtf\\])", lambda escape: _ESCAPES[escape[1]], options.separator)
        separator = separator if options.keep_newlines else with_lf(separator)  # its line ends must match the text's
        rows = _documents(_separated(chunks, separator, notes), reading, "document")
    for row in rows:
        if notes:  # ahead of the document, which may be the last that --max-docs takes
            yield from _flush_notes(notes, reading)
        yield row
    yield from _flush_notes(notes, reading)


def read_fasta(stream: IO[bytes], reading: FileReading) -> Iterator[Row]:
    unit = "window" if reading.options.window else "record"
    return _documents(_sequences(map(with_lf, reading.text(stream))), reading, unit)


def with_lf(text: str) -> str:
    return IncrementalNewlineDecoder(None, translate=True).decode(text, True)


def _normalising_newlines(chunks: Iterable[str], notes: Counter[str]) -> Iterator[str]:
    for chunk in chunks:
        if "\r" in chunk:
            notes[CR_AS_LF] += chunk.count("\r")
            chunk = with_lf(chunk)
        yield chunk


def _flush_notes(notes: Counter[str], reading: FileReading) -> Iterator[Row]:
    yield from (note(what, Place(reading.file), count) for what, count in notes.items())
    notes.clear()


def _separated(chunks: Iterable[str], separator: str, notes: Counter[str]) -> Fragments:
    """Yield the text between separators, in fragments, with None at each separator."""
    has_matched = False
    held = ""  # may be the start of a separator that the next chunk completes
    for chunk in chunks:
        *finished, rest = (held + chunk).split(separator)
        for text in finished:
            has_matched = True
            yield text
            yield None
        safe = max(0, len(rest) - len(separator) + 1)
        yield rest[:safe]
        held = rest[safe:]
    if not has_matched:
        notes[NO_SEPARATOR] += 1
    yield held


def _sequences(chunks: Iterable[str]) -> Fragments:
    """Yield the bases of FASTA records, in fragments, with None between records."""
    in_record = in_header = False
    at_line_start = True
    for chunk in chunks:
        for line in chunk.splitlines(keepends=True):
            if at_line_start:
                in_header = line[0] in ">;"  # a semicolon starts a comment
                if line[0] == ">":
                    if in_record:
                        yield None
                    in_record = True
            if not in_header and (bases := "".join(line.split())):
                if not in_record:
                    raise Unreadable("there is text before the first > header, so this is not FASTA.")
                yield bases
            at_line_start = line[-1] == "\n"


def _documents(fragments: Iterable[str | None], reading: FileReading, unit: str) -> Iterator[Row]:
    for number, text in enumerate(_joined(fragments, reading), 1):
        yield reading.document(text, Place(reading.file, unit, number))


def _joined(fragments: Iterable[str | None], reading: FileReading) -> Iterator[str]:
    """Join fragments into whole documents, or into windows, each as soon as it is full."""
    window = reading.options.window
    pending: list[str] = []
    length, is_unwindowed = 0, True
    ended_any = False
    for fragment in fragments:
        if fragment is None:
            if length or is_unwindowed:
                yield "".join(pending)
            pending, length = [], 0
            is_unwindowed = ended_any = True
            continue
        pending.append(fragment)
        length += len(fragment)
        if window and length >= window:
            text = "".join(pending)
            in_full_windows = length - length % window
            yield from (text[at : at + window] for at in range(0, in_full_windows, window))
            pending = [text[in_full_windows:]]
            length -= in_full_windows
            is_unwindowed = False
        reading.check_size(length)
    if length or (is_unwindowed and not ended_any):  # a final separator starts no document
        text = "".join(pending)
        pending.clear()
        yield text
