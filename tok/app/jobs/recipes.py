"""The job that each of the app's buttons starts."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from tok.analysis.sweep.size_advice import STEP
from tok.api import names
from tok.app import saved, uploads
from tok.app.jobs import freshness
from tok.app.jobs.command_lines import command, corpus_arguments
from tok.base.errors import TokError, blamed_on
from tok.base.paths import exists, permitted
from tok.base.staging import check_replaceable
from tok.corpus.corpus import Corpus
from tok.corpus.split.default_rule import own_split
from tok.corpus.split.rules import Split
from tok.corpus.split.seen import Seen
from tok.options.groups import SplitOptions
from tok.options.training import ExtensionOptions, MergingOptions, PruningOptions, VocabularyOptions
from tok.shards.export.output_folder import in_the_way, kept_files
from tok.shards.reading import open_shards
from tok.tokenizer.vocabulary.editable import Edit
from tok.training.adapting import additions
from tok.training.adapting.pruning import plan_pruning
from tok.training.blank import blank_tokenizer
from tok.training.methods import chosen_method
from tok.workspace import refs

if TYPE_CHECKING:
    from tok.app.estimates import Overview

Typed = dict[str, Any]  # options by name, as a form holds them

_FIRST_SIZE = 8192


class Recipe(NamedTuple):
    kind: str  # which page shows it
    title: str
    commands: list[list[str]]
    context: dict[str, Any]  # whatever that page needs to show the result


@dataclass(frozen=True)
class PickedCorpus:
    ref: str
    corpus: Corpus
    overview: "Overview"

    @property
    def name(self) -> str:
        return refs.current_name(self.ref)

    def has_trained(self, tokenizer: str) -> bool:
        return _seen_by(tokenizer).has_seen(self.overview.sighting)

    def first_trained(self, tokenizers: list[str]) -> str | None:
        return next(filter(self.has_trained, tokenizers), None)

    def own_split(self, *tokenizers: str, asked: SplitOptions | None = None) -> Split | None:
        """The split that held some of this corpus out from the tokenizers, which commands then use unasked."""
        return own_split(self.overview.sighting, asked or SplitOptions(), list(map(_seen_by, tokenizers)))


def _seen_by(tokenizer: str) -> Seen:
    try:
        return Seen.in_record(saved.tokenizer_record(tokenizer))
    except TokError:  # its picker says why
        return Seen.in_record({})


def _usable(*tokenizers: str | None) -> None:
    if fault := next(filter(None, map(saved.why_not_usable, filter(None, tokenizers))), None):
        raise TokError(fault)


def first_tokenizer() -> Recipe:
    made = refs.promise(names.free_name("tokenizers", "sample-bpe"))
    train = command("train", corpus="sample", vocab_size=_FIRST_SIZE, name=made)
    return Recipe("train", f"Training {made}", [train], {"name": made, "corpus": "sample", "first": True})


def training(
    verb: str, picked: PickedCorpus, name: str, options: Typed, source: str | None, second: str | None, words: str = ""
) -> Recipe:
    """`extend` and `prune` start from a `source`, and may be measured on a `second` corpus too."""
    if words:
        options = options | {"words": str(uploads.words_file(words))}
    with blamed_on("name"):
        saved.check_new_name("tokenizers", name)
    made = refs.promise(name)
    commands = [command(verb, *filter(None, [source]), corpus=picked.ref, **options, name=made)]
    if not source:
        chosen_method(MergingOptions.from_words(options)).check(*blank_tokenizer(VocabularyOptions.from_words(options)))
    elif verb == "prune":
        plan_pruning(saved.opened(source), PruningOptions.from_words(options))
    else:
        (old := saved.opened(source)).require(Edit.EXTEND)
        additions.read_additions(old, extension := ExtensionOptions.from_words(options))
        if extension.add:
            chosen_method(MergingOptions.from_words(options)).check(old, old.vocab_size + extension.add)
    if source and second:
        commands.append(command("compare", corpus=second, tokenizers=[source, made]))
    context = {"name": made, "corpus": picked.ref, "source": source, "second": second, "dev": options.get("dev")}
    return Recipe("train", f"Making {made}", commands, context)


def choosing(picked: PickedCorpus, name: str, own: list[str], options: Typed) -> Recipe:
    _usable(*own)
    with blamed_on("name"):
        saved.check_new_name("tokenizers", name)
    made = refs.promise(name)
    choose = command("choose", corpus=picked.ref, tokenizers=own, **options, name=made)
    context = {"name": made, "corpus": picked.ref, "tokenizers": own}
    return Recipe("choose", f"Choosing for {picked.ref}", [choose], context)


def sizes_of_new(picked: PickedCorpus, largest: int, pattern: str, sample: Typed, others: list[str]) -> Recipe:
    blank_tokenizer(VocabularyOptions(largest, pattern))
    made = refs.promise(names.free_name("tokenizers", f"{picked.name[:22]}-{largest}"))
    train = command("train", corpus=picked.ref, vocab_size=largest, pattern=pattern, **sample, name=made)
    return _sizes(picked, made, [train], {**sample, "on": "val"}, others)


def sizes_of_existing(picked: PickedCorpus, ref: str, others: list[str]) -> Recipe:
    saved.opened(ref).require(Edit.SWEEP)
    text: Typed = {}
    if picked.own_split(ref):
        text = {"on": "val"}
    elif split := picked.own_split(*others):  # the curve is measured without them, so it must be told their split
        text = {"on": "val", "val_frac": split.val_frac, "seed": split.seed}
    return _sizes(picked, ref, [], text, others)


def _sizes(picked: PickedCorpus, ref: str, before: list[list[str]], text: Typed, others: list[str]) -> Recipe:
    _usable(*others)
    sweep = command("sweep", corpus=picked.ref, tokenizers=[ref], **text, with_train="on" in text, step=STEP)
    points = [command("compare", corpus=picked.ref, tokenizers=[ref, *others], **text)] if others else []
    context = {"name": ref, "corpus": picked.ref, "tokenizers": others, "sweep_step": len(before)}
    return Recipe("sizes", f"Measuring every size of {ref}", [*before, sweep, *points], context)


def comparing(picked: PickedCorpus, tokenizers: list[str], baseline: str, options: Typed) -> Recipe:
    _usable(*tokenizers)
    against = None if baseline == tokenizers[0] else baseline
    compare = command("compare", corpus=picked.ref, tokenizers=tokenizers, **options, baseline=against)
    context = {"corpus": picked.ref, "tokenizers": tokenizers}
    return Recipe("compare", f"Comparing on {picked.ref}", [compare], context)


def counting_tokens(picked: PickedCorpus, tokenizers: list[str], options: Typed) -> Recipe:
    _usable(*tokenizers)
    count = command("count", corpus=picked.ref, tokenizers=tokenizers, **options)
    return Recipe("count", f"Counting {picked.ref}", [count], {"corpus": picked.ref, "tokenizers": tokenizers})


def counting_uses(picked: PickedCorpus, ref: str) -> Recipe:
    count = command("compare", corpus=picked.ref, tokenizers=[ref])
    return Recipe("vocabulary", f"Counting {ref} on {picked.ref}", [count], {"name": ref, "corpus": picked.ref})


def checking(picked: PickedCorpus, ref: str, options: Typed) -> Recipe:
    model = saved.unquoted(options["model"] or "") or None
    options = options | {"model": str(permitted(model)) if model and exists(model) else model}
    check = [*command("check", ref, **options), *corpus_arguments(picked.ref, "--corpus")]
    return Recipe("check", f"Checking {ref}", [check], {"tokenizer": ref, "corpus": picked.ref, "model": model})


def output_folder(typed: str) -> Path:
    with blamed_on("output_dir"):
        if not saved.unquoted(typed):
            raise TokError("Type a folder for the shards.")
        return permitted(saved.unquoted(typed))


def exporting(picked: PickedCorpus, ref: str, folder: str, options: Typed) -> Recipe:
    return _export(picked.ref, ref, output_folder(folder), options)


def plain_export(corpus: str, ref: str) -> Recipe:
    """With every default."""
    return _export(corpus, ref, saved.fresh_export_folder(f"{refs.current_name(corpus)[:18]}-raw"), {})


def _export(corpus: str, ref: str, path: Path, options: Typed) -> Recipe:
    export = command("export", corpus=corpus, tokenizers=[ref], output_dir=path, **options)
    with blamed_on("output_dir"):
        check_replaceable(path, in_the_way(path, kept_files(path, saved.opened(ref))), force=bool(options.get("force")))
    context = {"folder": str(path), "corpus": corpus, "tokenizer": ref}
    return Recipe("export", f"Exporting {corpus} with {ref}", [export, command("verify", str(path))], context)


def inspecting(typed_path: str, tokenizer: str | None, options: Typed) -> Recipe:
    _usable(tokenizer)
    path = saved.absolute_source(typed_path)
    open_shards(permitted(path), options.get("dtype"))  # bare ids need their width, which is asked for at its field
    inspect = command("inspect", path, tokenizers=[tokenizer] if tokenizer else [], **options)
    context = {"path": path, "tokenizer": tokenizer, "dtype": options.get("dtype"), "stamp": freshness.stamp(path)}
    return Recipe("inspect", f"Inspecting {Path(path).name}", [inspect], context)
