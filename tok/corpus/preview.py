"""A quick look at a corpus, before any job starts."""

import math
import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import NamedTuple

from tok.base.errors import TokError
from tok.base.messages import Wording, opt
from tok.base.redaction import shown
from tok.corpus.parts import Files, Part
from tok.corpus.plan import Plan
from tok.corpus.readers.table_columns import MissingColumn
from tok.corpus.sources.unpacking import kind_of
from tok.pipeline.diagnostics import Diagnostics, Skip
from tok.pipeline.documents import Document

_PARTS_READ = 8
_BYTES_PER_PART = 1_100_000
_ROWS_PER_PART = 2000
_TABLES_READ = 32
_EXAMPLES = 3
HUGE_DOCUMENT_BYTES = 20_000_000
HUGE_DOCUMENT_ADVICE = Wording(
    f"Some documents are huge. If a file holds many, cut it with {opt('separator')} (such as '\\n\\n' or "
    "'<|endoftext|>'), "
    f"or with {opt('window')} for DNA."
)


class Example(NamedTuple):
    label: str  # its place, below the folder that holds the corpus's files
    document: Document


@dataclass
class Preview:
    documents: list[Document] = field(default_factory=list)  # the first ones of parts spread over the corpus
    groups: Counter[str] = field(default_factory=Counter)  # documents seen in each
    skipped: Diagnostics = field(default_factory=Diagnostics)
    text_bytes: int = 0  # of the whole corpus; an estimate unless `is_whole`
    is_whole: bool = True
    examples: list[Example] = field(default_factory=list)  # a few, with one of each kind of file

    @property
    def has_huge_documents(self) -> bool:
        return any(len(document.data) > HUGE_DOCUMENT_BYTES for document in self.documents)


def preview(plan: Plan) -> Preview:
    """Read the start of a few parts from all over a corpus, and estimate its size from them."""
    seen = Preview(is_whole=len(plan.parts) <= _PARTS_READ)
    seen.skipped.update(plan.skipped)
    stored_bytes = text_bytes = 0
    first_of_file: dict[str, Document] = {}
    step = math.ceil(len(plan.parts) / _PARTS_READ)
    for part in plan.parts[::step]:
        stored, text = _read_start(part, seen, first_of_file)
        stored_bytes += stored
        text_bytes += text
    if not seen.documents and seen.is_whole:
        raise plan.nothing_to_read(seen.skipped)
    seen.text_bytes = text_bytes if seen.is_whole or not stored_bytes else plan.size * text_bytes // stored_bytes
    seen.text_bytes = min(seen.text_bytes, plan.corpus.options.max_bytes or seen.text_bytes)
    seen.examples = _examples(plan, seen.documents, first_of_file)
    return seen


def _read_start(part: Part, seen: Preview, first_of_file: dict[str, Document]) -> tuple[int, int]:
    """Add the start of a part to a preview. Return the stored bytes that were read, and the bytes of text in them."""
    reads: list[int] = []
    text_bytes = 0
    for count, row in enumerate(part.rows(reads.append), 1):
        if isinstance(row, Skip):
            seen.skipped.add(row)
            continue
        if count <= _ROWS_PER_PART and text_bytes < _BYTES_PER_PART:
            seen.documents.append(row)
        text_bytes += len(row.data)
        seen.groups[row.group] += 1
        first_of_file.setdefault(row.place.file, row)
        # A slice of a file does not report its reads, so its stored size is known only at its end.
        if text_bytes > (4 if reads else 64) * _BYTES_PER_PART:
            seen.is_whole = False
            return min(sum(reads) or part.size, part.size), text_bytes
    return part.size, text_bytes


def _examples(plan: Plan, documents: list[Document], first_of_file: dict[str, Document]) -> list[Example]:
    """Choose a few documents to show, with one from each format of file."""
    by_kind: dict[str, Document] = {}
    for name, document in first_of_file.items():
        by_kind.setdefault(kind_of(name.partition("?")[0], plan.corpus.options).format, document)
    tried = set(by_kind)
    for kind, part in _single_files(plan):
        if kind not in tried and not (part.max_rows or plan.sample):  # or the file may lie outside the sample
            tried.add(kind)
            if first := next(part.documents(), None):
                by_kind[kind] = first
    chosen = list(dict.fromkeys([*by_kind.values(), *documents[:_EXAMPLES]]))[: max(_EXAMPLES, len(by_kind))]
    shared = os.path.commonprefix([shown(file.path).partition("?")[0] for file in plan.files])  # noqa: RUF071 (URLs too)
    folder = shared[: max(shared.rfind("/"), shared.rfind(os.sep)) + 1]
    return [Example(document.place.brief.removeprefix(folder), document) for document in chosen]


def _single_files(plan: Plan) -> Iterator[tuple[str, Part]]:
    """Yield each file's format, and a part that reads just that file."""
    for part in plan.parts:
        for file in part.source.files:
            yield kind_of(file.name, part.options).format, replace(part, source=Files((file,)))


def columns(plan: Plan) -> list[str]:
    """Return the columns of the first tables, wherever they lie among text files."""
    tables = {part.source.files: part for kind, part in _single_files(plan) if kind not in ("text", "fasta")}
    parts = islice(tables.values(), _TABLES_READ) if plan.files else plan.parts
    return list(dict.fromkeys(name for part in parts for name in _columns(part)))


def _columns(part: Part) -> list[str]:
    """Return a table's columns, which a reader lists when it has no text column. In an archive, text may come first."""
    options = replace(part.options, text_column=None, on_error="stop")
    size = 0
    try:
        for row in islice(replace(part, options=options, max_rows=None).rows(), 10 * _ROWS_PER_PART):
            if isinstance(row, Document):
                size += len(row.data)
            if size > 4 * _BYTES_PER_PART:
                break
    except TokError as error:
        return error.__cause__.present if isinstance(error.__cause__, MissingColumn) else []
    return []
