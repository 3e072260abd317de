"""A count as a page shows it."""

import os
from pathlib import Path

import pandas

from tok.analysis.count.counting import Count
from tok.app.field_names import in_app_words
from tok.pipeline.documents import UNREADABLE


def by_place(count: Count) -> tuple[str, pandas.DataFrame]:
    """The folder that holds every file, and the tokens of each file or group, by its name below that."""
    rows = count.rows()
    is_on_disk = count.by == "file" and rows and all(map(os.path.isabs, rows))
    folder = os.path.commonpath([Path(name).parent for name in rows]).rstrip(os.sep) if is_on_disk else ""
    names = pandas.Index([name.removeprefix(f"{folder}{os.sep}") if folder else name for name in rows], name=count.by)
    return folder, pandas.DataFrame(list(rows.values()), names, [each.tokenizer for each in count.results])


def left_out(count: Count, folder: str) -> pandas.DataFrame:
    """A row for each thing that was skipped, by its name below `folder`. What could not be read comes first."""
    rows = []
    for reason in sorted(count.skipped.counts, key=lambda reason: reason not in UNREADABLE):
        why, examples = in_app_words(reason), [in_app_words(each) for each in count.skipped.examples[reason]]
        rows += [(why, example.replace(f"{folder}{os.sep}", "") if folder else example) for example in examples]
        if more := count.skipped.counts[reason] - len(examples):
            rows.append((why, f"and {more:,} more"))
    return pandas.DataFrame(rows, columns=["Why", "What"])
