"""The flaws with which a document may be written all the same, and the warning for each."""

from collections.abc import Callable

from tok.base.messages import Wording, opt, quoted
from tok.base.units import counted
from tok.pipeline.diagnostics import Diagnostics

LOST = "loses text"
NORMALISED = "normalised"
HOLDS_SPECIAL = "holds a special id"
SPELLS_SPECIAL = "spells a special token"
QUOTES_SPECIAL = "quotes a special token"
TRUNCATED = "truncated"
LEFT_OUT = "not all rendered"
TRIMMED = "trimmed by the template"

# Each takes the number of documents that have the flaw.
_WARNINGS: dict[str, Callable[[int], str]] = {
    LOST: lambda count: f"The tokenizer loses text in {counted(count, 'document')}",
    NORMALISED: lambda count: f"The tokenizer normalises {counted(count, 'document')} to NFC",
    HOLDS_SPECIAL: lambda count: f"The text of {counted(count, 'document')} encodes to the id of a special token",
    SPELLS_SPECIAL: lambda count: Wording(
        f"Special tokens are written as plain text in {counted(count, 'document')} "
        f"({opt('allow_special', True)} gives their ids)"
    ),
    QUOTES_SPECIAL: lambda count: Wording(
        f"Special tokens in a message stay plain text in {counted(count, 'conversation')} "
        f"({opt('allow_special', True)} gives their ids)"
    ),
    TRUNCATED: lambda count: Wording(f"{opt('too_long', 'truncate')} cut the end off {counted(count, 'conversation')}"),
    LEFT_OUT: lambda count: (
        f"The template leaves out a message, a call, a tool or reasoning of {counted(count, 'conversation')}"
    ),
    TRIMMED: lambda count: (
        f"The template drops some text, such as earlier turns' reasoning, of {counted(count, 'conversation')}"
    ),
}


def warnings_of(flaws: Diagnostics) -> list[str]:
    return [
        Wording(f"{quoted(_WARNINGS[flaw](count))}; first in {flaws.examples[flaw][0]}.")
        for flaw, count in flaws.counts.items()
    ]
