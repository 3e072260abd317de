"""The plan of a corpus: an ordered list of parts, whose bounds never depend on the number of threads."""

import codecs
import math
from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

from tok.base.errors import TokError
from tok.base.files import digest
from tok.base.frames import ArrowTable
from tok.base.messages import quoted
from tok.base.paths import permit_remote, permitted
from tok.base.redaction import shown
from tok.corpus.corpus import STANDARD_INPUT, Corpus
from tok.corpus.parallel.alignment import parts_by_group
from tok.corpus.parts import Dataset, Files, LineRange, Part, Records, RowGroups, Source, is_row
from tok.corpus.readers import arrow, jsons
from tok.corpus.shares import Mix
from tok.corpus.sources.listing import File, is_url, list_files
from tok.corpus.sources.storage import can_be_sliced, opened
from tok.corpus.sources.unpacking import SNIFFED_BYTES, kind_of
from tok.corpus.survey import reading, sampling
from tok.corpus.survey.groups import Survey
from tok.options.reading import BenchmarkReading, ChatReading, ReadingOptions
from tok.options.split import USUAL_SEED
from tok.options.workers import WorkerOptions
from tok.pipeline.diagnostics import Diagnostics
from tok.pipeline.documents import Document

PART_BYTES = 4_000_000
QUICK_READ_BYTES = 50_000_000  # so much may be read ahead of a job, in about half a second
_LARGEST_PART_BYTES = 64_000_000
_PARTS_BEFORE_THEY_GROW = 4096  # an export keeps a few files for each
_PARTS_PER_SAMPLE = 64
_LOCAL_THREADS = WorkerOptions()
_ALWAYS_FINGERPRINTED = (
    *("text_column", "group_column", "separator", "encoding", "keep_newlines", "read_as", "max_docs", "max_bytes"),
    *("include", "exclude", "uppercase", "window", "on_error", "dataset", "dataset_config", "dataset_split"),
)


@dataclass(frozen=True)
class Plan:
    corpus: Corpus
    files: list[File]
    parts: list[Part]
    skipped: Diagnostics  # what was left out while the files were listed
    fingerprint: str | None  # of the files and how they are read; None for a stream
    sample: sampling.Sample | None = None  # where --max-bytes leaves out some of the files' text
    _surveys: dict[tuple[int, float], Survey] = field(default_factory=dict, init=False, repr=False, compare=False)

    def survey(self, seed: int, workers: WorkerOptions = _LOCAL_THREADS, enough_bytes: float = math.inf) -> Survey:
        """Survey the corpus. Where its paths tell its groups, only about `enough_bytes` of it are read."""
        if self.size <= enough_bytes or not reading.paths_tell_groups(self.parts):
            enough_bytes = math.inf
        if (seed, enough_bytes) not in self._surveys:
            self._surveys[seed, enough_bytes] = reading.survey(self.parts, seed, workers, enough_bytes)
        return self._surveys[seed, enough_bytes]

    @property
    def size(self) -> int:
        return sum(part.size for part in self.parts)

    @property
    def is_stream(self) -> bool:
        return not self.files or any(file.is_stream for file in self.files)

    @property
    def keeps_conversations(self) -> bool:
        return self.parts[0].options.keeps_conversations

    @property
    def can_be_reread(self) -> bool:
        return not self.is_stream or isinstance(self.corpus.texts, Sequence | ArrowTable)

    @property
    def scales(self) -> Mapping[str, float]:
        """For a sample, how many times as much text each group has in the whole corpus."""
        return self.sample.scales if self.sample else {}

    @property
    def files_fingerprint(self) -> str | None:
        return _fingerprint(self.files)

    def documents(self) -> Iterator[Document]:
        return (document for part in self.parts for document in part.documents())

    def document(self, part: int, position: int) -> Document:
        return next(islice(self.parts[part].documents(), position, None))

    def record(self) -> dict[str, Any]:
        """Return what a result stores of its corpus."""
        record: dict[str, Any] = {
            "sources": [shown(_absolute(source)) for source in self.corpus.locations] or self.corpus.description,
            "options": self.corpus.options.changed(),
            "fingerprint": self.fingerprint,
            "files_fingerprint": self.files_fingerprint,
        }
        if self.sample:
            record["sample"] = {"cuts_documents": self.sample.cuts_documents}
        return record

    def nothing_to_read(self, skipped: Diagnostics) -> TokError:
        sources = ", ".join(self.corpus.description)
        if skipped.counts:
            return TokError(f"No text is left of {sources}. Skipped: {quoted(skipped.summary())}")
        return TokError(f"The corpus is empty: {sources} holds no text.")


