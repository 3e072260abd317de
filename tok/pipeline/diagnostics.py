"""The account that a job keeps of everything that it left out, and of where in the corpus that was."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from tok.base import progress
from tok.base.errors import TokError
from tok.base.messages import Wording, opt, quoted
from tok.pipeline.line_numbers import line_counter

EXAMPLES_KEPT = 20
UNREADABLE_FILES_KEPT = 1000

# The reasons for skipping that more than one module names. Results store these very words.
UNREADABLE_ROW = "unreadable row"
UNREADABLE_LINE = "unreadable line"
UNREADABLE_FILE = "unreadable file, or its rest"
UNREADABLE = (UNREADABLE_FILE, UNREADABLE_ROW, UNREADABLE_LINE)
FALSE_BOUNDARY = "boundary id inside the document"
TOO_LONG = Wording(f"conversation longer than {opt('seq_len')}")
NO_LABEL = "conversation with no token to learn"
BAD_EXAMPLE = "answer labelled as bad"
_WORTH_A_WARNING = {*UNREADABLE, FALSE_BOUNDARY, NO_LABEL}  # they lose text that its user may have wanted


class Place(NamedTuple):
    """Where a document lies in its corpus."""

    file: str
    unit: str = ""  # "line", "row" and the like; empty where the whole file is meant
    number: int = 0
    after_byte: int = 0  # in a byte range, lines count from there, and the earlier ones only when someone asks
    path: str = ""  # where to count them, since `file` is spelled to be shown

    def __str__(self) -> str:
        return self._described(at_any_cost=True)

    @property
    def brief(self) -> str:
        """Describe the place without reading gigabytes to number its line, which may then count from a stated byte."""
        return self._described(at_any_cost=False)

    def _described(self, *, at_any_cost: bool) -> str:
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


class Skip(NamedTuple):
    """One thing that was left out, and why."""

    reason: str
    place: Place
    detail: str = ""
    is_row: bool = True  # rows count towards --max-docs
    noted: int = 0  # above 0, nothing is skipped: see `note`


def note(what: str, place: Place, count: int = 1) -> Skip:
    """Remark on text that is read, though perhaps not as its user expects. Notes are counted apart from skips."""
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
        else:
            self.add_many(skip.reason, 1, [skip])

    def add_many(self, reason: str, count: int, skips: Iterable[Skip]) -> None:
        """Count several skips for one reason. Only as many of `skips` are looked at as are needed for examples."""
        self.counts[reason] = self.counts.get(reason, 0) + count
        examples = self.examples.setdefault(reason, [])
        for skip in skips:
            if len(examples) == _examples_kept(reason):
                break
            examples.append(Wording(f"{skip.place.brief}: {quoted(skip.detail)}") if skip.detail else skip.place.brief)

    def _note(self, what: str, count: int, where: str) -> None:
        self.notes[what] = self.notes.get(what, 0) + count
        self.first_noted.setdefault(what, where)

    def update(self, other: "Diagnostics") -> None:
        for reason, count in other.counts.items():
            self.counts[reason] = self.counts.get(reason, 0) + count
            examples = [*self.examples.get(reason, []), *other.examples[reason]]
            self.examples[reason] = examples[: _examples_kept(reason)]
        for what, count in other.notes.items():
            self._note(what, count, other.first_noted[what])

    @property
    def unreadable(self) -> int:
        """The number of files, rows and lines that could not be read."""
        return sum(self.counts.get(reason, 0) for reason in UNREADABLE)

    def summary(self) -> str:
        """Return each reason for skipping, with its count and its first example."""
        lines = [_line(reason, count, self.examples[reason][0]) for reason, count in self.counts.items()]
        return Wording("; ".join(quoted(line) for line in lines))

    def lines(self) -> list[str]:
        """Return all that a result should say of its reading: a line for the skips, and then one for each note."""
        notes = [_line(what, count, self.first_noted[what]) for what, count in self.notes.items()]
        if not self.counts:
            return notes
        return [Wording(f"Skipped {quoted(self.summary())}"), *notes]

    def announce(self) -> None:
        """Tell the user, so that nothing is left out in silence."""
        lines = self.lines()
        if self.counts.keys() & _WORTH_A_WARNING:
            progress.warn(lines.pop(0))
        for line in lines:
            progress.note(line)


def _line(what: str, count: int, first: str) -> str:
    return Wording(f"{quoted(what)}: {count:,} (first: {quoted(first)})")


def _examples_kept(reason: str) -> int:
    return UNREADABLE_FILES_KEPT if reason == UNREADABLE_FILE else EXAMPLES_KEPT
