"""What an export will hold of each group, estimated from a sample of the corpus."""

from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple, TypeVar

from tok.base import progress
from tok.corpus.documents import Document, Skipped
from tok.corpus.parts import Part
from tok.corpus.shares import check_named, left_out
from tok.corpus.split.default_rule import groups_of
from tok.corpus.split.rules import SIDES, Split
from tok.corpus.tasks import SplitCorpus
from tok.options.exporting import MixOptions
from tok.shards.layout import Layout
from tok.shards.mixing.quotas import quotas, repetition_warnings
from tok.tokenizer.compiled.bulk_encoder import BulkEncoder

Item = TypeVar("Item")

_PARTS_READ = 12
_MOST_KINDS_READ = 32
_BATCH_BYTES = 4_000_000
_BYTES_A_PART = 16_000_000
_ENCODED_ONE_IN = 16  # of each document's bytes, where a group has plenty
_LEAST_ENCODED_BYTES = 50_000  # of a group in a batch


@dataclass
class Supply:
    """The tokens that each group has on each side, marks included."""

    train: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    val: dict[str, float] = field(default_factory=lambda: defaultdict(float))

    def add(self, other: "Supply", scale: float) -> None:
        for name in other.train:
            self.train[name] += scale * other.train[name]
            self.val[name] += scale * other.val[name]


@dataclass
class GroupForecast:
    available: int  # training tokens in the corpus
    tokens: int  # training tokens in the export
    share: float
    epochs: float
    val_tokens: int
    disk_bytes: int


@dataclass
class Forecast:
    """What a dry run gives. Every figure is an estimate."""

    groups: dict[str, GroupForecast]
    tokens: int
    val_tokens: int
    disk_bytes: int
    warnings: list[str]
    notes: list[str]
    estimated: bool = True

    @property
    def all_tokens(self) -> int:
        return self.tokens + self.val_tokens


def forecast(supply: Supply, options: MixOptions, layout: Layout) -> Forecast:
    available = {name: round(tokens) for name, tokens in supply.train.items()}
    wanted, groups = quotas(options, available), {}
    total = sum(wanted.values())
    for name, tokens in wanted.items():
        val, epochs = round(supply.val[name]), tokens / max(1, available[name])
        disk = (tokens + val) * layout.dtype.itemsize
        groups[name] = GroupForecast(available[name], tokens, tokens / max(1, total), epochs, val, disk)
    held_out = sum(group.val_tokens for group in groups.values())
    warnings = repetition_warnings({name: group.epochs for name, group in groups.items()})
    disk = sum(group.disk_bytes for group in groups.values())
    return Forecast(groups, total, held_out, disk, warnings, left_out(options.mix, available))


def estimate_supply(corpus: SplitCorpus, encoder: BulkEncoder, marks: int, named: Collection[str] = ()) -> Supply:
    """Where only the rows tell the groups, and the sample lacks one that is `named`, all of the corpus is read."""
    progress.report("Sampling")
    plan = corpus.plan
    kinds: dict[frozenset[str], list[Part]] = defaultdict(list)  # parts whose files lie alike are taken to be alike
    for part in plan.parts:
        kinds[frozenset(file.group for file in part.source.files)].append(part)

    def read(chosen: list[Part], *, whole: bool) -> dict[int, _Look]:
        look = partial(_look, encoder, corpus.split, marks, whole or not plan.can_be_reread)
        looks = map(look, chosen) if len(chosen) == 1 else corpus.map(look, chosen)  # an iterable keeps to its thread
        return {part.index: found for found, part in zip(looks, chosen, strict=True)}

    each = max(1, _PARTS_READ // len(kinds))
    sample = [part for alike in _spread(list(kinds.values()), _MOST_KINDS_READ) for part in _spread(alike, each)]
    supply = _scaled_up(kinds.values(), read(sample, whole=False))
    if set(named) - supply.train.keys() and plan.can_be_reread and None in map(groups_of, plan.parts):
        supply = _scaled_up(kinds.values(), read(plan.parts, whole=True))
    if not supply.train:
        raise plan.nothing_to_read(Skipped())
    check_named(named, supply.train)
    return supply


def _spread(items: list[Item], count: int) -> list[Item]:
    count = min(count, len(items))
    return [items[(2 * step + 1) * len(items) // (2 * count)] for step in range(count)]


class _Look(NamedTuple):
    supply: Supply
    stored_bytes: int  # that were read for it


def _scaled_up(kinds: Collection[list[Part]], looks: dict[int, _Look]) -> Supply:
    total, usual = Supply(), Counter[str]()
    for supply, stored in looks.values():
        usual.update(train=round(sum(supply.train.values())), val=round(sum(supply.val.values())), stored=stored)
    for parts in kinds:
        size, own = sum(part.size for part in parts), [looks[part.index] for part in parts if part.index in looks]
        if own or not (names := groups_of(parts[0])):
            own = own or list(looks.values())
            read = sum(look.stored_bytes for look in own)
            for look in own:
                total.add(look.supply, size / read if read else 1)
        else:
            alike = Supply(dict.fromkeys(sorted(names), usual["train"]), dict.fromkeys(names, usual["val"]))
            total.add(alike, size / len(names) / max(1, usual["stored"]))
    return total


def _look(encoder: BulkEncoder, split: Split, marks: int, whole: bool, part: Part) -> _Look:
    supply, size = Supply(), 0
    read: list[int] = []
    for batch in part.batches(_BATCH_BYTES, read.append, compiled=True):
        if size >= _BYTES_A_PART and read and part.size and not whole:  # a slice of a file says nothing until it ends
            return _Look(supply, min(part.size, sum(read) * size // (size + _size(batch.documents))))
        size += _size(batch.documents)
        batch = split.divided(batch)
        rates = {name: _tokens_a_byte(encoder, own) for name, own in _by_group(batch.documents).items()}
        found = Supply(dict.fromkeys(rates, 0), dict.fromkeys(rates, 0))
        for side, tokens in zip(SIDES, (found.train, found.val), strict=True):
            for name, own in _by_group(batch.side(side).values()).items():
                tokens[name] = rates[name] * _size(own) + marks * len(own)
        supply.add(found, 1)
    return _Look(supply, part.size)


def _size(documents: list[Document]) -> int:
    return sum(len(document.data) for document in documents)


def _by_group(documents: Collection[Document]) -> dict[str, list[Document]]:
    groups = defaultdict(list)
    for document in documents:
        groups[document.group].append(document)
    return groups


def _tokens_a_byte(encoder: BulkEncoder, documents: list[Document]) -> float:
    """From a stretch in the middle of each document, as long as its share of the text; or from a few short ones."""
    size = _size(documents)
    share = max(1 / _ENCODED_ONE_IN, min(1, _LEAST_ENCODED_BYTES / max(1, size)))
    is_short = size < 4000 * len(documents)
    sample = documents[:: round(1 / share)] if is_short else [_middle(document, share) for document in documents]
    return len(encoder.encode(sample).ids) / max(1, _size(sample))


def _middle(document: Document, share: float) -> Document:
    spare = int(len(document.data) * (1 - share) / 2)
    return document._replace(data=document.data[spare : len(document.data) - spare].decode(errors="ignore").encode())
