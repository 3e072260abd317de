"""From one file to its rows, through compression and archives, without unpacking anything to disk."""

import codecs
import io
import re
from collections.abc import Iterable
from functools import lru_cache
from pathlib import PurePosixPath
from typing import IO, NamedTuple

import orjson

from tok.base import limits, progress
from tok.base.errors import TokError
from tok.base.messages import Wording, opt
from tok.base.redaction import printable, shown
from tok.corpus.columns import matching_column
from tok.corpus.corpus import STANDARD_INPUT
from tok.corpus.readers import BINARY_FORMATS, EXTENSIONS, READERS
from tok.corpus.readers.records import FileReading, Rows
from tok.corpus.readers.table_columns import reads_conversations
from tok.corpus.sources.archives import ARCHIVES, Archive
from tok.corpus.sources.listing import MOST_FILE_GROUPS, File, group_of, is_url, reason_to_skip
from tok.corpus.sources.sniffing import BYTE_ORDER_MARKS, PDF_MAGIC, is_binary, refuse_wide_text
from tok.corpus.sources.storage import opened
from tok.corpus.sources.streams import GZIP_MAGIC, Expansion, OnRead, ServerRefusal, metered, read_to_end
from tok.options.reading import ReadingOptions
from tok.pipeline.diagnostics import UNREADABLE_FILE, Place, Skip, Unreadable, note
from tok.pipeline.documents import Document

SNIFFED_BYTES = 8000
COMPRESSIONS = {"gz": "gzip", "bgz": "gzip", "bz2": "bz2", "xz": "xz", "zst": "zstd", "zstd": "zstd"}
_SMALL_BYTES = 1 << 18
_TEXT = ("text", None)
_CR = ord("\r")
_LEAVE_TEXT_ALONE = {"include", "exclude", "max_docs", "max_bytes", "on_error", "read_as", "keep_newlines"}


class Kind(NamedTuple):
    format: str
    compression: str | None


def kind_of(name: str, options: ReadingOptions) -> Kind:
    """Return the format and the compression that a file's name stands for."""
    return _kind("".join(name.partition(".")[1:]), options.read_as)


@lru_cache
def _kind(ending: str, read_as: str | None) -> Kind:
    extensions = re.sub(r"\.t(gz|xz|bz2|zst)$", r".tar.\1", ending.lower()).split(".")[1:]
    compression = COMPRESSIONS[extensions.pop()] if extensions and extensions[-1] in COMPRESSIONS else None
    last = extensions[-1] if extensions else ""
    return Kind(last if last in ARCHIVES else read_as or EXTENSIONS.get(last, "text"), compression)


def read_files(files: Iterable[File], options: ReadingOptions, on_read: OnRead, compiled: bool) -> Rows:
    takes_text_as_it_is = options.changed().keys() <= _LEAVE_TEXT_ALONE
    for file in files:
        if takes_text_as_it_is and (data := _small_plain_text(file, options)):
            on_read(len(data))
            yield Document(data, file.group, Place(shown(file.path), "", 1))
        else:
            yield from read_file(file, options, on_read, compiled)


def _small_plain_text(file: File, options: ReadingOptions) -> bytes | None:
    """Read a small, ordinary UTF-8 file at once, many times faster than through streams. Otherwise return None."""
    size = file.size or 0
    is_small = 0 < size <= min(_SMALL_BYTES, limits.DOCUMENT_BYTES)
    if not is_small or file.is_remote or kind_of(file.name, options) != _TEXT:
        return None
    try:
        with io.FileIO(file.path) as stream:
            data = stream.read(size)
            file.check_unchanged(stream.fileno())
        data.decode()
    except (OSError, UnicodeDecodeError):
        return None
    is_unusual = 0 in data or _CR in data or data.startswith((*BYTE_ORDER_MARKS, PDF_MAGIC))
    return data if len(data) == size and not is_unusual else None


def read_file(file: File, options: ReadingOptions, on_read: OnRead, compiled: bool) -> Rows:
    reading = FileReading(shown(file.path), file.group, options, compiled)
    kind = kind_of(file.name, options)
    if kind == ("text", None) and file.was_named and not (options.separator or options.window):
        reading.check_size(file.size or 0)
    return naming_faults(_open_and_read(file, kind, reading, on_read), reading)


def naming_faults(rows: Rows, reading: FileReading) -> Rows:
    """Name the file in whatever goes wrong while reading it."""
    try:
        yield from rows
    except Unreadable as error:
        yield reading.fault(Place(reading.file), error, UNREADABLE_FILE)
    except (TokError, MemoryError):
        raise
    except ServerRefusal as error:
        raise TokError(f"Cannot read {reading.file}: {error}") from None
    except Exception as error:  # every decompressor, archive, table and transport library has its own
        cause = f"it is damaged, cut short or cannot be opened ({type(error).__name__}: {error})."
        if is_url(reading.file):  # it may be the connection, and then the file is fine
            raise TokError(f"{reading.file}: {cause} Check the connection and run this again.") from error
        yield reading.fault(Place(reading.file), Unreadable(cause), UNREADABLE_FILE)


