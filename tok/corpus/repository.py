"""Counting a repository, which holds files that nobody meant as a corpus.

`package.json` is named like a table and is not one, and a file that cannot be read must not cost the total.
"""

from copy import copy, deepcopy
from dataclasses import replace
from itertools import islice

from tok.base.errors import TokError
from tok.base.messages import Wording, opt
from tok.base.redaction import shown
from tok.corpus.conversations.rows import are_named_for_training
from tok.corpus.corpus import Corpus
from tok.corpus.parts import Files, Part
from tok.corpus.plan import Plan, make_plan
from tok.corpus.readers.table_columns import MissingColumn, reads_conversations
from tok.corpus.sources.archives import ARCHIVES
from tok.corpus.sources.listing import File, found_at, is_web
from tok.corpus.sources.unpacking import kind_of
from tok.options.reading import ReadingOptions
from tok.pipeline.diagnostics import UNREADABLE_FILE, Place, Skip, note
from tok.pipeline.documents import Document

_MAY_BE_SETTINGS = ("json", "csv", "tsv")
_TABLES = (*_MAY_BE_SETTINGS, "jsonl", "parquet", "arrow")
_SAY_NOTHING_OF_TABLES = {"include", "exclude", "on_error", "keep_newlines", "encoding"}
_ARCHIVE_ROWS_TRIED = 1000
_READ_AS_TEXT = "Files counted as text, since they have no text column"
_READ_AS_ROWS = Wording(
    f"Files counted as tables, by their rows' text alone ({opt('read_as', 'text')} counts all of a file)"
)


def plan_for_counting(corpus: Corpus, *, gitignore: bool) -> Plan:
    """Plan a corpus for `tok count`. In a repository, what cannot be read is skipped and listed."""
    if not is_repository(corpus, gitignore=gitignore):
        return make_plan(corpus, gitignore=gitignore)
    plan = make_plan(skipping_faults(corpus), gitignore=gitignore)
    is_whole = not (plan.is_stream or corpus.options.max_docs or corpus.options.max_bytes)
    return replace(_with_tables_sorted_out(plan) if is_whole else plan, corpus=corpus)


def skipping_faults(corpus: Corpus) -> Corpus:
    """Return the same corpus under `on_error="skip"`."""
    lenient = copy(corpus)
    lenient.options = replace(corpus.options, on_error="skip")
    return lenient


def tables_among_text(plan: Plan) -> list[File]:
    """Return the JSON, CSV and TSV files that were found beside text files."""
    formats = {file: kind_of(file.name, plan.corpus.options).format for file in plan.files if not file.was_named}
    return [file for file in formats if formats[file] in _MAY_BE_SETTINGS] if "text" in formats.values() else []


def is_repository(corpus: Corpus, *, gitignore: bool = False) -> bool:
    """Whether a corpus is a collection of files with text files among them, and not one file or a set of tables."""
    options = replace(corpus.options, on_error="skip")
    archives = []
    for location in corpus.locations:
        for file in [] if is_web(location) else found_at(location, options, gitignore=gitignore):
            if isinstance(file, Skip) or file.is_stream:
                continue
            format = kind_of(file.name, options).format
            if format == "text" and (len(corpus.locations) > 1 or not file.was_named):
                return True
            if format in ARCHIVES and not file.is_remote:
                archives.append(file)
    return bool(archives) and _holds_a_text_file(archives[0], options)


def _holds_a_text_file(archive: File, options: ReadingOptions) -> bool:
    rows = islice(Part(Files((archive,)), options, 0).rows(), _ARCHIVE_ROWS_TRIED)
    return any(isinstance(row, Document) and not row.place.unit for row in rows)


def _with_tables_sorted_out(plan: Plan) -> Plan:
    """Change a plan to read settings as text, tables by their rows, and data with no text column not at all."""
    options, skipped = plan.corpus.options, deepcopy(plan.skipped)
    expects_tables = bool(options.changed().keys() - _SAY_NOTHING_OF_TABLES)
    as_text, as_rows, left_out = [], [], []
    for file in plan.files:
        if (format := kind_of(file.name, options).format) not in _TABLES:
            continue
        wanted = 2 if format == "json" else 1  # one JSON object is no table, even with a key "text"
        documents, fault = _first_documents(file, options, wanted)
        if format in _MAY_BE_SETTINGS and not expects_tables and (documents < wanted or _is_test_data(file, options)):
            as_text.append(file)
        elif not documents and isinstance(fault, MissingColumn):
            left_out.append(file)
            skipped.add(Skip(UNREADABLE_FILE, Place(shown(file.path)), str(fault)))
        else:
            as_rows.append(file)
    for how, files in ((_READ_AS_TEXT, as_text), (_READ_AS_ROWS, as_rows)):
        if files:
            skipped.add(note(how, Place(shown(files[0].path)), len(files)))
    parts = [Part(Files((file,)), replace(options, read_as="text"), file.size or 0) for file in as_text]
    parts += _without(plan.parts, {*as_text, *left_out})
    return replace(plan, parts=[replace(part, index=index) for index, part in enumerate(parts)], skipped=skipped)


def _first_documents(file: File, options: ReadingOptions, most: int) -> tuple[int, BaseException | None]:
    """Return how many documents a table gives, up to `most`, and the fault that stops it sooner."""
    documents = 0
    try:
        for _ in islice(Part(Files((file,)), replace(options, on_error="stop"), 0).documents(), most):
            documents += 1
    except TokError as error:
        return documents, error.__cause__
    return documents, None


def _is_test_data(file: File, options: ReadingOptions) -> bool:
    """Whether its rows pass for conversations only by everyday names for columns, such as `input` and `output`."""
    _, fault = _first_documents(file, replace(options, text_column=None), 1)  # which lists the columns
    names = fault.present if isinstance(fault, MissingColumn) else []
    return reads_conversations(names, options) and not are_named_for_training(names)


def _without(parts: list[Part], files: set[File]) -> list[Part]:
    kept = []
    for part in parts:
        if files.isdisjoint(part.source.files):
            kept.append(part)
        elif rest := tuple(file for file in part.source.files if file not in files):
            kept.append(Part(Files(rest), part.options, sum(file.size or 0 for file in rest)))
    return kept
