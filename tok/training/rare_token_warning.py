"""The warning that new tokens come from only a few documents. It needs no pass of its own over the corpus."""

from tok.analysis.check import few_documents
from tok.base.messages import Wording, quoted
from tok.tokenizer.backends.backend import Backend
from tok.training.counting import CountedCorpus

_HARMLESS_BYTES = 4  # any corpus has a few such short tokens, so they alone are no cause to warn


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
    if all(len(backend.token_bytes[token_id]) <= _HARMLESS_BYTES for token_id in ids):
        return []
    finding = few_documents.finding(backend, ids, counted.totals["train"].documents)
    if not finding.ids:
        return []
    return [Wording(f"{finding.message} {quoted(finding.advice)} A check against the corpus lists them all.")]
