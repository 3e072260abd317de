"""A comparison as a file: CSV, JSON, or one HTML report that needs no network."""

from collections.abc import Callable, Collection, Iterator
from html import escape
from pathlib import Path
from typing import Any

from tok.analysis.compare.result import Comparison
from tok.analysis.measure.metrics import CAVEAT
from tok.base.errors import TokError
from tok.base.files import to_json, write_file
from tok.base.messages import opt
from tok.base.ownership import not_written_by_tok
from tok.base.paths import permitted
from tok.base.units import counted
from tok.charts import tables
from tok.charts.palette import Palette

FIGURES_CSS = Path(__file__).with_name("figures.css")
_PAGE_HEAD = '<!doctype html><html lang="en"><meta charset="utf-8">\n<title>Tokenizer '
# A report has no record beside it, so these are how Tok knows its own.
_BEGINNINGS = (
    _PAGE_HEAD.encode(),
    "tokenizer,group,vocab_size,".encode("utf-8-sig"),
    b'{\n  "results": [\n    {\n      "tokenizer": ',
)
_PAGE_CSS = (
    "body{font:15px/1.5 system-ui,sans-serif;color:#1b1f2a;max-width:64rem;margin:2rem auto;padding:0 1rem}"
    ".verdict{font-size:1.2rem;font-weight:600}.warning{border-left:4px solid #e69f00;padding-left:.8rem}"
    "code,li{overflow-wrap:anywhere}pre{white-space:pre-wrap}"
    ".chips bdi{display:inline-block;white-space:pre;background:#e8ecf8;border-radius:3px;margin:1px;padding:0 2px}"
)


def as_csv(comparison: Comparison) -> bytes:
    """Overall rows, whose group is empty, then a row for each tokenizer and group."""
    import pandas

    frame = pandas.concat([comparison.to_frame().convert_dtypes(), comparison.to_frame(by_group=True).convert_dtypes()])
    frame.insert(1, "group", frame.pop("group"))
    return tables.to_csv(frame.astype(object))


def page(subject: str, verdict: str, *parts: str) -> bytes:
    from plotly.offline import get_plotlyjs

    head = [
        f'{_PAGE_HEAD}{subject}</title><link rel="icon" href="data:,">',
        f"<style>{_PAGE_CSS}{FIGURES_CSS.read_text()}</style><script>{get_plotlyjs()}</script>",
        f'<h1>Tokenizer {subject}</h1><p class="verdict">{escape(verdict)}</p>',
    ]
    return "\n".join([*head, *parts]).encode()


def chart_html(chart: Any, title: str) -> str:
    from tok.charts.style import config

    chart.update_layout(template="plotly_white")
    return chart.to_html(full_html=False, include_plotlyjs=False, config=config(title))


def caveats(warnings: list[str], reading: list[str]) -> Iterator[str]:
    yield from (f'<p class="warning">{escape(warning)}</p>' for warning in warnings)
    yield from (f"<p>{escape(line)}</p>" for line in reading)


def as_html(comparison: Comparison) -> bytes:
    from tok.charts.comparison_charts import CAPTIONS, figures

    first, split, palette = comparison.results[0], comparison.split, Palette()
    side = "all text"
    if split:
        side = f"the {comparison.on} split (by {split.by}, {split.val_frac} held out, seed {split.seed})"
    sources = escape(", ".join(comparison.corpus["sources"]))
    charts = (
        f"<h2>{title}</h2><p>{escape(CAPTIONS[title])}</p>" + chart_html(chart, title)
        for title, chart in figures(comparison, palette).items()
    )
    parts = [
        f"<p>Measured on {side} of <code>{sources}</code>: "
        f"{counted(first.documents, 'document')}, {counted(first.bytes, 'byte')}. "
        f"{CAVEAT}</p>",
        *caveats(comparison.warnings, comparison.skipped.lines()),
        tables.figures_html(comparison, palette),
        *charts,
        *([f"<h2>Will it fit?</h2>{tables.lengths_html(comparison.results, palette)}"] if first.lengths else []),
        *_details(comparison),
        "<h2>SHA-256 of each tokenizer's file</h2>",
        *(f"<p>{escape(result.tokenizer)}: <code>{result.sha256}</code></p>" for result in comparison.results),
    ]
    return page("comparison", comparison.verdict, *parts)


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
    path = permitted(name)
    if path.suffix.lower() not in endings:
        raise TokError(f"{opt('report', str(name))} must end in {', '.join(endings)}.")
    if path.exists():
        with path.open("rb") as file:
            if not file.read(200).startswith(_BEGINNINGS):
                raise not_written_by_tok(path.parent, [path.name])
        if not force:
            raise TokError(f"{path} exists. Choose another name, or replace it with {opt('force', True)}.")
    return path


def write_report(comparison: Comparison, path: Path) -> None:
    write_file(path, WRITERS[path.suffix.lower()](comparison))
