"""Turns a count into the tables that the Compare page shows."""

import os
from pathlib import Path

import pandas

from tok.analysis.count.result import Count
from tok.app.logic.field_names import in_app_words
from tok.pipeline.diagnostics import UNREADABLE


def tokens_table(count: Count) -> tuple[str, pandas.DataFrame]:
    """Return the folder that holds every file, and a table of the tokens in each file or group, named below it."""
    rows = count.rows()
    folder = ""
    if count.by == "file" and rows and all(map(os.path.isabs, rows)):
        folder = os.path.commonpath([Path(name).parent for name in rows]).rstrip(os.sep)
    names = [name.removeprefix(f"{folder}{os.sep}") for name in rows] if folder else list(rows)
    tokenizers = [result.tokenizer for result in count.results]
    return folder, pandas.DataFrame(list(rows.values()), pandas.Index(names, name=count.by), tokenizers)


def skipped_table(count: Count, folder: str) -> pandas.DataFrame:
    """Return a row for each thing that was skipped, named below `folder`. What could not be read comes first."""
    rows = []
    for reason in sorted(count.skipped.counts, key=lambda reason: reason not in UNREADABLE):
        examples = [in_app_words(example) for example in count.skipped.examples[reason]]
        if folder:
            examples = [example.replace(f"{folder}{os.sep}", "") for example in examples]
        if more := count.skipped.counts[reason] - len(examples):
            examples.append(f"and {more:,} more")
        rows += [(in_app_words(reason), example) for example in examples]
    return pandas.DataFrame(rows, columns=["Why", "What"])
