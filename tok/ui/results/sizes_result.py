"""A finished sweep: the slider, the curve and the adviser. Nothing here reads the corpus."""

import streamlit as st

import tok
from tok.analysis.adviser import UINT16_SIZE, Model
from tok.analysis.metrics import DEFINITIONS, WEIGHED
from tok.analysis.size_reader import SizeReader
from tok.api import names
from tok.base.units import quantity, short
from tok.charts import size_charts as charts
from tok.charts.tables import to_csv
from tok.studio import command_lines, library
from tok.ui import navigation
from tok.ui.widgets import job_status, pickers, show
from tok.workspace import store
from tok.workspace.jobs import Job

_SENTENCE = "The interpreter raises an exception whenever the argument is unreadable."
_FIRST_SIZE = 32768


@st.cache_resource(max_entries=4, show_spinner=False)
def _reader(job_id: str, sha256: str, _sweep: "tok.Sweep", _full: "tok.Tokenizer") -> SizeReader:
    return SizeReader(_sweep, _full)


@st.fragment
def result(job: Job) -> None:
    with show.errors():
        _result(job)


def _result(job: Job) -> None:
    sweep = job_status.result(job, tok.Sweep, step := job.context["sweep_step"])
    full = pickers.load(name := library.current_name(job.context["name"], sweep.sha256))
    reader, rows = _reader(job.id, full.sha256, sweep, full), {row.vocab_size: row for row in sweep.sizes}
    others = job_status.result(job, tok.Comparison).results if step + 1 < len(job.commands) else []
    text = "held-out text" if sweep.on == "val" else "all text"
    scope = f"{len(rows):,} sizes, measured on {text} of {job.context['corpus']} ({short(sweep.bytes, 'B')})"
    others = [other for other in others if other.sha256 != sweep.sha256]  # it is there to set the split
    scope += f", {WEIGHED}" if sweep.sizes[0].weighted_bytes_per_token else ""
    show.subtitle(name, scope, show.palette().colour(name))
    show.warnings(job.warnings())
    show.reading(sweep.skipped)

    size = _slider(list(rows), key := f"size {job.id}")
    row, (left, right) = rows[size], st.columns([3, 2], gap="large")
    with left:
        by_group = len(sweep.group_bytes) > 1 and st.toggle("By group")
        show.chart(
            charts.curves_by_group(sweep, row) if by_group else charts.curve(sweep, others, row, show.palette()),
            "curve",
        )
        if row.train_bytes_per_token and not by_group:
            show.small(
                "Where the training line pulls away from the held-out one, the vocabulary is memorising its corpus."
            )
    with right:
        more_tokens = sweep.sizes[-1].fair_bytes_per_token / row.fair_bytes_per_token - 1
        show.metrics(
            {
                "Bytes a token": f"{row.fair_bytes_per_token:.3f}",
                "Tokens, against the largest size": f"{more_tokens:+.1%}",
                "Ids": "uint16" if size <= UINT16_SIZE else "uint32",
            },
            {"Bytes a token": DEFINITIONS["bytes_per_token"]},
        )
        tokens = reader.tokens(st.text_input("A sample sentence", _SENTENCE, live=True), size)
        show.tokens(tokens)
        show.small(f"{len(tokens)} tokens. The last ones added at this size:")
        show.tokens(reader.last_added(size, 12))
        _keep(full, name, size, job.context["corpus"])
    _adviser(reader, name, key)
    show.download("Download the curve as CSV", lambda: to_csv(sweep.to_frame()), "sizes.csv")


def _slider(sizes: list[int], key: str) -> int:
    if len(sizes) == 1:
        return sizes[0]
    start = min(_FIRST_SIZE, sizes[-1] // 2)
    st.session_state.setdefault(key, max((size for size in sizes if size <= start), default=sizes[0]))
    return st.select_slider("Vocabulary size", sizes, key=key, format_func="{:,}".format)


def _keep(full: "tok.Tokenizer", name: str, size: int, corpus: str) -> None:
    cut = f"{name}@{size}"
    saved = st.session_state.setdefault("saved sizes", {})
    with st.container(horizontal=True):
        if st.button("Save this size", type="primary") and not store.has("tokenizers", saved.get(cut, "")):
            saved[cut] = names.free_name("tokenizers", f"{names.short_name(name)[:22]}-{size}")
            library.add_tokenizer(saved[cut], full.at_size(size))
        is_saved = store.has("tokenizers", saved.get(cut, ""))
        navigation.link("Export with it", "export", tokenizer=saved[cut] if is_saved else cut, corpus=corpus)
    if is_saved:
        show.notice("success", command_lines.line("convert", cut, name=saved[cut]), f"Saved as {saved[cut]}")


def _adviser(reader: SizeReader, name: str, slider: str) -> None:
    with st.container(border=True), show.errors():
        show.subtitle(
            "Which size for my model?", "A larger vocabulary needs fewer tokens, but each costs more to predict."
        )
        with st.container(horizontal=True):
            parameters = st.text_input("Parameters, apart from the vocabulary", "124M", help="Such as `124M` or `7B`.")
            width = st.number_input("Width", 1, value=768, step=128)
            budget = st.text_input("Training tokens", "10B", help="Such as `10B` or `2T`.")
        advice = reader.advise(Model(quantity(parameters), width, quantity(budget)))
        left, right = st.columns([3, 2], gap="large")
        with left:
            show.chart(charts.cost(advice, show.palette().colour(name)), "cost")
        with right:
            if advice.recommended is None:
                show.notice("info", advice.withheld or "")
                return
            tied = advice.recommended * width
            figures = {
                "Recommended size": f"{advice.recommended:,}",
                "Least compute at": f"{advice.cheapest:,}",
                "Embeddings, tied / untied": f"{short(tied)} / {short(2 * tied)}",
                "Rare share": "withheld" if advice.rare_share is None else f"{advice.rare_share:.1%}",
                "Tao et al. 2024": f"{advice.published_estimate:,}",
            }
            definitions = {
                "Recommended size": (
                    "The smallest size whose compute a byte, 6 (N + V d) × tokens a byte, is within 1% of the least."
                ),
                "Rare share": DEFINITIONS["rare_share"],
                "Tao et al. 2024": "A published scaling law, fitted on English: a second opinion.",
            }
            show.metrics(figures, definitions)
            show.small(" ".join(advice.limits))
            st.button("Move the slider there", on_click=st.session_state.__setitem__, args=(slider, advice.recommended))