def make_plan(
    corpus: Corpus,
    *,
    seed: int = USUAL_SEED,
    parallel: str | None = None,
    chat: bool = False,
    every_column: bool = False,
    gitignore: bool = False,
    workers: WorkerOptions = _LOCAL_THREADS,
    mix: Mix | None = None,
) -> Plan:
    """List a corpus's files and divide them into parts.

    `parallel` names the reference group of parallel text. A sample is drawn by the shares of `mix`, if there is one.
    """
    options = ChatReading(**vars(corpus.options)) if chat else corpus.options
    if every_column:
        options = BenchmarkReading(**vars(options))
    skipped = Diagnostics()
    files = list_files(corpus.locations, options, skipped, gitignore=gitignore)
    budget, unsampled = options.max_bytes, replace(options, max_bytes=None)
    if parallel is not None:
        parts = parts_by_group(files, parallel, options, skipped)
    elif options.dataset:
        permit_remote(options.dataset)
        parts = [_stream(Dataset(options.dataset), unsampled)]
    elif corpus.texts is not None:
        parts = [_stream(Records(corpus.texts), unsampled)]
    elif any(file.is_stream for file in files):
        parts = [_stream(Files(tuple(files)), unsampled)]
    else:
        parts = _first_rows(list(_divide_into_parts(files, unsampled, budget)), options.max_docs)
    fingerprint = None
    if of_files := _fingerprint(files):
        groups = [file.group for file in files]
        shares = [mix] if isinstance(mix, float | int) else sorted((mix or {}).items())
        sampled_with = budget and ("surveyed", seed, *shares)
        fingerprint = digest(of_files, groups, _fingerprinted(options), sampled_with, parallel)
    plan = Plan(corpus, files, _numbered(parts), skipped, fingerprint)
    if not parts:
        raise plan.nothing_to_read(skipped)
    return _sampled(plan, budget, seed, workers, mix) if budget else plan


def limited_to(corpus: Corpus, max_bytes: int | None) -> Corpus:
    limited = copy(corpus)
    limited.options = replace(corpus.options, max_bytes=max_bytes)
    return limited


def limited_plan(corpus: Corpus, max_bytes: int, seed: int, workers: WorkerOptions, mix: Mix | None) -> Plan:
    """Plan to read at most `max_bytes`, unless the corpus has a limit of its own."""
    if corpus.options.max_bytes:
        return make_plan(corpus, seed=seed, workers=workers, mix=mix)
    plan = make_plan(limited_to(corpus, max_bytes), seed=seed, workers=workers, mix=mix)
    return make_plan(corpus) if plan.can_be_reread and not plan.sample else plan


def _sampled(plan: Plan, budget: int, seed: int, workers: WorkerOptions, mix: Mix | None) -> Plan:
    if not plan.can_be_reread:
        return replace(plan, parts=[Part(sampling.Beginning(part, budget), part.options, 0) for part in plan.parts])
    if sample := sampling.sample(plan.parts, budget, seed, workers, mix):
        return replace(plan, parts=_numbered(sample.parts), sample=sample)
    return plan


