"""The job that each of the app's buttons starts."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from tok.analysis.sweep.size_advice import STEP
from tok.api import names
from tok.api.sweep import plan_of
from tok.app.jobs import freshness
from tok.app.jobs.form_requests import build
from tok.app.logic import saved, uploads
from tok.base.errors import OptionError, TokError, blamed_on, listed
from tok.base.paths import exists, permitted
from tok.base.staging import check_replaceable
from tok.corpus.corpus import Corpus
from tok.corpus.split.default_rule import own_split
from tok.corpus.split.rules import Split
from tok.corpus.split.seen import Seen
from tok.options.measuring import SweepOptions
from tok.options.split import SplitOptions
from tok.requests.by_verb import REQUESTS
from tok.requests.measuring import CompareRequest, CountRequest, SweepRequest
from tok.requests.request import Request
from tok.requests.shards import ExportRequest, InspectRequest, VerifyRequest
from tok.requests.training import ChooseRequest, ExtendRequest, PruneRequest, TrainRequest
from tok.requests.vocabulary import CheckRequest
from tok.shards.export.output_folder import in_the_way, kept_files
from tok.shards.reading import read_shards
from tok.tokenizer.vocabulary.editable import Edit
from tok.training import curve_plan
from tok.training.adapting import additions, extending
from tok.training.adapting.pruning import plan_pruning
from tok.training.blank import blank_tokenizer
from tok.training.methods import chosen_method
from tok.weights.files import local_path
from tok.workspace import refs, store
from tok.workspace.jobs import Context

if TYPE_CHECKING:
    from tok.app.logic.corpus_overview import Overview

Typed = dict[str, Any]  # options by name, as a form holds them

_FIRST_SIZE = 8192


class Recipe(NamedTuple):
    """A job that has been checked, and not yet started."""

    kind: str  # which page shows it
    title: str
    requests: list[Request]
    context: Context


@dataclass(frozen=True)
class PickedCorpus:
    """The saved corpus that a page's picker shows."""

    ref: str
    corpus: Corpus
    overview: "Overview"

    @property
    def name(self) -> str:
        return refs.current_name(self.ref)

    def has_trained(self, tokenizer: str) -> bool:
        return _seen_by(tokenizer).has_seen(self.overview.signature)

    def first_trained(self, tokenizers: list[str]) -> str | None:
        return next(filter(self.has_trained, tokenizers), None)

    def own_split(self, *tokenizers: str, asked: SplitOptions | None = None) -> Split | None:
        """Return the split that held some of this corpus out of the tokenizers' training. Commands default to it."""
        return own_split(self.overview.signature, asked or SplitOptions(), list(map(_seen_by, tokenizers)))


def _seen_by(tokenizer: str) -> Seen:
    try:
        return Seen.in_record(saved.tokenizer_record(tokenizer))
    except TokError:  # its picker says why
        return Seen.in_record({})


def _check_usable(*tokenizers: str) -> None:
    for ref in tokenizers:
        if problem := saved.why_not_usable(ref):
            raise TokError(problem)


def _promise(name: str) -> str:
    """Check the name of a new tokenizer, and return the reference that stands for it until it exists."""
    with blamed_on("name"):
        saved.check_new_name("tokenizers", name)
    return refs.promise(name)


def _model(typed: str | None) -> str | None:
    """Return a model's Hub id, or its path in full, so that the job's command runs from any folder.

    The name of a tokenizer that was saved with its model stands for that model.
    """
    model = saved.unquoted(typed or "")
    if not model:
        return None
    with blamed_on("model"):
        if saved.has_model(model) and not exists(model):
            return str(store.folder("tokenizers", model))
        return str(local_path(model) or model)


def first_tokenizer() -> Recipe:
    made = refs.promise(names.free_name("tokenizers", "sample-bpe"))
    train = build(TrainRequest, {}, "sample", vocab_size=_FIRST_SIZE, name=made)
    return Recipe("train", f"Training {made}", [train], Context("sample", is_first_training=True))