def _open_and_read(file: File, kind: Kind, reading: FileReading, on_read: OnRead) -> Rows:
    seeks = kind.compression is None and kind.format in (*BINARY_FORMATS, *ARCHIVES) and not file.is_stream
    expansion = Expansion(reading.file, file.size)
    with opened(file, seekable=seeks, compression=kind.compression) as stream:
        if not seeks:
            stream = expansion.decompressed(metered(stream, on_read, expansion.count_stored), kind.compression)
        if file.is_stream and kind == _TEXT and _is_piped_json_lines(stream, reading.options):
            yield note(
                Wording(f"Pipes read as JSON Lines ({opt('read_as', 'text')} takes one whole)"), Place(reading.file)
            )
            kind = Kind("jsonl", None)
        if kind.format in ARCHIVES:
            yield from _read_archive(ARCHIVES[kind.format](stream, reading.file), file, reading, expansion)
        else:
            yield from _read_stream(stream, kind.format, reading, was_named=file.was_named)
            if kind.compression:
                read_to_end(stream)


def _read_stream(stream: IO[bytes], format: str, reading: FileReading, *, was_named: bool) -> Rows:
    encoding = codecs.lookup(reading.options.encoding).name
    if format not in BINARY_FORMATS and not encoding.startswith(("utf-16", "utf-32")):
        head = stream.peek(SNIFFED_BYTES)[:SNIFFED_BYTES]  # type: ignore[attr-defined]
        has_nul = b"\0" in head and not head.startswith(BYTE_ORDER_MARKS)
        expects_text = was_named or _is_named_as_text(reading.file)
        refuse_wide_text(head, expects_text=expects_text)
        if not was_named and is_binary(head, encoding, expects_text=expects_text):
            yield Skip("binary file", Place(reading.file), is_row=False)
            return
        if head.startswith(GZIP_MAGIC):
            raise Unreadable("it is compressed. Give it the extension .gz, or pipe it through zcat.")
        if head.startswith(PDF_MAGIC):
            raise Unreadable("it is a PDF. Extract its text first, as pdftotext does.")
        if reading.file == STANDARD_INPUT and format == "text" and not reading.options.read_as and head[:2] == b'{"':
            progress.warn(
                f"Standard input is read as plain text. If it is JSON Lines, say so with {opt('read_as', 'jsonl')}."
            )
        if has_nul:
            progress.warn(f"{reading.file} holds NUL bytes, which are read as text.")
    yield from reading.unused_options(format)
    yield from READERS[format](stream, reading)


def _is_named_as_text(path: str) -> bool:
    return path.lower().endswith(".txt") or kind_of(PurePosixPath(path).name, ReadingOptions()).format != "text"


def _is_piped_json_lines(stream: IO[bytes], options: ReadingOptions) -> bool:
    """Whether a pipe holds JSON Lines. It has no extension to say so, and its syntax must not be read as text."""
    first_line = stream.peek(SNIFFED_BYTES).removeprefix(codecs.BOM_UTF8).partition(b"\n")[0]  # type: ignore[attr-defined]
    if options.read_as or options.separator or not first_line.startswith(b'{"'):
        return False
    try:
        names = list(orjson.loads(first_line))
    except orjson.JSONDecodeError:  # the line may go on past what can be seen
        names = re.findall(r'[{,] ?"([^"\\]+)":', first_line.decode(errors="replace"))
    column = (options.text_column or "").partition(".")[0]
    return matching_column(set(names), column) is not None or reads_conversations(names, options)


def _read_archive(archive: Archive, file: File, outer: FileReading, expansion: Expansion) -> Rows:
    """Read an archive as the folder that it would unpack to, without a top folder that holds everything."""
    visible = [name for name in archive.names if not reason_to_skip(name.parts, ReadingOptions())]
    tops = {name.parts[:1] if len(name.parts) > 1 else () for name in visible}
    top = PurePosixPath(*tops.pop()) if len(tops) == 1 else PurePosixPath()
    loose_files = sum(name.parent == top for name in visible)
    for name, open_member in archive.members:
        below = name.relative_to(top) if top in name.parents else name
        has_own_group = file.is_loose and (len(below.parts) > 1 or 0 < loose_files <= MOST_FILE_GROUPS)
        group = group_of(below.parts) if has_own_group else outer.group
        reading = FileReading(f"{outer.file}/{printable(str(name))}", group, outer.options, outer.compiled)
        kind = kind_of(name.name, outer.options)
        if reason := reason_to_skip(below.parts, outer.options):
            yield Skip(reason, Place(reading.file), is_row=False)
        elif kind.format in ARCHIVES or open_member is None:
            yield Skip("link or archive in an archive", Place(reading.file), is_row=False)
        else:
            member = expansion.decompressed(metered(open_member(), expansion.count_expanded), kind.compression)
            yield from naming_faults(_read_member(member, kind.format, reading), reading)


def _read_member(member: IO[bytes], format: str, reading: FileReading) -> Rows:
    yield from _read_stream(member, format, reading, was_named=False)
    read_to_end(member)  # also what looks binary, since damage can make text look so
