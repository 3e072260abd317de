"""Writes a comparison as a CSV, JSON or HTML file, and checks the path that a report is written to."""

from collections.abc import Callable, Collection, Iterator
from html import escape
from pathlib import Path

from tok.analysis.compare.result import Comparison
from tok.analysis.measure.metrics import CAVEAT
from tok.base.errors import TokError
from tok.base.files import to_json, write_file
from tok.base.messages import opt
from tok.base.ownership import not_written_by_tok
from tok.base.paths import permitted
from tok.base.units import counted
from tok.charts import tables
from tok.charts.html_page import PAGE_HEAD, caveats, chart_html, page
from tok.charts.palette import Palette

# A report has no record beside it, so Tok recognises its own by how they begin.
_REPORT_PREFIXES = (
    PAGE_HEAD.encode(),
    "tokenizer,group,vocab_size,".encode("utf-8-sig"),
    b'{\n  "results": [\n    {\n      "tokenizer": ',
)


def as_csv(comparison: Comparison) -> bytes:
    """Write a row for each tokenizer, with an empty group, and then a row for each tokenizer and group."""
    import pandas

    overall = comparison.to_frame().convert_dtypes()
    by_group = comparison.to_frame(by_group=True).convert_dtypes()
    frame = pandas.concat([overall, by_group])
    frame.insert(1, "group", frame.pop("group"))
    return tables.to_csv(frame.astype(object))


def as_html(comparison: Comparison) -> bytes:
    from tok.charts.comparison_charts import CAPTIONS, figures

    palette = Palette()
    parts = [
        _introduction(comparison),
        *caveats(comparison.warnings, comparison.skipped.lines()),
        tables.figures_html(comparison, palette),
    ]
    for title, chart in figures(comparison, palette).items():
        parts.append(f"<h2>{title}</h2><p>{escape(CAPTIONS[title])}</p>{chart_html(chart, title)}")
    if comparison.results[0].lengths:
        parts.append(f"<h2>Will it fit?</h2>{tables.lengths_html(comparison.results, palette)}")
    parts += _details(comparison)
    parts.append("<h2>SHA-256 of each tokenizer's file</h2>")
    parts += [f"<p>{escape(result.tokenizer)}: <code>{result.sha256}</code></p>" for result in comparison.results]
    return page("comparison", comparison.verdict, *parts)


def _introduction(comparison: Comparison) -> str:
    measured = "all text"
    if split := comparison.split:
        measured = f"the {comparison.on} split (by {split.by}, {split.val_frac} held out, seed {split.seed})"
    sources = escape(", ".join(comparison.corpus["sources"]))
    first = comparison.results[0]
    size = f"{counted(first.documents, 'document')}, {counted(first.bytes, 'byte')}"
    return f"<p>Measured on {measured} of <code>{sources}</code>: {size}. {CAVEAT}</p>"


def _details(comparison: Comparison) -> Iterator[str]:
    import pandas

    if len(comparison.results[0].groups) > 1:
        yield "<h2>Every figure by group</h2>"
        yield tables.frame_html(comparison.to_frame(by_group=True))
    if comparison.differing:
        yield "<h2>Documents on which they differ most</h2>"
        yield "<p>By the ratio of token counts, either way, among up to 10,000 sampled documents.</p>"
        yield tables.frame_html(pandas.DataFrame(map(vars, comparison.differing)))


WRITERS: dict[str, Callable[[Comparison], bytes]] = {".html": as_html, ".csv": as_csv, ".json": to_json}


def report_path(name: str, endings: Collection[str] = WRITERS, *, force: bool) -> Path:
    """Return the path for a report. An existing file is replaced only with `force`, and only if Tok wrote it."""
    path = permitted(name)
    if path.suffix.lower() not in endings:
        raise TokError(f"{opt('report', str(name))} must end in {', '.join(endings)}.")
    if path.exists():
        with path.open("rb") as file:
            if not file.read(200).startswith(_REPORT_PREFIXES):
                raise not_written_by_tok(path.parent, [path.name])
        if not force:
            raise TokError(f"{path} exists. Choose another name, or replace it with {opt('force', True)}.")
    return path


def write_report(comparison: Comparison, path: Path) -> None:
    write_file(path, WRITERS[path.suffix.lower()](comparison))
