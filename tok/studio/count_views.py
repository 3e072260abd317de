"""A count as a page shows it."""

import os
from pathlib import Path

import pandas

from tok.analysis.token_count import Count


def by_place(count: Count) -> tuple[str, pandas.DataFrame]:
    """The folder that holds every file, and the tokens of each file or group, by its name below that."""
    rows = count.rows()
    is_on_disk = count.by == "file" and rows and all(map(os.path.isabs, rows))
    folder = os.path.commonpath([Path(name).parent for name in rows]).rstrip(os.sep) if is_on_disk else ""
    names = pandas.Index([name.removeprefix(f"{folder}{os.sep}") if folder else name for name in rows], name=count.by)
    return folder, pandas.DataFrame(list(rows.values()), names, [each.tokenizer for each in count.results])
