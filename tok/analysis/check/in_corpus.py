"""What a corpus shows of a vocabulary: tokens that it never uses, or that stand for a few of its documents."""

from collections.abc import Iterator

import numpy as np

from tok.analysis.check import secrets
from tok.analysis.check.findings import Finding, examples
from tok.analysis.check.usage import Usage, usage_in
from tok.base.errors import listed
from tok.base.messages import Wording, opt
from tok.base.units import counted
from tok.corpus.split_corpus import SplitCorpus
from tok.pretokens.use_counter import FEW_DOCUMENTS
from tok.tokenizer.backends.backend import Backend

MANY_USES = 50
_ENOUGH_DOCUMENTS = 20  # with fewer, every token comes from few


def findings(backend: Backend, corpus: SplitCorpus) -> Iterator[Finding]:
    usage = usage_in(corpus, backend)
    usage.skipped.announce()
    yield _unused(backend, usage)
    rows = np.flatnonzero((usage.documents <= FEW_DOCUMENTS) & (usage.uses >= MANY_USES))
    most_used = usage.ids[rows[np.argsort(-usage.uses[rows], kind="stable")]].tolist()
    yield few_documents(backend, [i for i in most_used if len(backend.token_bytes[i]) > 1], usage.all_documents)
    uses = dict(zip(usage.ids.tolist(), usage.uses.tolist(), strict=True))
    yield _secret_like(secrets.secret_tokens(backend, uses, usage.in_secrets))


def _unused(backend: Backend, usage: Usage) -> Finding:
    ids = sorted(set(backend.vocab.values()).difference(usage.ids.tolist(), backend.special_tokens.values()))
    if not ids:
        return Finding("unused", "info", "The corpus uses every ordinary token.")
    unused = counted(len(ids), "token")
    message = f"The corpus never uses {unused}, of {backend.vocab_size:,}: {examples(backend, ids[::-1])}."
    advice = "A model trained on it alone would not learn them. Add text that uses them, or prune on this corpus."
    return Finding("unused", "info", message, ids, advice)


def few_documents(backend: Backend, ids: list[int], documents: int) -> Finding:
    if documents < _ENOUGH_DOCUMENTS:
        message = f"With {counted(documents, 'document')}, Tok cannot tell which tokens come from only a few documents."
        advice = Wording(f"Cut the text into documents, with {opt('separator')}.")
        return Finding("few-documents", "info", message, advice=advice)
    what = f"{MANY_USES} times or more but in at most {FEW_DOCUMENTS} of the {documents:,} documents"
    if not ids:
        return Finding("few-documents", "info", f"No token comes from only a few documents: none is used {what}.")
    message = f"Few documents account for {counted(len(ids), 'token')}, used {what}: {examples(backend, ids)}."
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
