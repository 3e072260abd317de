"""What a CORPUS argument stands for, and the names that new things get."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

from tok.base import staging
from tok.base.errors import OptionError, TokError, blamed_on
from tok.base.messages import opt
from tok.base.paths import exists
from tok.base.redaction import without_login_or_query
from tok.corpus.corpus import Corpus, Location
from tok.corpus.plan import Plan, make_plan
from tok.corpus.sample_corpus import PARALLEL_SAMPLE, sample_folder
from tok.corpus.split.default_rule import choose_split
from tok.corpus.split.seen import Seen
from tok.corpus.split_corpus import SplitCorpus
from tok.options.groups import SplitOptions, WorkerOptions
from tok.tokenizer import saving
from tok.tokenizer.io.loading import MAIN_FILES
from tok.tokenizer.published import reserved
from tok.tokenizer.record import TrainingRecord
from tok.workspace import jobs, refs, store

CorpusLike = Corpus | Location | Iterable[str]

SAMPLES = {"sample": sample_folder, "parallel-sample": lambda: PARALLEL_SAMPLE}


def as_corpus(corpus: CorpusLike) -> Corpus:
    """With names replaced by what they stand for. An existing path comes first, and given options beat saved ones."""
    corpus = corpus if isinstance(corpus, Corpus) else Corpus(corpus)
    if not corpus.locations:
        return corpus
    locations, saved_options = [], []
    for location in corpus.locations:
        is_name = (location in SAMPLES or store.has("corpora", location)) and not exists(location)
        saved = saved_corpus(location) if is_name else store.SavedCorpus([location])
        locations += saved.sources
        saved_options.append(saved.options)
    if any(options != saved_options[0] for options in saved_options):
        raise TokError("A saved corpus with reading options of its own cannot be combined with other sources.")
    return Corpus(*locations, **{**saved_options[0], **corpus.options.changed()})


def split_corpus(
    corpus: CorpusLike, keywords: Mapping[str, Any], records: Iterable[TrainingRecord] = ()
) -> SplitCorpus:
    """By a verb's keywords, and the records of its tokenizers, whose own split is the default."""
    options, workers = SplitOptions.among(keywords), WorkerOptions.among(keywords)
    parallel, chat = keywords.get("parallel"), keywords.get("chat", False)
    if chat and parallel is not None:
        raise OptionError("chat", f"takes conversations, and {opt('parallel')} takes lines of text. Choose one.")
    plan = make_plan(as_corpus(corpus), seed=options.seed_or_usual, parallel=parallel, chat=chat, workers=workers)
    if keywords.get("on") == "all":
        return SplitCorpus(plan, workers=workers)
    return SplitCorpus(plan, choose_split(plan, options, workers, list(map(Seen.in_record, records))), workers)


@blamed_on("dev")
def dev_plan(dev: Corpus | Location | None, corpus: SplitCorpus) -> Plan | None:
    """Parallel text for a corpus. Its tables have the corpus's columns, unless it has reading options of its own."""
    if dev is None:
        return None
    own, reading = as_corpus(dev), corpus.plan.corpus.options
    if own.locations and not own.options.changed():
        own = Corpus(*own.locations, text_column=reading.text_column, group_column=reading.group_column)
    return make_plan(own)


def whole_corpus(corpus: CorpusLike, keywords: Mapping[str, Any]) -> SplitCorpus:
    """For a verb that holds nothing out."""
    workers = WorkerOptions.among(keywords)
    return SplitCorpus(make_plan(as_corpus(corpus), workers=workers), workers=workers)


def saved_corpus(name: str) -> store.SavedCorpus:
    return store.SavedCorpus([str(SAMPLES[name]())]) if name in SAMPLES else store.corpus(name)


def check_name(kind: store.Kind, name: str) -> Path:
    if name in {"tokenizers": reserved.NAMES, "corpora": SAMPLES, "exports": ()}[kind]:
        raise TokError(f"{name!r} is a reserved name. Choose another, such as {name}-mine.")
    return store.folder(kind, name)


def numbered_names(wanted: str) -> Iterator[str]:
    """`wanted` as a valid name, then with a number."""
    stem = re.sub(r"[^\w.+-]+", "-", wanted).strip(".-")[:30] or "untitled"
    candidates = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    return (name for name in candidates if name not in (*reserved.NAMES, *SAMPLES))


def free_name(kind: store.Kind, wanted: str) -> str:
    """One that neither a saved thing has, nor a running job is about to give."""
    promised = promised_names() if kind == "tokenizers" else ()
    return next(name for name in numbered_names(wanted) if not store.has(kind, name) and name not in promised)


def promised_names() -> set[str]:
    return {refs.first_name(job.context.get("name", "")) for job in jobs.every() if job.is_active and not job.step}


class Destination:
    """Where a new tokenizer goes, checked before the work that makes it. By default, the first free name."""

    def __init__(self, output_dir: Location | None, name: str | None, suggestion: str, *, force: bool) -> None:
        if output_dir is not None and name is not None:
            raise TokError(
                f"Give either {opt('output_dir')} for a folder or {opt('name')} for the workspace, not both."
            )
        folder = check_name("tokenizers", name) if name else output_dir
        self._folder = None if folder is None else saving.check_free(folder, force=force)
        self._suggestion, self._force = suggestion, force

    def write(self, files: Mapping[str, bytes]) -> Path:
        if self._folder:
            return saving.write(self._folder, files, force=self._force)
        names = numbered_names(self._suggestion)
        while True:  # only writing claims a name: another training may be about to take the same
            folder = store.folder("tokenizers", name := next(names))
            if not store.has("tokenizers", name) or staging.was_interrupted(folder):
                with suppress(staging.FolderInUse):
                    return saving.write(folder, files, force=False)


def short_name(location: str) -> str:
    """A word for a path, a glob, a URL or a Hub id, to build names from."""
    parts = re.split(r"[/\\]", without_login_or_query(location))
    words = [part for part in parts if part not in ("", ".", "..", store.UPLOADS, *MAIN_FILES)]
    word = next((word for word in reversed(words) if not re.search(r"[*?\[]", word)), "corpus")
    return re.sub(r"(\.[A-Za-z]\w*)+$", "", word) or word
