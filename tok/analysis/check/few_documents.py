"""Tokens that are used often but in very few documents, and so stand for a log, a table or spam.

Training and `tok check` both count uses with a `UseCounter`, and judge and word them here.
"""

from typing import Any

from tok.analysis.check.findings import Finding, examples
from tok.base.messages import Wording, opt
from tok.base.units import counted
from tok.pretokens.use_counter import FEW_DOCUMENTS
from tok.tokenizer.backends.backend import Backend

MANY_USES = 50
_ENOUGH_DOCUMENTS = 20  # in a smaller corpus, every token comes from few documents


def is_concentrated(uses: Any, documents: Any) -> Any:
    """Say whether many uses fall in few documents. It takes two numbers, or two arrays of them."""
    return (uses >= MANY_USES) & (documents <= FEW_DOCUMENTS)


def finding(backend: Backend, ids: list[int], documents: int) -> Finding:
    """Report the tokens whose uses are concentrated. `documents` is the number in the whole corpus."""
    if documents < _ENOUGH_DOCUMENTS:
        message = f"With {counted(documents, 'document')}, Tok cannot tell which tokens come from only a few documents."
        advice = Wording(f"Cut the text into documents, with {opt('separator')}.")
        return Finding("few-documents", "info", message, advice=advice)
    what = f"{MANY_USES} times or more but in at most {FEW_DOCUMENTS} of the {documents:,} documents"
    if not ids:
        return Finding("few-documents", "info", f"No token comes from only a few documents: none is used {what}.")
    message = (
        f"The corpus has {counted(len(ids), 'token')} from only a few documents, used {what}: {examples(backend, ids)}."
    )
    advice = Wording(
        f"Look for logs, tables or spam, and train without them; or prune these tokens with {opt('remove_ids')}. "
        f"But if a book or a whole language is one document, keep them, and cut it up with {opt('separator')}."
    )
    return Finding("few-documents", "warning", message, ids, advice)
