"""What `tok.count` returns. Its fields are the keys of `tok count --json`."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from tok.analysis.count.lengths import Fit, Lengths
from tok.base.displayed import Plotted
from tok.base.messages import Wording, opt
from tok.base.units import counted
from tok.pipeline.diagnostics import UNREADABLE, Diagnostics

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


@dataclass(repr=False)
class Count(Plotted):
    results: list[TokenCount]
    by: str
    limit: int | None
    over_limit: list[str]  # the tokenizers that give more; all of them where some text could not be read
    corpus: dict[str, Any]
    skipped: Diagnostics
    is_complete: bool = True  # False where some text could not be read

    def rows(self) -> dict[str, list[int]]:
        """Return each tokenizer's tokens by file or by group, in the first tokenizer's order."""
        rows: dict[str, list[int]] = {}
        for result in self.results:
            if self.by == "file":
                named = [(each.path, each.tokens) for each in result.files]
            else:
                named = [(each.group, each.tokens) for each in result.groups]
            for name, tokens in named:
                rows.setdefault(name, []).append(tokens)
        return rows

    def failing(self, limit: int) -> list[str]:
        """Return the tokenizers that are not known to stay within a limit."""
        return [each.tokenizer for each in self.results if each.tokens > limit or not self.is_complete]

    def excess(self, limit: int) -> str | None:
        """Return a sentence on why the count fails a limit, or None if it does not."""
        too_many = [each for each in self.results if each.tokens > limit]
        if too_many:
            over = [f"{counted(each.tokens, 'token')} with {each.tokenizer}" for each in too_many]
            return f"Over the limit of {limit:,}: {'; '.join(over)}."
        if not self.is_complete:
            return Wording(
                f"The total may be over the limit of {limit:,}, since some text could not be read. "
                f"Fix those files, or leave them out with {opt('exclude')}."
            )
        return None

    def unread(self, most: int) -> list[str]:
        """Return a line for each file or row that could not be read, with the cause, and one for any beyond `most`."""
        lines = [line for reason in UNREADABLE for line in self.skipped.examples.get(reason, [])][:most]
        if more := self.skipped.unreadable - len(lines):
            lines.append(f"and {more:,} more")
        return lines

    def to_frame(self) -> "pandas.DataFrame":
        """Return a table with a row for each file or group, and a column for each tokenizer."""
        import pandas

        columns = [self.by, *(result.tokenizer for result in self.results)]
        return pandas.DataFrame([(name, *tokens) for name, tokens in self.rows().items()], columns=columns)
