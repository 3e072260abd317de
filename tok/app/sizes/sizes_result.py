"""Shows a finished sweep: the curve, and a slider that reads off any size. Nothing here reads the corpus."""

import streamlit as st

import tok
from tok.analysis.compare.result import Figures
from tok.analysis.measure.metrics import DEFINITIONS
from tok.analysis.sweep.curve import SizeFigures, scope_of
from tok.analysis.sweep.size_reader import SizeReader
from tok.api import names
from tok.app.jobs import command_lines, freshness
from tok.app.logic import saved
from tok.app.sizes import methods_result, size_adviser
from tok.app.state import fields, view
from tok.app.widgets import job_status, show, training_result
from tok.app.widgets.links import link
from tok.base import encoding_path
from tok.base.limits import UINT16_VOCAB_SIZE
from tok.base.units import counted, signed_percent
from tok.charts import size_charts
from tok.charts.tables import to_csv
from tok.requests.measuring import CompareRequest, SweepRequest
from tok.requests.vocabulary import ConvertRequest
from tok.workspace import refs
from tok.workspace.jobs import Job

_SENTENCE = "The interpreter raises an exception whenever the argument is unreadable."
_FIRST_SIZE = 32768


@st.cache_resource(max_entries=4, show_spinner=False)
def _reader(job_id: str, sha256: str, _sweep: "tok.Sweep", _full: "tok.Tokenizer") -> SizeReader:
    return SizeReader(_sweep, _full)


@view.fragment
def result(job: Job) -> None:
    with show.errors():
        if job.finished_steps > job.step_of(SweepRequest):
            _result(job)
        else:
            training_result.result(job)


def _result(job: Job) -> None:
    step = job.step_of(SweepRequest)
    sweep = job_status.result(job, tok.Sweep, step)
    others, bounded = _later_results(job, sweep)
    if sweep.curves:
        methods_result.draw(job, sweep, others, bounded)
        return
    ref = str(job.request(SweepRequest).tokenizer)
    if refs.is_gone(ref):
        return
    full = freshness.unchanged(ref, sweep.sha256 or "")
    name = full.name
    corpus = job.corpus
    reader = _reader(job.id, full.sha256, sweep, full)
    rows = {row.vocab_size: row for row in sweep.sizes}

    detail = f"{counted(len(rows), 'size')}, {scope_of(sweep, refs.last_name(corpus))}"
    show.subtitle(name, detail, show.palette().colour(name))
    verdict = st.empty()  # The verdict comes first, though it depends on the model's fields further down.
    show.warnings(job.warnings())
    show.reading(sweep.skipped)
    if sweep.cut_note:
        show.notice("info", sweep.cut_note)

    left, right = st.columns([3, 2], gap="large")
    with right:
        size = _slider(list(rows))
    row = rows[size]
    with left:
        _chart(sweep, others, row)
    with right:
        _metrics(sweep, row)
        _actions(full, ref, size, corpus)
        _sample_sentence(reader, size)
    if bounded:
        methods_result.bound(bounded, size)
    size_adviser.draw(reader, name, verdict)
    show.download("Download the curve as CSV", lambda: to_csv(sweep.to_frame()), "sizes.csv")
    show.small(encoding_path.describe([(name, sweep.encoding_path)]))


def _chart(sweep: "tok.Sweep", others: list[Figures], row: SizeFigures) -> None:
    place = st.container()  # The chart stands above its switch.
    by_group = len(sweep.group_bytes) > 1 and fields.field(st.toggle, "By group", "by_group", False)
    with place:
        if by_group:
            show.chart(size_charts.curves_by_group(sweep, row), "curve")
            return
        show.chart(size_charts.curve(sweep, others, row, show.palette()), "curve")
        if row.train_bytes_per_token:
            show.small(
                "Where the training line pulls away from the held-out one, the vocabulary is memorising its corpus."
            )


def _metrics(sweep: "tok.Sweep", row: SizeFigures) -> None:
    more_tokens = sweep.sizes[-1].fair_bytes_per_token / row.fair_bytes_per_token - 1
    show.metrics(
        {
            "Bytes per token": f"{row.fair_bytes_per_token:.3f}",
            "Tokens": f"{row.tokens:,}",
            "Tokens vs. the largest size": signed_percent(more_tokens),
            "Type of the ids": "uint16" if row.vocab_size <= UINT16_VOCAB_SIZE else "uint32",
        },
        {
            "Bytes per token": DEFINITIONS["bytes_per_token"],
            "Tokens vs. the largest size": "How many more tokens the same text takes than at the largest size.",
            "Type of the ids": "The smallest integer type that holds every id. Shards of uint16 are half as large.",
        },
    )


def _sample_sentence(reader: SizeReader, size: int) -> None:
    tokens = reader.tokens(fields.text("A sample sentence", "sentence", _SENTENCE), size)
    show.tokens(tokens)
    show.small(f"{counted(len(tokens), 'token')}. The last ones added at this size:")
    show.tokens(reader.last_added(size, 12))


def _later_results(job: Job, sweep: "tok.Sweep") -> tuple[list[Figures], "tok.Sweep | None"]:
    """Return the other tokenizers' figures and the sweep with the bound, as far as the job has finished them."""
    others, bounded = [], None
    swept = job.request(SweepRequest).tokenizer
    for step, request in enumerate(job.requests[: job.finished_steps]):
        if isinstance(request, CompareRequest):
            results = job_status.result(job, tok.Comparison, step).results
            others = results[1:] if swept else results  # The swept tokenizer is there only to set the split.
        elif isinstance(request, SweepRequest) and request.options.bound:
            bounded = job_status.result(job, tok.Sweep, step)
    return [each for each in others if each.sha256 != sweep.sha256], bounded


def _slider(sizes: list[int]) -> int:
    start = max((size for size in sizes if size <= min(_FIRST_SIZE, sizes[-1] // 2)), default=sizes[0])
    if len(sizes) == 1:
        return start
    return fields.choice(st.select_slider, "Vocabulary size", "size", sizes, start, format_func="{:,}".format)


def _actions(full: "tok.Tokenizer", ref: str, size: int, corpus: str) -> None:
    """Draw the buttons that save the tokenizer at this size, compare it, and export with it."""
    cut = f"{ref}@{size}"
    saved_cuts = st.session_state.setdefault("saved sizes", {})
    name = None
    if cut in saved_cuts and not refs.is_gone(saved_cuts[cut]):
        name = refs.current_name(saved_cuts[cut])
    with st.container(horizontal=True):
        if st.button("Save this size", type="primary") and not name:
            name = names.free_name("tokenizers", f"{names.short_name(full.name)[:22]}-{size}")
            saved.add_tokenizer(name, full.at_size(size))
            saved_cuts[cut] = refs.pin("tokenizers", name)
            view.reveal("saved")
        link("Compare it", "compare", mode="Full comparison", t=[name or cut, ref], corpus=corpus)
        link("Export with it", "export", mode="Write shards", t=name or cut, corpus=corpus)
    if name:
        with st.container(key="saved"):
            show.notice("success", command_lines.line(ConvertRequest, tokenizer=cut, name=name), f"Saved as {name}")
