"""What a CORPUS argument stands for, and how a verb plans to read and split it."""

from collections.abc import Iterable

from tok.base.errors import TokError, blamed_on
from tok.base.paths import PARALLEL_SAMPLE, exists
from tok.corpus.corpus import Corpus, Location
from tok.corpus.plan import Plan, limited_plan, make_plan
from tok.corpus.sample_corpus import sample_folder
from tok.corpus.shares import Mix
from tok.corpus.split.default_rule import choose_split
from tok.corpus.split.seen import Seen
from tok.corpus.split_corpus import SplitCorpus
from tok.options.split import SplitOptions
from tok.options.workers import WorkerOptions
from tok.requests.argument import CorpusLike
from tok.tokenizer.record import TrainingRecord
from tok.workspace import store

SAMPLES = {"sample": sample_folder, "parallel-sample": lambda: PARALLEL_SAMPLE}


def as_corpus(given: CorpusLike) -> Corpus:
    """Replace saved names by their sources. An existing path wins over a name, and a given option over a saved one."""
    corpus = given if isinstance(given, Corpus) else Corpus(given)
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
    return Corpus(*locations, **(saved_options[0] | corpus.options.changed()))


def saved_corpus(name: str) -> store.SavedCorpus:
    """Return a corpus of the workspace, or one of the samples that come with Tok."""
    if name in SAMPLES:
        return store.SavedCorpus([str(SAMPLES[name]())])
    return store.corpus(name)


def split_corpus(
    corpus: Corpus,
    options: SplitOptions,
    workers: WorkerOptions,
    records: Iterable[TrainingRecord] = (),
    *,
    on: str | None = None,
    parallel: str | None = None,
    chat: bool = False,
    max_bytes: int | None = None,
    mix: Mix | None = None,
) -> SplitCorpus:
    """Plan the reading and choose the split, which by default is the one in the tokenizers' training records.

    A verb that measures `on` all of the text needs no split. `max_bytes` is for plain text with no limit of its own.
    A sample is drawn by the shares of `mix`.
    """
    corpus, seed = as_corpus(corpus), options.seed_or_usual
    if max_bytes:
        plan = limited_plan(corpus, max_bytes, seed, workers, mix)
    else:
        plan = make_plan(corpus, seed=seed, parallel=parallel, chat=chat, workers=workers, mix=mix)
    if on == "all":
        return SplitCorpus(plan, workers=workers)
    seen = [Seen.in_record(record) for record in records]
    return SplitCorpus(plan, choose_split(plan, options, workers, seen), workers)


def whole_corpus(corpus: Corpus, workers: WorkerOptions) -> SplitCorpus:
    """Plan the reading for a verb that holds nothing out."""
    return SplitCorpus(make_plan(as_corpus(corpus), workers=workers), workers=workers)


@blamed_on("dev")
def dev_plan(dev: Corpus | Location | None, text: SplitCorpus) -> Plan | None:
    """Plan the reading of parallel text, if there is any."""
    return None if dev is None else second_plan(dev, text.plan.corpus)


def second_plan(given: Corpus | Location, first: Corpus) -> Plan:
    """Plan the reading of a verb's second corpus. It has the first's columns, unless it has reading options itself."""
    corpus = as_corpus(given)
    if corpus.locations and not corpus.options.changed():
        reading = first.options
        corpus = Corpus(*corpus.locations, text_column=reading.text_column, group_column=reading.group_column)
    return make_plan(corpus)
