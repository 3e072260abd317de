from contextlib import suppress
from functools import partial

from tok.analysis.check import soundness, splitting, under_trained
from tok.analysis.check.embeddings import open_embeddings
from tok.analysis.check.findings import SEVERITIES, Health
from tok.api.load import TokenizerLike, load
from tok.api.names import CorpusLike, whole_corpus
from tok.base.arguments import checked
from tok.base.errors import TokError, blamed_on, explain_os_errors
from tok.corpus.corpus import Location
from tok.options.vocab import CheckOptions
from tok.tokenizer.tokenizer import Tokenizer


@checked
def check(
    tokenizer: TokenizerLike,
    corpus: CorpusLike | None = None,
    *,
    model: Location | None = None,
    threads: int | None = None,
    cluster: str | None = None,
) -> Health:
    """Findings about lost text, unreachable tokens, ids, digits and stored settings, the gravest first.

    A corpus adds unused, few-documents and secret-like tokens, and a model's weights add under-trained ones.
    """
    keywords = locals()
    options, opened = CheckOptions.among(keywords), load(tokenizer)
    health = Health(opened.name, opened.kind, opened.vocab_size, [])
    own = None
    if options.model is not None:
        with blamed_on("model"), explain_os_errors():
            embeddings = open_embeddings(options.model, partial(under_trained.fits, opened))
        own = _tokenizer_of(options.model)
        under_trained.check_fit(opened, embeddings, own)
        finding, health.distances = under_trained.judge(opened, embeddings)
        health.findings.append(finding)
    if corpus is not None:
        from tok.analysis.check import in_corpus  # this loads Numba

        health.findings += in_corpus.findings(opened.backend, whole_corpus(corpus, keywords))
    health.findings += [*soundness.findings(opened), *splitting.findings(opened)]
    if own and not any(finding.code == "transformers-class" for finding in health.findings):
        health.findings += soundness.in_transformers(own)
    health.findings.sort(key=lambda finding: SEVERITIES.index(finding.severity))
    return health


def _tokenizer_of(model: str) -> Tokenizer | None:
    with suppress(TokError):  # weights often come without one
        return load(model)
    return None
