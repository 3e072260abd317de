"""A folder of code holds files such as `package.json`, which are named like tables and are not."""

from copy import deepcopy
from dataclasses import replace

from tok.base.errors import TokError
from tok.base.spelling import shown
from tok.corpus.documents import Place, note
from tok.corpus.parts import Files, Part
from tok.corpus.plan import Plan
from tok.corpus.sources.listing import File
from tok.corpus.sources.unpacking import kind_of
from tok.options.groups import ReadingOptions

_SAY_NOTHING_OF_TABLES = {"include", "exclude", "on_error", "keep_newlines"}
_READ_AS_TEXT = "Files counted as text, since they have no text column"
_READ_AS_ROWS = "Files counted as tables, by their rows' text alone (--read-as text counts all of a file)"


def tables_among_text(plan: Plan) -> list[File]:
    """The JSON, CSV and TSV files that were found beside text files."""
    formats = {file: kind_of(file.name, plan.corpus.options).format for file in plan.files if not file.was_named}
    return [file for file in formats if formats[file] in ("json", "csv", "tsv")] if "text" in formats.values() else []


def with_other_tables_as_text(plan: Plan) -> Plan:
    """Of the tables among text files, those that give no document are read as text. Notes say which is which."""
    options = plan.corpus.options
    if options.changed().keys() - _SAY_NOTHING_OF_TABLES or not (tables := tables_among_text(plan)):
        return plan
    others = {file for file in tables if not _gives_a_document(file)}
    skipped = deepcopy(plan.skipped)
    for how, files in ((_READ_AS_TEXT, others), (_READ_AS_ROWS, set(tables) - others)):
        if files:
            skipped.add(note(how, Place(shown(min(file.path for file in files))), len(files)))
    parts = [
        Part(Files((file,)), replace(options, read_as="text"), file.size or 0) for file in tables if file in others
    ]
    for part in plan.parts:
        if others.isdisjoint(part.source.files):
            parts.append(part)
        elif rest := tuple(file for file in part.source.files if file not in others):
            parts.append(Part(Files(rest), options, sum(file.size or 0 for file in rest)))
    return replace(plan, parts=[replace(part, index=index) for index, part in enumerate(parts)], skipped=skipped)


def _gives_a_document(file: File) -> bool:
    try:
        return any(Part(Files((file,)), ReadingOptions(), 0).documents())
    except TokError:
        return False
