"""A finished sweep: the slider, the curve and the adviser. Nothing here reads the corpus."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

import tok
from tok.analysis.measure.metrics import DEFINITIONS, WEIGHED
from tok.analysis.sweep.size_advice import UINT16_SIZE, Model
from tok.analysis.sweep.size_reader import SizeReader
from tok.api import names
from tok.app import saved as library
from tok.app.jobs import command_lines, freshness
from tok.app.state import view
from tok.app.train import result as training_result
from tok.app.widgets import job_status, show
from tok.app.widgets.links import link
from tok.base import encoding_path
from tok.base.units import counted, short, signed_percent
from tok.charts import size_charts
from tok.charts.tables import to_csv
from tok.options.measuring import SweepOptions
from tok.requests.measuring import SweepRequest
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
    sweep = job_status.result(job, tok.Sweep, step := job.step_of(SweepRequest))
    if refs.is_gone(ref := str(job.request(SweepRequest).tokenizer)):
        return
    full, corpus = freshness.unchanged(ref, sweep.sha256), job.corpus
    name = full.name
    reader, rows = _reader(job.id, full.sha256, sweep, full), {row.vocab_size: row for row in sweep.sizes}
    others = job_status.result(job, tok.Comparison).results if job.finished_steps > step + 1 else []
    text = "held-out text" if sweep.on == "val" else "all text"
    scope = f"{counted(len(rows), 'size')}, measured on {text} of {refs.last_name(corpus)} ({short(sweep.bytes, 'B')})"
    others = [other for other in others if other.sha256 != sweep.sha256]  # it is there to set the split
    scope += f", {WEIGHED}" if sweep.sizes[0].weighted_bytes_per_token else ""
    show.subtitle(name, scope, show.palette().colour(name))
    verdict = st.empty()  # it comes first, though it follows from the model that is described further down
    show.warnings(job.warnings())
    show.reading(sweep.skipped)
    if sweep.cut_note:
        show.notice("info", sweep.cut_note)

    left, right = st.columns([3, 2], gap="large")
    with right:
        size = _slider(list(rows))
    row = rows[size]
    with left:
        chart = st.container()
        by_group = len(sweep.group_bytes) > 1 and view.field(st.toggle, "By group", "by_group", False)
    with chart:
        show.chart(
            size_charts.curves_by_group(sweep, row)
            if by_group
            else size_charts.curve(sweep, others, row, show.palette()),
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
                "Bytes per token": f"{row.fair_bytes_per_token:.3f}",
                "Tokens": f"{row.tokens:,}",
                "Tokens vs. the largest size": signed_percent(more_tokens),
                "Type of the ids": "uint16" if size <= UINT16_SIZE else "uint32",
            },
            {
                "Bytes per token": DEFINITIONS["bytes_per_token"],
                "Tokens vs. the largest size": "How many more tokens the same text takes than at the largest size.",
                "Type of the ids": "The smallest integer type that holds every id. Shards of uint16 are half as large.",
            },
        )
        _keep(full, ref, size, corpus)
        tokens = reader.tokens(view.text("A sample sentence", "sentence", _SENTENCE), size)
        show.tokens(tokens)
        show.small(f"{counted(len(tokens), 'token')}. The last ones added at this size:")
        show.tokens(reader.last_added(size, 12))
    _adviser(reader, name, verdict)
    show.download("Download the curve as CSV", lambda: to_csv(sweep.to_frame()), "sizes.csv")
    show.small(encoding_path.describe([(name, sweep.encoding_path)]))


def _slider(sizes: list[int]) -> int:
    start = max((size for size in sizes if size <= min(_FIRST_SIZE, sizes[-1] // 2)), default=sizes[0])
    if len(sizes) == 1:
        return start
    return view.choice(st.select_slider, "Vocabulary size", "size", sizes, start, format_func="{:,}".format)


def _keep(full: "tok.Tokenizer", ref: str, size: int, corpus: str) -> None:
    cut, kept = f"{ref}@{size}", st.session_state.setdefault("saved sizes", {})
    saved = None if cut not in kept or refs.is_gone(kept[cut]) else refs.current_name(kept[cut])
    with st.container(horizontal=True):
        if st.button("Save this size", type="primary") and not saved:
            saved = names.free_name("tokenizers", f"{names.short_name(full.name)[:22]}-{size}")
            library.add_tokenizer(saved, full.at_size(size))
            kept[cut] = refs.pin("tokenizers", saved)
            view.reveal("saved")
        link("Compare it", "compare", mode="Full comparison", t=[saved or cut, ref], corpus=corpus)
        link("Export with it", "export", mode="Write shards", t=saved or cut, corpus=corpus)
    if saved:
        with st.container(key="saved"):
            show.notice("success", command_lines.line(ConvertRequest, tokenizer=cut, name=saved), f"Saved as {saved}")


def _adviser(reader: SizeReader, name: str, verdict: DeltaGenerator) -> None:
    with st.container(border=True), show.errors():
        show.subtitle(
            "Which size for my model?", "A larger vocabulary needs fewer tokens, but each costs more to predict."
        )
        with st.container(horizontal=True):
            parameters = view.text("Parameters, without embeddings", "params", "124M", help="Such as `124M` or `7B`.")
            width = view.text("Hidden size", "width", "768", help="The model's width, also called `d_model`.")
            budget = view.text("Training tokens", "budget", "10B", help="Such as `10B` or `2T`.")
        model = SweepOptions.from_words({"model_params": parameters, "width": width, "token_budget": budget})
        advice = reader.advise(Model(model.model_params or 0, model.width or 0, model.token_budget))
        with verdict.container(horizontal=True, vertical_alignment="center"):
            if advice.recommended is None:
                show.notice("info", advice.withheld or "")
            else:
                answer = f"A vocabulary of {advice.recommended:,} tokens suits a model of {parameters} parameters."
                show.notice("success", f"{answer} Describe your own model below the curve.")
                st.button("Move the slider there", on_click=view.put, args=("size", advice.recommended))
        left, right = st.columns([3, 2], gap="large")
        with left:
            show.chart(size_charts.cost(advice, show.palette().colour(name)), "cost")
        with right:
            if advice.recommended is None:
                show.small("No size is advised. The note above the curve says why.")
                return
            tied = advice.recommended * advice.model.width
            figures = {
                "Recommended size": f"{advice.recommended:,}",
                "Size with the least compute": f"{advice.cheapest:,}",
                "Embedding parameters, tied / untied": f"{short(tied)} / {short(2 * tied)}",
                "Rare tokens": "too little text" if advice.rare_share is None else f"{advice.rare_share:.1%}",
                "By a published scaling law": f"{advice.published_estimate:,}",
            }
            definitions = {
                "Recommended size": (
                    "The smallest size whose compute to train on this text is within 1% of the lowest."
                ),
                "Rare tokens": DEFINITIONS["rare_share"],
                "By a published scaling law": "A second opinion, from Tao et al. 2024, who fitted it on English.",
            }
            show.metrics(figures, definitions)
            show.small(" ".join(advice.limits))
