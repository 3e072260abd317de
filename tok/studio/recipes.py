"""The job that each of the app's buttons starts."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from tok.analysis.adviser import STEP
from tok.api import names
from tok.base.paths import permitted
from tok.corpus.corpus import Corpus
from tok.corpus.split.default_rule import own_split
from tok.corpus.split.rules import Split
from tok.corpus.split.seen import Seen
from tok.options.groups import SplitOptions
from tok.studio import library
from tok.studio.command_lines import command
from tok.workspace import store

if TYPE_CHECKING:
    from tok.studio.estimates import Survey

Typed = dict[str, Any]  # options by name, as a form holds them

_FIRST_SIZE = 8192


class Recipe(NamedTuple):
    kind: str  # which page shows it
    title: str
    commands: list[list[str]]
    context: dict[str, Any]  # whatever that page needs to show the result


@dataclass(frozen=True)
class PickedCorpus:
    name: str
    corpus: Corpus
    survey: "Survey"

    def has_trained(self, tokenizer: str) -> bool:
        return _seen_by(tokenizer).has_seen(self.survey.sighting)

    def first_trained(self, tokenizers: list[str]) -> str | None:
        return next(filter(self.has_trained, tokenizers), None)

    def own_split(self, tokenizer: str) -> Split | None:
        """The split that held some of this corpus out from the tokenizer, which commands then use unasked."""
        return own_split(self.survey.sighting, SplitOptions(), [_seen_by(tokenizer)])


def _seen_by(tokenizer: str) -> Seen:
    return Seen.in_record(library.tokenizer_record(tokenizer))


def first_tokenizer() -> Recipe:
    name = names.free_name("tokenizers", "sample-bpe")
    train = command("train", corpus=library.corpus("sample"), vocab_size=_FIRST_SIZE, name=name)
    return Recipe("train", f"Training {name}", [train], {"name": name, "corpus": "sample", "first": True})


def training(
    verb: str, picked: PickedCorpus, name: str, options: Typed, source: str | None, second: str | None
) -> Recipe:
    """`extend` and `prune` start from a `source`, and may be measured on a `second` corpus too."""
    names.check_name("tokenizers", name)
    store.check_unused("tokenizers", name)
    named = [library.tokenizer_reference(source)] if source else []
    commands = [command(verb, *named, corpus=picked.corpus, **options, name=name)]
    if source and second:
        commands.append(command("compare", corpus=library.corpus(second), tokenizers=[source, name]))
    context = {"name": name, "corpus": picked.name, "source": source, "second": second}
    return Recipe("train", f"Making {name}", commands, context)


def sizes_of_new(picked: PickedCorpus, largest: int, pattern: str, sample: Typed, others: list[str]) -> Recipe:
    name = names.free_name("tokenizers", f"{picked.name[:22]}-{largest}")
    train = command("train", corpus=picked.corpus, vocab_size=largest, pattern=pattern, name=name, **sample)
    return _sizes(picked, name, [train], {**sample, "on": "val"}, others)


def sizes_of_existing(picked: PickedCorpus, name: str, others: list[str]) -> Recipe:
    return _sizes(picked, name, [], {"on": "val"} if picked.own_split(name) else {}, others)


def _sizes(picked: PickedCorpus, name: str, before: list[list[str]], text: Typed, others: list[str]) -> Recipe:
    sweep = command("sweep", corpus=picked.corpus, tokenizers=[name], **text, with_train="on" in text, step=STEP)
    points = [command("compare", corpus=picked.corpus, tokenizers=[name, *others], **text)] if others else []
    context = {"name": name, "corpus": picked.name, "sweep_step": len(before)}
    return Recipe("sizes", f"Measuring every size of {name}", [*before, sweep, *points], context)


def comparing(picked: PickedCorpus, tokenizers: list[str], baseline: str, options: Typed) -> Recipe:
    against = None if baseline == tokenizers[0] else library.tokenizer_reference(baseline)
    compare = command("compare", corpus=picked.corpus, tokenizers=tokenizers, **options, baseline=against)
    context = {"corpus": picked.name, "tokenizers": tokenizers}
    return Recipe("compare", f"Comparing on {picked.name}", [compare], context)


def counting(picked: PickedCorpus, name: str) -> Recipe:
    count = command("compare", corpus=picked.corpus, tokenizers=[name])
    return Recipe("vocabulary", f"Counting {name} on {picked.name}", [count], {"name": name, "corpus": picked.name})


def exporting(picked: PickedCorpus, name: str, folder: str, options: Typed) -> Recipe:
    path = permitted(folder)
    export = command("export", corpus=picked.corpus, tokenizers=[name], output_dir=path, **options)
    context = {"folder": str(path), "corpus": picked.name}
    return Recipe("export", f"Exporting {picked.name} with {name}", [export, command("verify", str(path))], context)


def inspecting(typed_path: str, tokenizer: str | None, options: Typed) -> Recipe:
    path = library.absolute_source(typed_path)
    inspect = command("inspect", path, tokenizers=[tokenizer] if tokenizer else [], **options)
    context = {"path": path, "tokenizer": tokenizer, "dtype": options.get("dtype")}
    return Recipe("inspect", f"Inspecting {Path(path).name}", [inspect], context)
