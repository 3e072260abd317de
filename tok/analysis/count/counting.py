"""What `tok.count` returns, and the pass that counts. Its fields are the keys of `tok count --json`."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import reduce
from typing import TYPE_CHECKING, Any, ClassVar, Protocol

from tok.analysis.count.lengths import Fit, Lengths, Tally, tokens_in
from tok.base.messages import Wording, opt
from tok.base.units import counted
from tok.corpus.parts import Part
from tok.corpus.plan import WHOLE_PART
from tok.pipeline.documents import UNREADABLE, Batch, Diagnostics, Document
from tok.tokenizer.fast.bulk_encoder import Encoded

if TYPE_CHECKING:
    import pandas


@dataclass
class FileTokens:
    path: str
    tokens: int


@dataclass
class GroupTokens:
    group: str
    tokens: int


@dataclass
class TokenCount:
    tokenizer: str
    tokens: int
    documents: int
    files: list[FileTokens]  # largest first, as the groups are
    groups: list[GroupTokens]
    lengths: Lengths
    fit: Fit | None


@dataclass
class Count:
    results: list[TokenCount]
    by: str
    limit: int | None
    over_limit: list[str]  # the tokenizers that give more; all of them where some text could not be read
    corpus: dict[str, Any]
    skipped: Diagnostics
    is_complete: bool = True  # False where some text could not be read

    def rows(self) -> dict[str, list[int]]:
        """Each tokenizer's tokens by file or group, in the first one's order."""
        rows: dict[str, list[int]] = {}
        for result in self.results:
            for each in result.files if self.by == "file" else result.groups:
                rows.setdefault(each.path if isinstance(each, FileTokens) else each.group, []).append(each.tokens)
        return rows

    def failing(self, limit: int) -> list[str]:
        """The tokenizers that are not known to stay within a limit."""
        return [each.tokenizer for each in self.results if each.tokens > limit or not self.is_complete]

    def excess(self, limit: int) -> str | None:
        """A sentence on why the count fails a limit, if it does."""
        if over := [
            f"{counted(each.tokens, 'token')} with {each.tokenizer}" for each in self.results if each.tokens > limit
        ]:
            return f"Over the limit of {limit:,}: {'; '.join(over)}."
        if not self.is_complete:
            return Wording(
                f"The total may be over the limit of {limit:,}, since some text could not be read. "
                f"Fix those files, or leave them out with {opt('exclude')}."
            )
        return None

    def unread(self, most: int) -> list[str]:
        """A line for each file or row that could not be read, with the cause, and one for any beyond `most`."""
        lines = [line for reason in UNREADABLE for line in self.skipped.examples.get(reason, [])][:most]
        if more := self.skipped.unreadable - len(lines):
            lines.append(f"and {more:,} more")
        return lines

    def to_frame(self) -> "pandas.DataFrame":
        """A row for each file or group, and a column for each tokenizer."""
        import pandas

        columns = [self.by, *(result.tokenizer for result in self.results)]
        return pandas.DataFrame([(name, *tokens) for name, tokens in self.rows().items()], columns=columns)


@dataclass
class Tallies:
    """For one tokenizer."""

    files: Counter[str] = field(default_factory=Counter)
    groups: Counter[str] = field(default_factory=Counter)
    lengths: Tally = field(default_factory=Tally)

    def result(self, tokenizer: str, seq_len: int | None) -> TokenCount:
        return TokenCount(
            tokenizer,
            tokens_in(self.lengths),
            self.lengths.total(),
            [FileTokens(*each) for each in self.files.most_common()],
            [GroupTokens(*each) for each in self.groups.most_common()],
            Lengths.of(self.lengths),
            Fit.of(self.lengths, seq_len) if seq_len else None,
        )


class Encoder(Protocol):
    def encode(self, documents: Sequence[Document]) -> Encoded: ...


Counted = tuple[list[Tallies], Diagnostics]


@dataclass
class Counting:
    encoders: list[Encoder]
    rejected: Callable[[Batch], set[int]] | None = None  # the positions of conversations that a template cannot print
    batch_bytes: ClassVar[int] = WHOLE_PART

    def work(self, batch: Batch) -> Counted:
        tallies, documents = [Tallies() for _ in self.encoders], batch.documents
        if self.rejected and (rejected := self.rejected(batch)):
            documents = [each for position, each in enumerate(documents, batch.first) if position not in rejected]
        for own, encoder in zip(tallies, self.encoders, strict=True):
            own.lengths.update(lengths := encoder.encode(documents).lengths.tolist())
            for document, length in zip(documents, lengths, strict=True):
                own.files[document.place.file] += length
                own.groups[document.group] += length
        return tallies, batch.skipped

    def combine(self, part: Part, partials: Iterator[Counted]) -> Counted:
        return reduce(self.add, partials)

    def add(self, total: Counted, more: Counted) -> Counted:
        for own, other in zip(total[0], more[0], strict=True):
            own.files.update(other.files)
            own.groups.update(other.groups)
            own.lengths.update(other.lengths)
        total[1].update(more[1])
        return total
