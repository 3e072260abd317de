"""Shows a `Diff`."""

from tok.analysis.diff.result import Diff
from tok.analysis.token_spelling import readable
from tok.base.messages import Wording, opt, quoted
from tok.display.blocks import Blocks, Lines, Table


def headline(result: Diff) -> str:
    return result.verdict


def describe(result: Diff) -> Blocks:
    yield result.verdict
    yield Lines(result.lines())
    if example := result.example:
        condition = Wording(f", with {opt('allow_special', True)}") if example.allow_special else ""
        title = Wording(f"For example{quoted(condition)}: {example.text!r}")
        yield Lines(example.lines(result.tokenizers), title)
    yield _on_the_corpus(result)


def _on_the_corpus(result: Diff) -> Table | None:
    if not result.tokens:
        return None
    first, second = result.tokens
    rows: list[tuple[object, ...]] = [
        (readable(each.text.encode()), each.occurrences, *each.tokens, f"{each.difference:+,}")
        for each in result.pieces
    ]
    rows.append(("(the whole corpus)", None, first, second, f"{second - first:+,}"))
    return Table(("piece", "times", *result.tokenizers, "difference"), rows)