def training(
    verb: str, picked: PickedCorpus, name: str, options: Typed, source: str | None, second: str | None, words: str = ""
) -> Recipe:
    """Train, extend or prune. The last two start from a `source`, and may be measured on a `second` corpus too."""
    if words:
        options = options | {"words": str(uploads.words_file(words))}
    if source:
        options = options | {"model": _model(options.get("model"))}
    made = _promise(name)
    requests = [build(REQUESTS[verb], options, picked.ref, tokenizer=source, name=made)]
    _check_against_the_vocabulary(requests[0])
    if source and second:
        requests.append(build(CompareRequest, {}, second, tokenizers=[source, made]))
    return Recipe("train", f"Making {made}", requests, Context(picked.ref, second))


def _check_against_the_vocabulary(request: Request) -> None:
    """Make the checks that need the starting vocabulary, so that the form can show their errors at its fields."""
    if isinstance(request, TrainRequest):
        method = chosen_method(request.merging)
        method.check(*method.blank(request.options))
    elif isinstance(request, PruneRequest):
        plan_pruning(saved.opened(str(request.tokenizer)), request.options)
    elif isinstance(request, ExtendRequest):
        old = saved.opened(str(request.tokenizer))
        old.require(Edit.EXTEND)
        given = additions.read_additions(old, request.options)
        if request.options.add:
            extending.plan_learning(old, given, request.options, request.merging)


def choosing(picked: PickedCorpus, name: str, own: list[str], options: Typed) -> Recipe:
    _check_usable(*own)
    choose = build(ChooseRequest, options, picked.ref, tokenizers=own, name=_promise(name))
    blank_tokenizer(choose.shared.vocabulary())  # which refuses bad special tokens at their field
    return Recipe("choose", f"Choosing for {picked.ref}", [choose], Context(picked.ref))


def sizes_of_new(
    picked: PickedCorpus, largest: int, pattern: str, sample: Typed, others: list[str], *, bound: bool = False
) -> Recipe:
    made = refs.promise(names.free_name("tokenizers", f"{picked.name[:22]}-{largest}"))
    train = build(TrainRequest, sample, picked.ref, vocab_size=largest, pattern=pattern, name=made)
    blank_tokenizer(train.options)  # which refuses a bad pattern
    requests = _sweeps(picked, {"tokenizer": made, "step": STEP}, {**sample, "on": "val"}, others, bound)
    return Recipe("sizes", f"Measuring every size of {made}", [train, *requests], Context(picked.ref))


def sizes_of_existing(picked: PickedCorpus, ref: str, others: list[str], *, bound: bool = False) -> Recipe:
    tokenizer = saved.opened(ref)
    is_trained_again = curve_plan.method_to_repeat(tokenizer) is not None
    plan_of(tokenizer, SweepOptions())
    if bound:
        curve_plan.splitter_of(tokenizer, SweepOptions())
    text: Typed = {}
    if is_trained_again or picked.own_split(ref):
        text = {"on": "val"}
    elif split := picked.own_split(*others):  # the curve is measured without them, so it must be told their split
        text = {"on": "val", "val_frac": split.val_frac, "seed": split.seed}
    requests = _sweeps(picked, {"tokenizer": ref, "step": None if is_trained_again else STEP}, text, others, bound)
    return Recipe("sizes", f"Measuring the sizes of {ref}", requests, Context(picked.ref))


def sizes_of_methods(picked: PickedCorpus, options: Typed, others: list[str]) -> Recipe:
    if not options["method"]:
        raise OptionError("method", "has nothing picked. Pick at least one.")
    split = picked.own_split(*others) or Split()
    text = {"on": "val", "val_frac": split.val_frac, "seed": split.seed} if others else {"on": "val"}
    swept = options | {"bound": False}
    plan_of(None, SweepOptions.from_words(swept))
    requests = _sweeps(picked, swept, text, others, options["bound"])
    return Recipe("sizes", f"Training {listed(options['method'])} on {picked.ref}", requests, Context(picked.ref))


