"""What all readers share: decoding text, and turning a row into documents."""

import codecs
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from io import IncrementalNewlineDecoder, StringIO
from itertools import chain
from typing import IO, Any

import numpy as np
import webencodings

from tok.base import limits
from tok.base.errors import TokError
from tok.base.frames import is_missing
from tok.base.messages import Wording, opt, quoted
from tok.base.redaction import printable
from tok.base.units import short
from tok.corpus.columns import matching_column
from tok.corpus.conversations import rows as conversations
from tok.corpus.readers.table_columns import CODE_ADVICE, cell, no_conversation, reads_conversations, texts_in
from tok.options.reading import ReadingOptions
from tok.pipeline.conversation import Conversation
from tok.pipeline.diagnostics import BAD_EXAMPLE, UNREADABLE_ROW, Place, Skip, Unreadable, note
from tok.pipeline.documents import Document, Documents

Row = Document | Skip
Rows = Iterator[Row | Documents]  # a reader yields `Documents` only where it may load kernels

CHUNK_BYTES = 1 << 20
_LEAST_COLUMN_ROWS = 16  # fewer are quicker one at a time
ENCODING_ADVICE = Wording(f"Name the file's encoding with {opt('encoding')}, such as cp1250, cp1252 or shift_jis.")
NO_GROUP = "(none)"
BETWEEN_CELLS = "\x1f"  # in the text of a row whose every column is read
_FOR_TABLES = ("delimiter", "skip_rows", "quoting")
_NOT_FOR_TEXT = ("text_column", "group_column", *_FOR_TABLES)
_UNUSED_OPTIONS = {
    "text": _NOT_FOR_TEXT,
    "fasta": ("separator", *_NOT_FOR_TEXT),
    "csv": ("separator",),
    "tsv": ("separator",),
}


