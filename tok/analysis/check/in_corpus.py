"""The checks that need a corpus: tokens that it never uses, that few of its documents use, or that spell secrets."""

from collections.abc import Iterator

import numpy as np

from tok.analysis.check import few_documents, secrets
from tok.analysis.check.findings import Finding, examples
from tok.analysis.check.usage import Usage, usage_in
from tok.base.errors import listed
from tok.base.messages import Wording, opt
from tok.base.units import counted
from tok.corpus.split_corpus import SplitCorpus
from tok.tokenizer.backends.backend import Backend


def findings(backend: Backend, corpus: SplitCorpus) -> Iterator[Finding]:
    """Encode the corpus once, and report unused tokens, tokens from few documents, and tokens that spell secrets."""
    usage = usage_in(corpus, backend)
    usage.skipped.announce()
    yield _unused(backend, usage)
    yield _from_few_documents(backend, usage)
    uses = dict(zip(usage.ids.tolist(), usage.uses.tolist(), strict=True))
    yield _secret_like(secrets.secret_tokens(backend, uses, usage.in_secrets))


def _from_few_documents(backend: Backend, usage: Usage) -> Finding:
    rows = np.flatnonzero(few_documents.is_concentrated(usage.uses, usage.documents))
    most_used_first = rows[np.argsort(-usage.uses[rows], kind="stable")]
    ids = [token_id for token_id in usage.ids[most_used_first].tolist() if len(backend.token_bytes[token_id]) > 1]
    return few_documents.finding(backend, ids, usage.all_documents)


def _unused(backend: Backend, usage: Usage) -> Finding:
    ids = sorted(set(backend.vocab.values()).difference(usage.ids.tolist(), backend.special_tokens.values()))
    if not ids:
        return Finding("unused", "info", "The corpus uses every ordinary token.")
    unused = counted(len(ids), "token")
    message = f"The corpus never uses {unused}, of {backend.vocab_size:,}: {examples(backend, ids[::-1])}."
    advice = "A model trained on it alone would not learn them. Add text that uses them, or prune on this corpus."
    return Finding("unused", "info", message, ids, advice)


def _secret_like(found: set[int]) -> Finding:
    what = "a key, an e-mail address or a phone number"
    ids = sorted(found)
    if not ids:
        return Finding("secret-like", "info", f"No token looks like {what}.")
    message = f"What looks like {what} is spelled by {counted(len(ids), 'token')}: ids {listed(ids, 8)}."
    advice = Wording(
        f"Anyone with the tokenizer can read them. Prune them with {opt('remove_ids')}, or train again with Tok."
    )
    return Finding("secret-like", "warning", message, ids, advice)
