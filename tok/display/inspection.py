"""Shows an `Inspection` of some shards."""

from tok.base.messages import Wording, opt
from tok.base.units import counted
from tok.display.blocks import Block, Blocks, Table
from tok.shards.inspection import Inspection

_MATCHES_SHOWN = 20


def headline(result: Inspection) -> str:
    return f"{counted(result.tokens, 'token')} in {counted(result.files, 'file')} of the format {result.format}"


def describe(result: Inspection) -> Blocks:
    yield _facts(result)
    yield _matches(result)
    yield _document(result)


def _facts(result: Inspection) -> Table:
    lengths = result.lengths
    rows = [
        ("width", result.dtype),
        ("files", result.files),
        ("tokens", result.tokens),
        ("documents", result.documents),
        ("tokens per document", f"{lengths.min:,} to {lengths.max:,}, median {lengths.median:,}" if lengths else None),
        ("highest id", result.highest_id),
        ("decoded with", result.tokenizer),
    ]
    if result.learned_tokens is not None:
        rows.append(("tokens with loss", result.learned_tokens))
    return Table(("format", result.format), rows, text_columns=2)


def _matches(result: Inspection) -> Block | None:
    if result.matches is None:
        return None
    if not result.matches:
        return "No document holds the text."
    title = Wording(f"The text is in {counted(len(result.matches), 'document')}. {opt('doc')} shows one.")
    has_more = len(result.matches) > _MATCHES_SHOWN
    note = f"These are the first {_MATCHES_SHOWN}. The JSON lists them all under `matches`." if has_more else None
    rows = [(str(match.document), match.split) for match in result.matches[:_MATCHES_SHOWN]]
    return Table(("document", "split"), rows, text_columns=2, title=title, note=note)


def _document(result: Inspection) -> str | None:
    """Give the document that was asked for as text, or as ids where there is no tokenizer."""
    document = result.document
    if not document:
        return None
    text = document.text or " ".join(map(str, document.ids))
    if not (text and document.learned_spans):
        return text
    for start, end in reversed(document.learned_spans):
        text = f"{text[:start]}⟦{text[start:end]}⟧{text[end:]}"
    return f"Tokens between ⟦ and ⟧ carry loss.\n\n{text}"
