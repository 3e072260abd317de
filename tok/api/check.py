"""`tok.check`: what could go wrong with a tokenizer."""

from functools import partial

from tok.analysis.check import soundness, splitting, under_trained
from tok.analysis.check.embeddings import open_embeddings
from tok.analysis.check.findings import SEVERITIES, Health
from tok.api.corpora import whole_corpus
from tok.api.load import TokenizerLike, load
from tok.api.models import tokenizer_of
from tok.base.errors import blamed_on, explain_os_errors
from tok.corpus.corpus import Location
from tok.requests.argument import CorpusLike
from tok.requests.vocabulary import CheckRequest
from tok.weights import layout


def check(
    tokenizer: TokenizerLike,
    corpus: CorpusLike | None = None,
    *,
    model: Location | None = None,
    threads: int | None = None,
    cluster: str | None = None,
) -> Health:
    """Report on lost text, unreachable tokens, ids, digits and stored settings, the most severe finding first.

    A corpus adds unused, few-documents and secret-like tokens, and a model's weights add under-trained ones.
    """
    return run(CheckRequest.from_keywords(locals()))


def run(request: CheckRequest) -> Health:
    tokenizer = load(request.tokenizer)
    health = Health(tokenizer.name, tokenizer.kind, tokenizer.vocab_size, [])
    model, model_tokenizer = request.options.model, None
    if model is not None:
        with blamed_on("model"), explain_os_errors():
            embeddings = open_embeddings(model, partial(layout.fits, tokenizer))
        model_tokenizer = tokenizer_of(model)
        layout.check_fit(tokenizer, embeddings.name, len(embeddings.stored), model_tokenizer)
        finding, health.distances = under_trained.judge(tokenizer, embeddings)
        health.findings.append(finding)
    if request.corpus is not None:
        from tok.analysis.check import in_corpus  # this loads Numba

        health.findings += in_corpus.findings(tokenizer.backend, whole_corpus(request.corpus, request.workers))
    health.findings += soundness.findings(tokenizer)
    health.findings += splitting.findings(tokenizer)
    if model_tokenizer and not any(finding.code == "transformers-class" for finding in health.findings):
        health.findings += soundness.in_transformers(model_tokenizer)
    health.findings.sort(key=lambda finding: SEVERITIES.index(finding.severity))
    return health
