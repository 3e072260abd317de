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


def with_other_tables_as_text(plan: Plan) -> Plan:
    """JSON, CSV and TSV files that were found among text files and give no document are read as text."""
    options = plan.corpus.options
    formats = {file: kind_of(file.name, options).format for file in plan.files if not file.was_named}
    if "text" not in formats.values() or options.changed().keys() - _SAY_NOTHING_OF_TABLES:
        return plan
    others = {file for file in formats if formats[file] in ("json", "csv", "tsv") and not _gives_a_document(file)}
    if not others:
        return plan
    skipped = deepcopy(plan.skipped)
    skipped.add(note(_READ_AS_TEXT, Place(shown(min(file.path for file in others))), len(others)))
    parts = [
        Part(Files((file,)), replace(options, read_as="text"), file.size or 0) for file in formats if file in others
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
