"""What reading yields: documents, and an account of everything that is not one."""

from dataclasses import dataclass, field
from typing import NamedTuple

from tok.base import progress
from tok.base.errors import TokError
from tok.base.messages import Wording, opt, quoted
from tok.pipeline.conversation import Conversation
from tok.pipeline.line_numbers import line_counter

EXAMPLES_KEPT = 20
UNREADABLE_FILES_KEPT = 1000
# Reasons to skip that lose text which its user may have wanted.
UNREADABLE_ROW, UNREADABLE_LINE, UNREADABLE_FILE = "unreadable row", "unreadable line", "unreadable file, or its rest"
UNREADABLE = (UNREADABLE_FILE, UNREADABLE_ROW, UNREADABLE_LINE)
FALSE_BOUNDARY = "boundary id inside the document"
TOO_LONG, NO_LABEL = Wording(f"conversation longer than {opt('seq_len')}"), "conversation with no token to learn"
BAD_EXAMPLE = "answer labelled as bad"


class Place(NamedTuple):
    file: str
    unit: str = ""  # "line", "row" and the like; empty where the whole file is meant
    number: int = 0
    after_byte: int = 0  # in a byte range, lines count from there, and the earlier ones only when someone asks
    path: str = ""  # where to count them, since `file` is spelled to be shown

    def __str__(self) -> str:
        return self._spelled(at_any_cost=True)

    @property
    def brief(self) -> str:
        """For examples, which are not worth reading gigabytes for. There a line is counted from a stated byte."""
        return self._spelled(at_any_cost=False)

    def _spelled(self, *, at_any_cost: bool) -> str:
        if not self.unit:
            return self.file
        earlier: int | None = 0
        if self.after_byte:
            try:
                earlier = line_counter(self.path).lines_before(self.after_byte, at_any_cost=at_any_cost)
            except OSError:  # the file is gone, or was read on another machine
                earlier = None
        if earlier is None:
            return f"{self.file}, {self.unit} {self.number} after byte {self.after_byte}"
        return f"{self.file}, {self.unit} {earlier + self.number}"


class Document(NamedTuple):
    data: bytes  # valid UTF-8
    group: str
    place: Place
    conversation: Conversation | None = None  # under --chat


class Skip(NamedTuple):
    reason: str
    place: Place
    detail: str = ""
    is_row: bool = True  # rows count towards --max-docs
    noted: int = 0  # above 0, nothing is skipped: see `note`


def note(what: str, place: Place, count: int = 1) -> Skip:
    """Text that is read, though perhaps not as its user expects. It travels with the skips, and is counted apart."""
    return Skip(what, place, is_row=False, noted=count)


class Unreadable(TokError):
    """A fault of one row or file, which `on_error="skip"` may pass over."""


@dataclass
class Diagnostics:
    """How many things were skipped for each reason, with the first few of each; and the notes on what was read."""

    counts: dict[str, int] = field(default_factory=dict)
    examples: dict[str, list[str]] = field(default_factory=dict)
    notes: dict[str, int] = field(default_factory=dict)
    first_noted: dict[str, str] = field(default_factory=dict)

    def add(self, skip: Skip) -> None:
        if skip.noted:
            self._note(skip.reason, skip.noted, self.first_noted.get(skip.reason) or skip.place.brief)
            return
        self.counts[skip.reason] = self.counts.get(skip.reason, 0) + 1
        if len(examples := self.examples.setdefault(skip.reason, [])) < _examples_kept(skip.reason):
            examples.append(Wording(f"{skip.place.brief}: {quoted(skip.detail)}") if skip.detail else skip.place.brief)

    def _note(self, what: str, count: int, where: str) -> None:
        self.notes[what] = self.notes.get(what, 0) + count
        self.first_noted.setdefault(what, where)

    def update(self, other: "Diagnostics") -> None:
        for reason, count in other.counts.items():
            self.counts[reason] = self.counts.get(reason, 0) + count
            self.examples[reason] = [*self.examples.get(reason, []), *other.examples[reason]][: _examples_kept(reason)]
        for what, count in other.notes.items():
            self._note(what, count, other.first_noted[what])

    @property
    def unreadable(self) -> int:
        """How many files, rows and lines could not be read."""
        return sum(self.counts.get(reason, 0) for reason in UNREADABLE)

    def lines(self) -> list[str]:
        """All that a result should say of its reading."""
        notes = [_line(what, count, self.first_noted[what]) for what, count in self.notes.items()]
        return [Wording(f"Skipped {quoted(self.summary())}"), *notes] if self.counts else notes

    def announce(self) -> None:
        """Nothing is left out in silence."""
        is_loss = self.counts.keys() & {*UNREADABLE, FALSE_BOUNDARY, NO_LABEL}
        for index, line in enumerate(self.lines()):
            (progress.warn if is_loss and not index else progress.note)(line)

    def summary(self) -> str:
        lines = [_line(reason, count, self.examples[reason][0]) for reason, count in self.counts.items()]
        return Wording("; ".join(quoted(line) for line in lines))


def _line(what: str, count: int, first: str) -> str:
    return Wording(f"{quoted(what)}: {count:,} (first: {quoted(first)})")


def _examples_kept(reason: str) -> int:
    return UNREADABLE_FILES_KEPT if reason == UNREADABLE_FILE else EXAMPLES_KEPT


class Batch(NamedTuple):
    part: int
    first: int  # how many documents of the part came before
    documents: list[Document]
    cuts: list[int]  # where each one's held-out text starts
    skipped: Diagnostics

    def side(self, side: str) -> dict[int, Document]:
        """By position in the part, the documents that have text on a side: all, train or val."""
        if side == "all":
            return dict(enumerate(self.documents, self.first))
        kept = {}
        for position, (document, cut) in enumerate(zip(self.documents, self.cuts, strict=True), self.first):
            if data := document.data[:cut] if side == "train" else document.data[cut:]:
                kept[position] = document if data is document.data else document._replace(data=data)
        return kept


@dataclass
class Totals:
    documents: int = 0
    bytes: int = 0
    tokens: int = 0

    def __add__(self, other: "Totals") -> "Totals":
        return Totals(self.documents + other.documents, self.bytes + other.bytes, self.tokens + other.tokens)

    @classmethod
    def of(cls, documents: list[Document], tokens: int = 0) -> "Totals":
        return cls(len(documents), sum(len(document.data) for document in documents), tokens)
