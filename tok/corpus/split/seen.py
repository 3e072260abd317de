"""What text a tokenizer has seen. A corpus is known by its content, so a rename or another format is no disguise."""

import heapq
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from tok.base.errors import TokError
from tok.base.files import digest
from tok.corpus.plan import QUICK_READ_BYTES, Plan
from tok.corpus.sources.listing import File
from tok.corpus.split.rules import Split, stored_split
from tok.options.groups import USUAL_SEED
from tok.pipeline.corpus_stats import CorpusStats

_FILES_KEPT, _HEAD_BYTES = 32, 16_000
_LEAST_SHARED = 0.05  # of either corpus. Unrelated ones share less: a licence, some boilerplate
# With other values of any other option, the same files hold other documents.
_ONLY_SELECT = {"group_column", "max_docs", "max_bytes", "include", "exclude", "on_error"}


@dataclass
class CorpusSignature:
    """A corpus, to be recognised. Before any pass over it, a small one is surveyed."""

    plan: Plan
    known_census: CorpusStats | None = None

    @cached_property
    def files(self) -> dict[str, int]:
        """Sizes, by a digest of each file's beginning. Which files are chosen does not depend on their names."""
        stored = (file for file in self.plan.files if file.size)
        chosen = heapq.nsmallest(_FILES_KEPT, stored, key=lambda file: digest(file.size))
        return {digest(_beginning(file))[:16]: file.size or 0 for file in chosen}

    @cached_property
    def census(self) -> CorpusStats:
        if self.known_census is None and self.plan.can_be_reread and self.plan.size <= QUICK_READ_BYTES:
            return self.plan.survey(USUAL_SEED).stats()
        return self.known_census or CorpusStats()


def _beginning(file: File) -> object:
    if file.is_remote:
        return file.name, file.size
    try:
        with Path(file.path).open("rb") as stream:
            return stream.read(_HEAD_BYTES)
    except OSError:  # reading the corpus reports it, or skips it
        return file.path


@dataclass(frozen=True)
class TrainingRun:
    """One training, extension or pruning."""

    kind: str
    corpus: dict[str, Any]  # as `Plan.record` has it
    split: Split
    bytes: int | None = None
    files: dict[str, int] = field(default_factory=dict)
    marks: str | None = None  # of the documents that it was trained on, in hex; the first release kept none
    highest_mark: str = ""

    @classmethod
    def to(cls, sighting: CorpusSignature, kind: str, split: Split) -> Self:
        census = sighting.census
        marks = " ".join(f"{mark:x}" for mark, is_trained_on in census.signature.items() if is_trained_on)
        return cls(kind, sighting.plan.record(), split, census.bytes, sighting.files, marks, f"{census.highest_hash:x}")

    def is_of(self, sighting: CorpusSignature) -> bool:
        return self._has_its_files(sighting) or self._has_its_documents(sighting)

    def is_cut_alike(self, sighting: CorpusSignature) -> bool:
        """False where a sample cut documents on one occasion only. An excerpt is not split as its document is."""
        own, given = self.corpus, sighting.plan.record()
        if not any(each.get("sample", {}).get("cuts_documents") for each in (own, given)):
            return True
        is_same_sample = own["fingerprint"] == given["fingerprint"]
        return is_same_sample and own["options"].get("max_bytes") == given["options"].get("max_bytes")

    def spares(self, sighting: CorpusSignature, split: Split) -> bool:
        """Whether it is sure to have been kept from what `split` holds out of the corpus."""
        if not self.is_cut_alike(sighting):
            return False
        own, given = self.corpus["options"], sighting.plan.corpus.options.changed()
        reads_alike = all(own.get(name) == given.get(name) for name in {*own, *given} - _ONLY_SELECT)
        return split.is_within(self.split) and (reads_alike or self._has_its_documents(sighting))

    def _has_its_files(self, sighting: CorpusSignature) -> bool:
        plan = sighting.plan
        if not plan.files or self.corpus["options"].get("text_column") != plan.record()["options"].get("text_column"):
            return False
        if self.marks is None:
            is_named_alike = self.corpus["sources"] == plan.record()["sources"]
            has_same_files = self.corpus["files_fingerprint"] == (plan.files_fingerprint or "")
            return not plan.is_stream and (is_named_alike or has_same_files)
        shared = self.files.keys() & sighting.files.keys()
        return any(
            sum(map(sizes.__getitem__, shared)) > _LEAST_SHARED * sum(sizes.values())
            for sizes in (self.files, sighting.files)
        )

    def _has_its_documents(self, sighting: CorpusSignature) -> bool:
        census = sighting.census
        if self.marks is None:
            return bool(self.bytes) and self.bytes == census.bytes
        highest = min(int(self.highest_mark, 16), census.highest_hash)
        own = {mark for mark in (int(mark, 16) for mark in self.marks.split()) if mark <= highest}
        theirs = {mark for mark in census.signature if mark <= highest}
        return len(own & theirs) > _LEAST_SHARED * min(len(own), len(theirs))


@dataclass(frozen=True)
class Seen:
    exposures: tuple[TrainingRun, ...] = ()

    @classmethod
    def in_record(cls, record: Mapping[str, Any]) -> Self:
        """From a tokenizer's `training`."""
        try:
            stored = record["seen"] if "seen" in record else _implied(record)
            return cls(tuple(TrainingRun(**{**each, "split": stored_split(each["split"])}) for each in stored))
        except (KeyError, TypeError) as error:
            raise TokError(f"The tokenizer's training.json is damaged ({type(error).__name__}: {error}).") from None

    def after(self, exposure: TrainingRun) -> list[dict[str, Any]]:
        """For the record of the tokenizer that is made from this one."""
        return [asdict(each) for each in (*self.exposures, exposure)]

    def has_seen(self, sighting: CorpusSignature, held_out_by: Split | None = None) -> bool:
        """Whether it may have learned from this corpus, or from the text that a split holds out of it."""
        of_this_corpus = (each for each in self.exposures if each.is_of(sighting))
        return any(not (held_out_by and each.spares(sighting, held_out_by)) for each in of_this_corpus)


def _implied(record: Mapping[str, Any]) -> list[dict[str, Any]]:
    """The first release recorded the last corpus only."""
    if "corpus" not in record:
        return []
    size = record["train"]["bytes"] + record["val"]["bytes"] if "train" in record else None
    return [{"kind": record["kind"], "corpus": record["corpus"], "split": record["split"], "bytes": size}]