def _numbered(parts: list[Part]) -> list[Part]:
    return [replace(part, index=index) for index, part in enumerate(parts)]


def _fingerprinted(options: ReadingOptions) -> dict[str, Any]:
    """Return the options that a fingerprint covers. Newer ones count only when set, so stored fingerprints match."""
    return {name: getattr(options, name) for name in _ALWAYS_FINGERPRINTED} | options.changed()


def _absolute(location: str) -> str:
    return location if is_url(location) or location == STANDARD_INPUT else str(permitted(location))


def _fingerprint(files: list[File]) -> str | None:
    if files and all(file.stamp for file in files):
        return digest([(file.path, file.size, file.stamp) for file in files])
    return None


def _stream(source: Source, options: ReadingOptions) -> Part:
    return Part(source, options, 0, max_rows=options.max_docs)


def _divide_into_parts(files: list[File], options: ReadingOptions, sample_bytes: int | None) -> Iterator[Part]:
    """Join small files and slice large ones, so that the parts are of about one size."""
    total = sum(file.size or 0 for file in files)
    target = min(max(PART_BYTES, total // _PARTS_BEFORE_THEY_GROW), _LARGEST_PART_BYTES)
    if sample_bytes:  # many small parts make a fairer sample
        target = min(target, max(sample_bytes // _PARTS_PER_SAMPLE, total // 100_000, PART_BYTES))
    small: list[File] = []
    size = 0
    for file in files:
        file_size = target if file.size is None else file.size
        if small and size + file_size > target:
            yield Part(Files(tuple(small)), options, size)
            small, size = [], 0
        if file_size > target and (slices := _slices(file, options, target)):
            yield from slices
        else:
            small.append(file)
            size += file_size
    if small:
        yield Part(Files(tuple(small)), options, size)


def _slices(file: File, options: ReadingOptions, target: int) -> list[Part]:
    """Return a large file as several parts, or none if its format does not let a reader start in the middle."""
    kind, size = kind_of(file.name, options), file.size or 0
    try:
        if kind == ("parquet", None) and can_be_sliced(file):
            return _row_group_parts(file, options, target)
        if kind in (("jsonl", None), ("json", None)) and not file.is_remote and _holds_utf8_lines(file, options):
            ranges = [LineRange(file, start, min(start + target, size)) for start in range(0, size, target)]
            return [Part(lines, options, lines.end - lines.start) for lines in ranges]
    except Exception:
        pass  # reading it whole meets the same fault, and reports or skips it like any other
    return []


def _holds_utf8_lines(file: File, options: ReadingOptions) -> bool:
    with opened(file) as stream:
        head = stream.read(SNIFFED_BYTES)
    is_utf8 = codecs.lookup(options.encoding).name == "utf-8" and b"\0" not in head  # JSON in UTF-16 is full of NULs
    return is_utf8 and (b"\n" in head or b"\r" not in head) and jsons.holds_lines(head.decode("utf-8-sig", "replace"))


def _row_group_parts(file: File, options: ReadingOptions, target: int) -> list[Part]:
    with opened(file, seekable=True) as stream:
        sizes = arrow.row_group_sizes(stream)
    total = max(1, sum(sizes))
    parts = []
    first = size = 0
    for end, group_size in enumerate(sizes, 1):
        size += group_size
        if size >= target or end == len(sizes):
            parts.append(Part(RowGroups(file, range(first, end)), options, (file.size or 0) * size // total))
            first, size = end, 0
    return parts


def _first_rows(parts: list[Part], wanted: int | None) -> list[Part]:
    """Keep the parts that hold the first `wanted` rows.

    Counting them here costs a second reading of these rows, but leaves every part independent of the others.
    """
    if wanted is None:
        return parts
    for index, part in enumerate(parts):
        limited = replace(part, max_rows=wanted)
        wanted -= sum(map(is_row, limited.rows()))
        if wanted == 0:
            return [*parts[:index], limited]
    return parts
