"""The warning that new tokens come from only a few documents. It needs no pass of its own over the corpus."""

from tok.analysis.check import few_documents
from tok.base.messages import Wording, quoted
from tok.tokenizer.backends.backend import Backend
from tok.training.counting import CountedCorpus

_HARMLESS_BYTES = 4  # any corpus has a few such short tokens, so they alone are no cause to warn
_NOT_IN_TEXT = b"\xff"


def rare_token_warnings(backend: Backend, first_new_id: int, counted: CountedCorpus) -> list[str]:
    """Warn of new tokens that are whole pre-tokens which counting met often, but in few documents."""
    counts, unit = counted.for_training()
    new_ids = {token: token_id for token_id, token in enumerate(backend.token_bytes[first_new_id:], first_new_id)}
    ids = []
    for number, stats in counts.learnable().rare_pretoken_stats().items():
        if few_documents.is_concentrated(stats.uses // unit, stats.documents):
            pretoken = counts.table.pretoken(number)
            if pretoken in new_ids:
                ids.append(new_ids[pretoken])
    ids = _in_no_other_token(backend, ids)
    if all(len(backend.token_bytes[token_id]) <= _HARMLESS_BYTES for token_id in ids):
        return []
    finding = few_documents.finding(backend, ids, counted.totals["train"].documents)
    if not finding.ids:
        return []
    how_to_list = "To list them all, give this corpus to tok check, or to Findings on the Vocabulary page."
    return [Wording(f"{finding.message} {quoted(finding.advice)} {how_to_list}")]


def _in_no_other_token(backend: Backend, ids: list[int]) -> list[int]:
    """Leave out a token such as `ar`, which seldom stands alone but is part of many other words."""
    suspects = set(ids)
    others = [token for token_id, token in enumerate(backend.token_bytes) if token and token_id not in suspects]
    joined = _NOT_IN_TEXT.join(others)
    return [token_id for token_id in ids if backend.token_bytes[token_id] not in joined]
