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
from tok.options.split import USUAL_SEED
from tok.pipeline.corpus_stats import CorpusStats

_FILES_KEPT, _HEAD_BYTES = 32, 16_000
_LEAST_SHARED = 0.05  # of either corpus. Unrelated ones share less: a licence, some boilerplate
# With other values of any other option, the same files hold other documents.
_SELECTING_OPTIONS = {"group_column", "max_docs", "max_bytes", "include", "exclude", "on_error"}


@dataclass
class CorpusSignature:
    """What a corpus is recognised by: hashes of some files and of some documents.

    Where no pass over the corpus has given its stats yet, a small one is surveyed.
    """

    plan: Plan
    known_stats: CorpusStats | None = None

    @cached_property
    def files(self) -> dict[str, int]:
        """The sizes of some files, by a digest of each one's start. Their names play no part in choosing them."""
        stored = (file for file in self.plan.files if file.size)
        chosen = heapq.nsmallest(_FILES_KEPT, stored, key=lambda file: digest(file.size))
        return {digest(_file_start(file))[:16]: file.size or 0 for file in chosen}

    @cached_property
    def stats(self) -> CorpusStats:
        if self.known_stats is None and self.plan.can_be_reread and self.plan.size <= QUICK_READ_BYTES:
            return self.plan.survey(USUAL_SEED).stats()
        return self.known_stats or CorpusStats()


def _file_start(file: File) -> object:
    if file.is_remote:
        return file.name, file.size
    try:
        with Path(file.path).open("rb") as stream:
            return stream.read(_HEAD_BYTES)
    except OSError:  # reading the corpus reports it, or skips it
        return file.path


@dataclass(frozen=True)
class TrainingRun:
    """One training, extension or pruning. The fields are stored in a tokenizer's `training.json`."""

    kind: str
    corpus: dict[str, Any]  # as `Plan.record` has it
    split: Split
    bytes: int | None = None
    files: dict[str, int] = field(default_factory=dict)
    marks: str | None = None  # hashes of some training documents, in hex; the first release kept none
    highest_mark: str = ""  # every training document with a hash up to this one is among `marks`

    @classmethod
    def of(cls, signature: CorpusSignature, kind: str, split: Split) -> Self:
        """Record a run on a corpus."""
        stats = signature.stats
        hashes = [f"{value:x}" for value, is_trained_on in stats.signature.items() if is_trained_on]
        return cls(
            kind=kind,
            corpus=signature.plan.record(),
            split=split,
            bytes=stats.bytes,
            files=signature.files,
            marks=" ".join(hashes),
            highest_mark=f"{stats.highest_hash:x}",
        )

    def is_of(self, signature: CorpusSignature) -> bool:
        """Whether this run read the corpus, or one that overlaps it."""
        return self._has_its_files(signature) or self._has_its_documents(signature)

    def is_cut_alike(self, signature: CorpusSignature) -> bool:
        """Whether both readings cut documents into the same excerpts, if any. An excerpt is split by its own hash."""
        own, given = self.corpus, signature.plan.record()
        if not any(each.get("sample", {}).get("cuts_documents") for each in (own, given)):
            return True
        is_same_sample = own["fingerprint"] == given["fingerprint"]
        return is_same_sample and own["options"].get("max_bytes") == given["options"].get("max_bytes")

    def excludes_held_out(self, signature: CorpusSignature, split: Split) -> bool:
        """Whether this run is sure not to have trained on what `split` holds out of the corpus."""
        if not self.is_cut_alike(signature):
            return False
        own, given = self.corpus["options"], signature.plan.corpus.options.changed()
        reads_alike = all(own.get(name) == given.get(name) for name in {*own, *given} - _SELECTING_OPTIONS)
        return split.is_within(self.split) and (reads_alike or self._has_its_documents(signature))

    def _has_its_files(self, signature: CorpusSignature) -> bool:
        plan = signature.plan
        if not plan.files or self.corpus["options"].get("text_column") != plan.record()["options"].get("text_column"):
            return False
        if self.marks is None:
            is_named_alike = self.corpus["sources"] == plan.record()["sources"]
            has_same_files = self.corpus["files_fingerprint"] == (plan.files_fingerprint or "")
            return not plan.is_stream and (is_named_alike or has_same_files)
        shared = self.files.keys() & signature.files.keys()
        for sizes in (self.files, signature.files):
            if sum(sizes[key] for key in shared) > _LEAST_SHARED * sum(sizes.values()):
                return True
        return False

    def _has_its_documents(self, signature: CorpusSignature) -> bool:
        stats = signature.stats
        if self.marks is None:
            return bool(self.bytes) and self.bytes == stats.bytes
        highest = min(int(self.highest_mark, 16), stats.highest_hash)
        stored = (int(value, 16) for value in self.marks.split())
        own = {value for value in stored if value <= highest}
        theirs = {value for value in stats.signature if value <= highest}
        return len(own & theirs) > _LEAST_SHARED * min(len(own), len(theirs))


@dataclass(frozen=True)
class Seen:
    """The training runs that made a tokenizer, oldest first."""

    runs: tuple[TrainingRun, ...] = ()

    @classmethod
    def in_record(cls, record: Mapping[str, Any]) -> Self:
        """Read the runs from a tokenizer's training record."""
        try:
            stored = record["seen"] if "seen" in record else _implied(record)
            return cls(tuple(TrainingRun(**{**each, "split": stored_split(each["split"])}) for each in stored))
        except (KeyError, TypeError) as error:
            raise TokError(f"The tokenizer's training.json is damaged ({type(error).__name__}: {error}).") from None

    def after(self, run: TrainingRun) -> list[dict[str, Any]]:
        """Return these runs and one more, for the record of a tokenizer that is made from this one."""
        return [asdict(each) for each in (*self.runs, run)]

    def runs_on(self, signature: CorpusSignature) -> list[TrainingRun]:
        return [run for run in self.runs if run.is_of(signature)]

    def has_seen(self, signature: CorpusSignature, held_out_by: Split | None = None) -> bool:
        """Whether the tokenizer may have trained on this corpus, or on the text that a split holds out of it."""
        runs = self.runs_on(signature)
        if held_out_by is None:
            return bool(runs)
        return not all(run.excludes_held_out(signature, held_out_by) for run in runs)


def _implied(record: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Return the one run that a record of the first release implies, since that kept only the last corpus."""
    if "corpus" not in record:
        return []
    size = record["train"]["bytes"] + record["val"]["bytes"] if "train" in record else None
    return [{"kind": record["kind"], "corpus": record["corpus"], "split": record["split"], "bytes": size}]
