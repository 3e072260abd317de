"""Warnings of new tokens that come from a key or a few documents, from what counting noted on its way."""

from tok.analysis.health import in_corpus, secrets
from tok.pieces.bursts import FEW_DOCUMENTS
from tok.tokenizer.families.json_family import JsonFamily
from tok.training.counting import Counted

_TOO_SHORT_TO_TELL = 4  # bytes. Any corpus has a few such tokens, so alone they are no cause to warn


def leak_warnings(family: JsonFamily, first_new_id: int, counted: Counted) -> list[str]:
    pieces, unit = counted.for_training()
    new = {surface: token_id for token_id, surface in enumerate(family.surfaces[first_new_id:], first_new_id)}
    bursts = {new[each.piece]: each for each in pieces.lasting_bursts().values() if each.piece in new}
    secret = {token_id for token_id, each in bursts.items() if secrets.in_the_same(*each.contexts)}
    found = [in_corpus.secret_like(secret | secrets.by_shape(family, first_new_id))]
    few = [
        i for i, each in bursts.items() if each.documents <= FEW_DOCUMENTS and each.uses >= in_corpus.MANY_USES * unit
    ]
    if any(len(family.surfaces[token_id]) > _TOO_SHORT_TO_TELL for token_id in few):
        found.append(in_corpus.few_documents(family, few, counted.totals["train"].documents))
    return [f"{each.message} {each.advice} A check against the corpus lists them all." for each in found if each.ids]
