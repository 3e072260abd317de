"""`tok diff`."""

import tok
from tok.base.messages import flag
from tok.cli.command import Output, command
from tok.cli.output import as_json, paragraphs, table
from tok.requests.measuring import DiffRequest


@command(DiffRequest)
def diff(request: DiffRequest, json: bool) -> Output:
    """Say whether two tokenizers give the same ids, and why not.

    \b
      tok diff mine converted/
      tok diff old=runs/1/ new=runs/2/ data/
    """
    from tok.api.diff import run

    result = run(request)
    if json:
        return as_json(result)
    return paragraphs(result.verdict, "\n".join(result.lines()), _example(result), _on_the_corpus(result))


def _example(result: "tok.Diff") -> str | None:
    example = result.example
    if not example:
        return None
    condition = f", with {flag('allow_special')}" if example.allow_special else ""
    return "\n  ".join([f"For example{condition}: {example.text!r}", *example.lines(result.tokenizers)])


def _on_the_corpus(result: "tok.Diff") -> str | None:
    from tok.analysis.token_spelling import readable

    if not result.tokens:
        return None
    first, second = result.tokens
    rows: list[tuple[object, ...]] = [
        (readable(each.text.encode()), each.occurrences, *each.tokens, f"{each.difference:+,}")
        for each in result.pieces
    ]
    rows.append(("(the whole corpus)", None, first, second, f"{second - first:+,}"))
    return table(("piece", "times", *result.tokenizers, "difference"), rows)
