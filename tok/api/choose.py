"""`tok.choose`: the tokenizer that suits a corpus and a model best."""

import os
from collections.abc import Iterable
from contextlib import suppress
from copy import copy
from functools import partial

from tok.api.corpora import as_corpus
from tok.api.load import TokenizerLike, distinct_name, load
from tok.base import progress
from tok.base.errors import TokError
from tok.choosing.candidates import CandidateTokenizer, train_candidates
from tok.choosing.driver import Commands, choose_among, model_of
from tok.choosing.result import Choice
from tok.choosing.sample import read_sample
from tok.corpus.corpus import Corpus
from tok.corpus.plan import Plan
from tok.requests.argument import CorpusLike
from tok.requests.training import ChooseRequest
from tok.tokenizer.published import hub_client, reserved
from tok.tokenizer.tokenizer import Tokenizer

_WELL_KNOWN = ("gpt2", "gpt-4o", "llama-3", "qwen3")
_FETCH_SECONDS = 8


def choose(
    corpus: CorpusLike,
    model_params: int | str,
    *,
    width: int | None = None,
    tokenizers: TokenizerLike | Iterable[TokenizerLike] = (),
    val_frac: float | None = None,
    seed: int | None = None,
    split_by: str | None = None,
    threads: int | None = None,
    cluster: str | None = None,
) -> Choice:
    """Train the candidates that suit the corpus, and pick the cheapest for a model, beside `tokenizers` and others.

    Nothing is written until `.tokenizer.save(folder)`.
    """
    return run(ChooseRequest.from_keywords(locals()))


def run(request: ChooseRequest) -> Choice:
    corpus = as_corpus(request.corpus)
    model = model_of(request.options)
    own = [load(each) for each in request.tokenizers]
    sample = read_sample(corpus, request.split, request.workers, own)
    trained = list(train_candidates(sample.text, sample.training_bytes(), model))
    well_known = _well_known(own)
    contenders = [*trained, *_ready_made([*own, *well_known], trained)]
    commands = Commands(
        sources=_sources(request.corpus, sample.text.plan),
        reading=sample.text.plan.corpus.options,
        split=sample.split_options,
        tokenizers=[_name_of(each) for each in (*request.tokenizers, *well_known)],
    )
    return choose_among(contenders, sample, request.options, commands)


def _well_known(own: list[Tokenizer]) -> list[Tokenizer]:
    """Load the well-known tokenizers that are cached, unless they are among the user's own.

    If none is cached, the first is downloaded. Only it is small enough for that, and the wait for it is short.
    """
    progress.report("Opening well-known tokenizers")
    with suppress(TokError, TimeoutError):
        if not any(map(reserved.is_at_hand, _WELL_KNOWN)):
            hub_client.with_timeout(_FETCH_SECONDS, partial(load, _WELL_KNOWN[0]))
    names = list(filter(reserved.is_at_hand, _WELL_KNOWN))
    if not names:
        progress.note("No well-known tokenizer is cached or can be downloaded, so none is measured.")
    own_checksums = {each.sha256 for each in own}
    return [each for each in map(load, names) if each.sha256 not in own_checksums]


def _ready_made(tokenizers: list[Tokenizer], trained: list[CandidateTokenizer]) -> list[CandidateTokenizer]:
    """Enter existing tokenizers beside the trained ones, each under a name of its own."""
    taken = {each.tokenizer.name for each in trained}
    contenders = []
    for tokenizer in map(copy, tokenizers):
        tokenizer.name = distinct_name(tokenizer.name, taken)
        taken.add(tokenizer.name)
        contenders.append(
            CandidateTokenizer(tokenizer, gives_up=["It was not trained on this text, nor sized for this model."])
        )
    return contenders


def _name_of(tokenizer: TokenizerLike) -> str:
    return tokenizer.name if isinstance(tokenizer, Tokenizer) else os.fspath(tokenizer)


def _sources(given: Corpus, plan: Plan) -> list[str]:
    """Name the corpus for a command. `sample` keeps its name, since its folder differs from machine to machine."""
    if given.locations == ["sample"]:
        return ["sample"]
    return plan.record()["sources"] if plan.files else []
