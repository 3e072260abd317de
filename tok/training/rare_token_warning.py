"""The warning of new tokens that come from a few documents, from what counting noted on its way."""

from tok.analysis.check import in_corpus
from tok.base.messages import Wording, quoted
from tok.pretokens.use_counter import FEW_DOCUMENTS
from tok.tokenizer.backends.backend import Backend
from tok.training.counting import Counted

_TOO_SHORT_TO_TELL = 4  # bytes. Any corpus has a few such tokens, so alone they are no cause to warn


def leak_warnings(backend: Backend, first_new_id: int, counted: Counted) -> list[str]:
    pieces, unit = counted.for_training()
    new_ids = {surface: token_id for token_id, surface in enumerate(backend.token_bytes[first_new_id:], first_new_id)}
    data, bounds = pieces.table.data, pieces.table.bounds
    few = []
    for number, burst in pieces.learnable().rare_pretoken_stats().items():
        if burst.documents <= FEW_DOCUMENTS and burst.uses >= in_corpus.MANY_USES * unit:
            piece = data[bounds[number] : bounds[number + 1]].tobytes()
            if piece in new_ids:
                few.append(new_ids[piece])
    if all(len(backend.token_bytes[token_id]) <= _TOO_SHORT_TO_TELL for token_id in few):
        return []
    finding = in_corpus.few_documents(backend, few, counted.totals["train"].documents)
    if not finding.ids:
        return []
    return [Wording(f"{finding.message} {quoted(finding.advice)} A check against the corpus lists them all.")]
