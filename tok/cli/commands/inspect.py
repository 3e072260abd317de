"""`tok inspect` and `tok verify`."""

import tok
from tok.base.messages import flag
from tok.base.units import counted
from tok.cli.command import Failure, Output, command
from tok.cli.output import as_json, paragraphs, table
from tok.requests.shards import InspectRequest, VerifyRequest

_PROBLEMS_SHOWN = _MATCHES_SHOWN = 20


@command(VerifyRequest)
def verify(request: VerifyRequest, json: bool) -> Output:
    """Check an export against its manifest.

    \b
      tok verify out/
    """
    from tok.api.verify import run

    result = run(request)
    if not result.ok:
        message = " ".join(["Verification failed.", *result.problems[:_PROBLEMS_SHOWN]])
        raise Failure(message, as_json(result) if json else b"")
    return as_json(result) if json else f"OK: all {result.files:,} files match the manifest."


@command(InspectRequest)
def inspect(request: InspectRequest, json: bool) -> Output:
    """Describe and decode shards, Tok's or anyone's.

    \b
      tok inspect out/ --doc 0
      tok inspect out/ --find "All rights reserved"
      tok inspect train.bin --dtype uint16 -t gpt2
    """
    from tok.api.inspect import run

    result = run(request)
    return as_json(result) if json else paragraphs(_facts(result), _matches(result), _document(result))


def _facts(result: "tok.Inspection") -> str:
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
    return table(("format", result.format), rows, text_columns=2)


def _matches(result: "tok.Inspection") -> str | None:
    if result.matches is None:
        return None
    if not result.matches:
        return "No document holds the text."
    heading = f"The text is in {counted(len(result.matches), 'document')}. {flag('doc')} shows one."
    if len(result.matches) > _MATCHES_SHOWN:
        heading += f" These are the first {_MATCHES_SHOWN}, and --json lists them all."
    rows = [(str(match.document), match.split) for match in result.matches[:_MATCHES_SHOWN]]
    return f"{heading}\n{table(('document', 'split'), rows, text_columns=2)}"


def _document(result: "tok.Inspection") -> str | None:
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