@dataclass(frozen=True)
class FileReading:
    """The settings with which one file is read, and the steps that all readers share."""

    file: str
    group: str
    options: ReadingOptions
    compiled: bool = False  # kernels may be loaded, which only a long job repays
    is_file: bool = True  # False for rows that come from Python or from the Hub

    @property
    def takes_cells_as_they_are(self) -> bool:
        options = self.options
        return not (options.window or options.uppercase or options.keeps_conversations or options.reads_every_column)

    def reads_conversations(self, columns: Iterable[str]) -> bool:
        return self.options.keeps_conversations or reads_conversations(columns, self.options)

    def unused_options(self, format: str) -> Iterator[Skip]:
        """Yield a note for each option that was given and has no effect on this format."""
        for name in _UNUSED_OPTIONS.get(format, ("separator", *_FOR_TABLES)):
            if getattr(self.options, name) != getattr(ReadingOptions, name):
                yield note(Wording(f"Files read as {format}, where {opt(name)} has no effect"), Place(self.file))

    def chunks(self, stream: IO[bytes]) -> Iterator[bytes]:
        return iter(partial(stream.read, CHUNK_BYTES), b"")

    def text(self, stream: IO[bytes]) -> Iterator[str]:
        """Yield the stream's text, in chunks."""
        return self.decoded(self.chunks(stream))

    def decoded(self, chunks: Iterable[bytes], position: int = 0) -> Iterator[str]:
        # To skip one row and not the rest of the file, bad bytes ride along as surrogates, which `document` refuses.
        errors = "surrogateescape" if self.options.on_error == "skip" else "strict"
        codec = codecs.lookup(self.options.encoding)
        decoder = webencodings.IncrementalDecoder(webencodings.Encoding(codec.name, codec), errors)
        if codec.name.startswith("utf-32"):  # webencodings would take its byte-order mark for UTF-16's
            decoder = codec.incrementaldecoder(errors)
        newlines = IncrementalNewlineDecoder(None, translate=False)  # keeps a CRLF in one chunk
        for chunk in chain(chunks, [b""]):
            position, final = position + len(chunk), not chunk
            try:
                text = newlines.decode(decoder.decode(chunk, final), final)
            except UnicodeDecodeError as error:
                at = position - len(error.object) + error.start
                encoding = getattr(decoder, "encoding", codec).name
                raise Unreadable(f"byte {at} is not valid {encoding}. {quoted(ENCODING_ADVICE)}") from None
            if text:
                yield text

    def lines(self, chunks: Iterable[str]) -> Iterator[str]:
        """Yield lines with their ends. Unlike `splitlines`, this breaks only at LF and CR, and not at U+2028."""
        pending: list[str] = []
        for chunk in chunks:
            for line in StringIO(chunk, newline=""):
                pending.append(line)
                if line[-1] in "\r\n":
                    yield "".join(pending)
                    pending.clear()
            self.check_size(len(pending) * CHUNK_BYTES)
        if pending:
            yield "".join(pending)

    def check_size(self, size: int) -> None:
        if size > limits.DOCUMENT_BYTES:
            raise TokError(
                f"{self.file} holds a document of more than {short(limits.DOCUMENT_BYTES, 'B')}, which is the limit. "
                f"Cut a text file into documents with {opt('separator')} or {opt('window')}."
            )

    def fault(self, place: Place, error: Unreadable, reason: str = UNREADABLE_ROW) -> Skip:
        """Stop the job; or under --on-error skip, return the record of what is skipped."""
        if self.options.on_error == "skip":
            return Skip(reason, place, error.message)
        raise TokError(
            f"{place}: {quoted(error)} To pass over such faults and count them, use {opt('on_error', 'skip')}."
        ) from error

    def document(
        self, text: str, place: Place, group: str | None = None, conversation: Conversation | None = None
    ) -> Row:
        if not text:
            return Skip("empty document", place)
        try:
            data = (text.upper() if self.options.uppercase else text).encode()
        except UnicodeEncodeError as error:
            cause = f"character {error.start} is a lone surrogate or an undecodable byte, so this is not valid text."
            return self.fault(place, Unreadable(cause))
        self.check_size(len(data))
        return Document(data, group or self.group, place, conversation)

    def record(self, record: Any, place: Place) -> Iterator[Row]:
        """Yield the documents of one row of a table. A bare string is its own text."""
        if self.options.reads_every_column:
            yield self.document(BETWEEN_CELLS.join(texts_in(record)), place)
            return
        if is_missing(record):
            yield Skip("null cell", place)
            return
        try:
            is_bare = isinstance(record, str)
            text, group, conversation = (record, None, None) if is_bare else self._cells(record)
        except Unreadable as error:
            yield self.fault(place, error)
            return
        if text and group is None and self.options.group_column is not None:
            yield note(Wording(f"Rows that are bare strings, where {opt('group_column')} has no effect"), place)
        if text is None:
            yield Skip("null cell", place)
        elif conversation and conversation.is_bad_example:
            yield Skip(BAD_EXAMPLE, place)
        elif text and (window := self.options.window):
            yield from (self.document(text[at : at + window], place, group) for at in range(0, len(text), window))
        else:
            yield self.document(text, place, group, conversation)

    def _cells(self, record: Any) -> tuple[str | None, str | None, Conversation | None]:
        """Return a row's text, group and conversation."""
        if not isinstance(record, Mapping):
            raise Unreadable(f"the row is of type {type(record).__name__}, not a record or a string.")
        text, conversation = self._text_and_conversation(record)
        if is_missing(text):
            text = None
        if not (text is None or isinstance(text, str)):
            raise Unreadable(f"column {self.options.text_column!r} holds {type(text).__name__}, not text.")
        if self.options.group_column is None:
            return text, None, conversation
        group = cell(record, self.options.group_column, "group_column")
        if isinstance(group, float) and group.is_integer() and not self.is_file:
            group = int(group)  # pandas makes floats of a column of integers, wherever one is missing.
        return text, NO_GROUP if is_missing(group) or group == "" else printable(str(group)), conversation

    def _text_and_conversation(self, record: Mapping[str, Any]) -> tuple[Any, Conversation | None]:
        column = self.options.text_column
        advice = CODE_ADVICE if self.is_file else ""
        text_is_conversation = column not in record and reads_conversations(record, self.options)
        if not self.options.keeps_conversations:
            if text_is_conversation:
                return conversations.conversation_text(record), None
            return cell(record, column, "text_column", advice), None
        if not conversations.hold_conversations(record):
            raise no_conversation(record)
        group_column = matching_column(record, self.options.group_column)
        conversation = conversations.read_conversation(record, in_use=group_column)
        if conversation is None:
            return None, None
        if text_is_conversation:
            return conversation.text, conversation
        return cell(record, column, "text_column", advice) or conversation.text, conversation


def usual_and_unusual(documents: Documents, read_unusual: Callable[[int], Iterable[Row]]) -> Rows:
    """Yield a table's rows in order: those that have text as columns, and each other as `read_unusual` reads it."""
    first = 0
    for end in [*np.flatnonzero(documents.sizes <= 0).tolist(), len(documents)]:
        if end - first >= _LEAST_COLUMN_ROWS:
            yield documents.take(slice(first, end))
        else:
            yield from (documents[row] for row in range(first, end))
        if end < len(documents):
            yield from read_unusual(end)
        first = end + 1


def one_by_one(rows: Rows) -> Iterator[Row]:
    for row in rows:
        if isinstance(row, Documents):
            yield from row
        else:
            yield row
