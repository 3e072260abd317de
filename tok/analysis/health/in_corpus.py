"""What a corpus shows of a vocabulary: tokens that it never uses, or that stand for a few of its documents."""

from collections.abc import Iterator

import numpy as np

from tok.analysis.health import secrets
from tok.analysis.health.findings import Finding, examples
from tok.analysis.health.usage import Usage, usage_in
from tok.base.errors import listed
from tok.base.messages import Wording, opt
from tok.base.units import counted
from tok.corpus.tasks import SplitCorpus
from tok.pieces.bursts import FEW_DOCUMENTS
from tok.tokenizer.families.family import Family

MANY_USES = 50
_ENOUGH_DOCUMENTS = 20  # with fewer, every token comes from few


def findings(family: Family, corpus: SplitCorpus) -> Iterator[Finding]:
    usage = usage_in(corpus, family)
    usage.skipped.announce()
    yield _unused(family, usage)
    rows = np.flatnonzero((usage.documents <= FEW_DOCUMENTS) & (usage.uses >= MANY_USES))
    most_used = usage.ids[rows[np.argsort(-usage.uses[rows], kind="stable")]].tolist()
    yield few_documents(family, [i for i in most_used if len(family.surfaces[i]) > 1], usage.all_documents)
    uses = dict(zip(usage.ids.tolist(), usage.uses.tolist(), strict=True))
    yield _secret_like(secrets.secret_tokens(family, uses, usage.in_secrets))


def _unused(family: Family, usage: Usage) -> Finding:
    ids = sorted(set(family.vocab.values()).difference(usage.ids.tolist(), family.specials.values()))
    if not ids:
        return Finding("unused", "info", "The corpus uses every ordinary token.")
    message = (
        f"The corpus never uses {counted(len(ids), 'token')}, of {family.vocab_size:,}: {examples(family, ids[::-1])}."
    )
    advice = "A model trained on it alone would not learn them. Add text that uses them, or prune on this corpus."
    return Finding("unused", "info", message, ids, advice)


def few_documents(family: Family, ids: list[int], documents: int) -> Finding:
    if documents < _ENOUGH_DOCUMENTS:
        message = f"With {counted(documents, 'document')}, Tok cannot tell which tokens come from only a few documents."
        advice = Wording(f"Cut the text into documents, with {opt('separator')}.")
        return Finding("few-documents", "info", message, advice=advice)
    what = f"{MANY_USES} times or more but in at most {FEW_DOCUMENTS} of the {documents:,} documents"
    if not ids:
        return Finding("few-documents", "info", f"No token comes from only a few documents: none is used {what}.")
    message = f"Few documents account for {counted(len(ids), 'token')}, used {what}: {examples(family, ids)}."
    advice = Wording(
        f"Look for logs, tables or spam, and train without them; or prune these tokens with {opt('remove_ids')}."
    )
    return Finding("few-documents", "warning", message, ids, advice)


def _secret_like(found: set[int]) -> Finding:
    what = "a key, an e-mail address or a phone number"
    if not (ids := sorted(found)):
        return Finding("secret-like", "info", f"No token looks like {what}.")
    message = f"What looks like {what} is spelled by {counted(len(ids), 'token')}: ids {listed(ids, 8)}."
    advice = Wording(
        f"Anyone with the tokenizer can read them. Prune them with {opt('remove_ids')}, or train again with Tok."
    )
    return Finding("secret-like", "warning", message, ids, advice)
