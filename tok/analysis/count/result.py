"""What `tok.count` returns. Its fields are the keys of `tok count --json`."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from tok.analysis.count.lengths import Fit, Lengths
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
