"""A quick look at a corpus, before any job starts."""

from collections import Counter
from dataclasses import dataclass, field, replace
from itertools import islice

from tok.base.errors import TokError
from tok.corpus.documents import Document, Skip, Skipped
from tok.corpus.plan import Plan
from tok.corpus.readers.records import MissingColumn

_PARTS_READ = 8
_BYTES_A_PART = 1_100_000
_ROWS_A_PART = 2000
HUGE_DOCUMENT_BYTES = 20_000_000
HUGE_DOCUMENT_ADVICE = (
    "Some documents are huge. If a file holds many, cut it with --separator (such as '\\n\\n' or '<|endoftext|>'), "
    "or with --window for DNA."
)


@dataclass
class Preview:
    documents: list[Document] = field(default_factory=list)  # the first ones of parts spread over the corpus
    groups: Counter[str] = field(default_factory=Counter)  # documents seen in each
    skipped: Skipped = field(default_factory=Skipped)
    text_bytes: int = 0  # of the whole corpus; an estimate unless `is_whole`
    is_whole: bool = True

    @property
    def has_huge_documents(self) -> bool:
        return any(len(document.data) > HUGE_DOCUMENT_BYTES for document in self.documents)


def preview(plan: Plan) -> Preview:
    seen = Preview(is_whole=len(plan.parts) <= _PARTS_READ)
    seen.skipped.update(plan.skipped)
    stored = text = 0
    for part in plan.parts[:: -(-len(plan.parts) // _PARTS_READ)]:
        read: list[int] = []
        size, finished = 0, True
        for count, row in enumerate(part.rows(read.append), 1):
            if isinstance(row, Skip):
                seen.skipped.add(row)
                continue
            size += len(row.data)
            if count <= _ROWS_A_PART and size - len(row.data) < _BYTES_A_PART:
                seen.documents.append(row)
            seen.groups[row.group] += 1
            if size > (4 if read else 64) * _BYTES_A_PART:  # a slice of a file says nothing until it ends
                finished = seen.is_whole = False
                break
        stored += part.size if finished else min(sum(read) or part.size, part.size)
        text += size
    if not seen.documents and seen.is_whole:
        raise plan.nothing_to_read(seen.skipped)
    seen.text_bytes = text if seen.is_whole or not stored else plan.size * text // stored
    seen.text_bytes = min(seen.text_bytes, plan.corpus.options.max_bytes or seen.text_bytes)
    return seen


def columns(plan: Plan) -> list[str]:
    """The columns of the first table; none for text files. A reader that is given no text column lists them."""
    for part in plan.parts[:_PARTS_READ]:
        try:
            list(islice(replace(part, options=replace(part.options, text_column=None, on_error="stop")).rows(), 50))
        except TokError as error:
            return error.__cause__.present if isinstance(error.__cause__, MissingColumn) else []
    return []