def _sweeps(picked: PickedCorpus, swept: Typed, text: Typed, others: list[str], bound: bool) -> list[Request]:
    """Draw the curves, measure the others as points beside them, and find the bound.

    `text` says which text the curves and the points use. The bound takes all of it, or a sample: a vocabulary that is
    fitted to a little held-out text would be far out of any training's reach.
    """
    _check_usable(*others)
    is_cut = bool(swept.get("step"))
    requests: list[Request] = [build(SweepRequest, swept | text, picked.ref, with_train=is_cut and "on" in text)]
    if others:
        first = [swept["tokenizer"]] if "tokenizer" in swept else []
        requests.append(build(CompareRequest, text, picked.ref, tokenizers=[*first, *others]))
    if bound:
        requests.append(build(SweepRequest, swept | {"step": None, "bound": True}, picked.ref))
    return requests


def comparing(picked: PickedCorpus, tokenizers: list[str], baseline: str, options: Typed) -> Recipe:
    _check_usable(*tokenizers)
    other_baseline = None if baseline == tokenizers[0] else baseline
    compare = build(CompareRequest, options, picked.ref, tokenizers=tokenizers, baseline=other_baseline)
    return Recipe("compare", f"Comparing on {picked.ref}", [compare], Context(picked.ref))


def counting_tokens(picked: PickedCorpus, tokenizers: list[str], options: Typed) -> Recipe:
    _check_usable(*tokenizers)
    count = build(CountRequest, options, picked.ref, tokenizers=tokenizers)
    return Recipe("count", f"Counting {picked.ref}", [count], Context(picked.ref))


def counting_uses(picked: PickedCorpus, ref: str) -> Recipe:
    """Measure one tokenizer. The stored measurement then tells the Vocabulary page how often each token is used."""
    compare = build(CompareRequest, {}, picked.ref, tokenizers=[ref])
    return Recipe("vocabulary", f"Counting {ref} on {picked.ref}", [compare], Context(picked.ref))


def checking(picked: PickedCorpus, ref: str, options: Typed) -> Recipe:
    check = build(CheckRequest, options, picked.ref, tokenizer=ref, model=_model(options["model"]))
    return Recipe("check", f"Checking {ref}", [check], Context(picked.ref))


def output_folder(typed: str) -> Path:
    with blamed_on("output_dir"):
        if not saved.unquoted(typed):
            raise TokError("Type a folder for the shards.")
        return permitted(saved.unquoted(typed))


def exporting(picked: PickedCorpus, ref: str, folder: str, options: Typed) -> Recipe:
    return _export(picked.ref, ref, output_folder(folder), options)


def plain_export(corpus: str, ref: str) -> Recipe:
    """Export into a new folder of the workspace, with every option at its default."""
    return _export(corpus, ref, saved.fresh_export_folder(f"{refs.current_name(corpus)[:18]}-raw"), {})


def _export(corpus: str, ref: str, folder: Path, options: Typed) -> Recipe:
    export = build(ExportRequest, options, corpus, tokenizer=ref, output_dir=folder)
    with blamed_on("output_dir"):
        obstacles = in_the_way(folder, kept_files(folder, saved.opened(ref)))
        check_replaceable(folder, obstacles, force=export.force)
    verify = build(VerifyRequest, {}, directory=folder)
    return Recipe("export", f"Exporting {corpus} with {ref}", [export, verify], Context(corpus))


def inspecting(typed_path: str, tokenizer: str | None, options: Typed) -> Recipe:
    if tokenizer:
        _check_usable(tokenizer)
    path = saved.absolute_source(typed_path)
    inspect = build(InspectRequest, options, path=path, tokenizer=tokenizer or None)
    read_shards(permitted(path), inspect.options.dtype)  # bare ids need their type, which is asked for at its field
    return Recipe("inspect", f"Inspecting {Path(path).name}", [inspect], Context(files_stamp=freshness.stamp(path)))
