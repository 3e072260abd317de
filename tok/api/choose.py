"""`tok.choose`: the tokenizer that suits a corpus and a model best."""

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from copy import copy
from functools import partial

from tok.api.corpora import as_corpus, second_plan
from tok.api.load import TokenizerLike, distinct_name, load
from tok.base import progress
from tok.base.errors import TokError, blamed_on
from tok.choosing import candidates, driver
from tok.choosing.commands import Commands
from tok.choosing.requirements import Requirements
from tok.choosing.result import Choice
from tok.choosing.sample import read_sample, sample_size
from tok.corpus.corpus import Corpus, Location
from tok.corpus.plan import Plan
from tok.corpus.split_corpus import SplitCorpus
from tok.options.choosing import CandidateOptions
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
    mix: Mapping[str, float] | None = None,
    eval: Corpus | Location | None = None,
    train_bytes: int | str | None = None,
    runtime: Sequence[str] | None = None,
    allow_split_marks: bool = False,
    allow_uneven_digits: bool = False,
    max_vocab_size: int | str | None = None,
    preset: str | None = None,
    digits: int | str | None = None,
    special: Sequence[str] | None = None,
    added_token: Sequence[str] | None = None,
    reserve: int = CandidateOptions.reserve,
    bos_token: str | None = None,
    eos_token: str | None = None,
    pad_token: str | None = None,
    chat_template: Location | None = None,
    val_frac: float | None = None,
    seed: int | None = None,
    split_by: str | None = None,
    threads: int | None = None,
    cluster: str | None = None,
) -> Choice:
    """Train the candidates that suit the corpus, and pick the cheapest for a model that meets the requirements.

    By default it must give the same ids in transformers, tiktoken and llama.cpp, keep combining marks in their words,
    and split numbers evenly. `tokenizers` compete too. Nothing is written until `.tokenizer.save(folder)`.
    """
    return run(ChooseRequest.from_keywords(locals(), eval_corpus=eval if isinstance(eval, Corpus) else None))


def run(request: ChooseRequest) -> Choice:
    corpus = as_corpus(request.corpus)
    lineup = checked_lineup(request)
    own = [load(each) for each in request.tokenizers]
    other_text = _other_text(request, corpus)
    max_bytes = sample_size(lineup.largest_size, request.options.train_bytes)
    sample = read_sample(corpus, max_bytes, request.options.mix, request.split, request.workers, own)
    well_known = _well_known(own)
    plan = sample.text.plan
    job = driver.ChoiceJob(
        options=request.options,
        lineup=lineup,
        sample=sample,
        existing=_named_apart([*own, *well_known]),
        existing_as_given=[_name_of(each) for each in (*request.tokenizers, *well_known)],
        other_text=other_text,
        split_options=request.split,
        commands=Commands(_sources(request.corpus, plan), plan.corpus.options, sample.split_options),
    )
    return driver.choose(job)


def checked_lineup(request: ChooseRequest) -> candidates.Lineup:
    """Settle what to try. Requirements that nothing can meet are refused here, before any text is read."""
    progress.report("Trying the requirements")
    lineup = candidates.Lineup(driver.model_of(request.options), Requirements(request.requirements, request.shared))
    if not request.tokenizers:
        lineup.check()
    return lineup


@blamed_on("eval")
def _other_text(request: ChooseRequest, corpus: Corpus) -> SplitCorpus | None:
    given = request.eval_corpus or request.options.eval
    if given is None:
        return None
    plan = second_plan(given, corpus)
    if plan.can_be_reread:
        next(plan.documents(), None)  # so that a wrong column is refused now, and not after the training
    return SplitCorpus(plan, workers=request.workers)


def _well_known(own: list[Tokenizer]) -> list[Tokenizer]:
    """Load the well-known tokenizers that are cached, unless they are among the user's own.

    If none is cached, the first is downloaded. Only it is small enough for that, and the wait for it is short.
    """
    progress.report("Opening well-known tokenizers")
    with suppress(TokError, TimeoutError):
        if not any(map(reserved.is_at_hand, _WELL_KNOWN)):
            hub_client.with_timeout(_FETCH_SECONDS, partial(reserved.load_reserved, _WELL_KNOWN[0]))
    names = list(filter(reserved.is_at_hand, _WELL_KNOWN))
    if not names:
        progress.note("No well-known tokenizer is cached or can be downloaded, so none is measured.")
    own_checksums = {each.sha256 for each in own}
    return [each for each in map(reserved.load_reserved, names) if each.sha256 not in own_checksums]


def _named_apart(tokenizers: list[Tokenizer]) -> list[Tokenizer]:
    """Give each existing tokenizer a name that no other candidate has."""
    named: list[Tokenizer] = []
    for tokenizer in map(copy, tokenizers):
        tokenizer.name = distinct_name(tokenizer.name, [*candidates.NAMES, *(each.name for each in named)])
        named.append(tokenizer)
    return named


def _name_of(tokenizer: TokenizerLike) -> str:
    return os.fspath(tokenizer) if isinstance(tokenizer, str | os.PathLike) else load(tokenizer).name


def _sources(given: Corpus, plan: Plan) -> list[str]:
    """Name the corpus for a command. `sample` keeps its name, since its folder differs from machine to machine."""
    if given.locations == ["sample"]:
        return ["sample"]
    return plan.record()["sources"] if plan.files else []
