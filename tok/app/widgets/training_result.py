"""Shows a finished training, extension or pruning. The Sizes page shows it too, if its sweep did not finish."""

from typing import Any

import streamlit as st

import tok
from tok.analysis import method_summaries
from tok.analysis.measure.metrics import DEFINITIONS, SPLIT_TEXTS, WEIGHED
from tok.app.logic import held_out, saved
from tok.app.widgets import job_status, show
from tok.app.widgets.links import link
from tok.base.units import change, duration, signed_percent
from tok.corpus.split.rules import stored_split
from tok.pipeline.diagnostics import Diagnostics
from tok.tokenizer.record import ModelChange, Parity
from tok.workspace import refs, store
from tok.workspace.jobs import Job


def result(job: Job) -> None:
    record = job.result(0)
    made = job.new_tokenizer
    source = job.base_tokenizer
    name = refs.last_name(made)
    corpus = refs.last_name(job.corpus)
    origin = f"{record['kind']} from {refs.last_name(source)}" if source else f"trained on {corpus}"
    show.subtitle(name, f"{origin} in {duration(job.seconds)}", show.palette().colour(name))
    show.warnings(record["warnings"])
    if "effect" in record:
        _adaptation_figures(record, job)
    else:
        _training_figures(record)
    if record.get("split") and "val" in record:
        sizes = record["val"]["bytes"], record["train"]["bytes"]
        if reason := held_out.why_another_share(stored_split(record["split"]), *sizes):
            show.small(reason)
    if secrets := method_summaries.about_secrets(record.get("secrets_left_out", {})):
        show.small(secrets)
    if "repeated_lines" in record:
        show.small(method_summaries.about_repeated_lines(record["repeated_lines"]))
    if "first_stage" in record:
        show.small(method_summaries.about_stages(record["first_stage"]))
    if "parity" in record:
        _parity(record["parity"])
    show.reading(Diagnostics(**record["skipped"]))
    if "model" in record:
        _model(record["model"], made)
    if "gain" in record:
        _gain(record["gain"], name)
    if not refs.is_gone(made):
        _next_steps(made, job.corpus, source, has_model="model" in record)


def _next_steps(made: str, corpus: str, source: str | None, *, has_model: bool) -> None:
    st.subheader("Next", anchor=False)
    with st.container(horizontal=True):
        link("Compare it", "compare", primary=True, mode="Full comparison", t=[made, source or "gpt2"], corpus=corpus)
        others = [source] if source else saved.available_offline("gpt2")
        link("See it split text", "explore", t=[made, *others])
        link("Try smaller sizes", "sizes", start="existing", t=made, corpus=corpus)
        link("Export shards", "export", mode="Write shards", t=made, corpus=corpus)
    beside = ", with id_map.json for the model's embeddings" if source else ""
    if has_model:
        beside = ", with the model. Give that folder to from_pretrained."
    show.small(f"Saved in {store.folder('tokenizers', refs.current_name(made))}{beside}")


def _model(model: ModelChange, made: str) -> None:
    st.subheader("The model", anchor=False)
    show.small(method_summaries.about_model(model))
    if not refs.is_gone(made):
        url = saved.download_url("models", refs.current_name(made))
        st.link_button("Download the model", url, icon=":material/download:")


def _gain(points: list[dict[str, float]], name: str) -> None:
    from tok.charts.size_charts import gain

    st.subheader("What each added token saves", anchor=False)
    show.chart(gain(points, show.palette().colour(name)), "gain")


def _training_figures(record: dict[str, Any]) -> None:
    figures = {"Vocabulary size": f"{record['vocab_size']:,}"}
    for split, label in (("val", "held out"), ("train", "training text")):
        if record[split]["tokens"]:
            figures[f"Bytes per token, {label}"] = f"{record[split]['bytes'] / record[split]['tokens']:.3f}"
    definitions = {}
    if weighted := record.get("weighted_bytes_per_token"):
        figures["Bytes per token, held out"] = f"{weighted:.3f}"
        definitions["Bytes per token, held out"] = DEFINITIONS["weighted_bytes_per_token"]
    show.metrics(figures, definitions)
    rows = [{"text": label, **record[split]} for split, label in (("train", "training"), ("val", "held out"))]
    show.table(rows, column_config=show.numbers("documents", "bytes", "tokens"))
    show.small(f"Split pattern: {record['settings']['pattern']}")


def _parity(parity: Parity) -> None:
    st.subheader("Each group's premium", anchor=False)
    rows = [
        dict(zip(method_summaries.PARITY_COLUMNS, row, strict=True)) for row in method_summaries.parity_rows(parity)
    ]
    premiums = dict.fromkeys(("premium, plain BPE", "premium"), st.column_config.NumberColumn(format="%.2f×"))
    show.table(rows, column_config=premiums | show.numbers("tokens, plain BPE", "tokens"))
    show.small(method_summaries.about_parity(parity))


def _adaptation_figures(record: dict[str, Any], job: Job) -> None:
    effect = record["effect"]
    text = SPLIT_TEXTS[effect["on"]]
    token_change = signed_percent(effect["change"]) if "change" in effect else change(effect["before"], effect["after"])
    figures = {
        "Vocabulary size": f"{record['source_vocab_size']:,} → {record['vocab_size']:,}",
        f"Tokens on {text}": token_change,
    }
    corpus = f"{refs.last_name(job.corpus)}, {text}"
    rows = [_row(corpus, name, group["before"], group["after"]) for name, group in effect["groups"].items()]
    if job.context.second_corpus and job.finished_steps > 1:
        second = refs.last_name(job.context.second_corpus)
        before, after = job_status.result(job, tok.Comparison).results
        figures["Tokens on the second corpus"] = change(before.tokens, after.tokens)
        rows += [_row(second, name, group.tokens, after.groups[name].tokens) for name, group in before.groups.items()]
        if after.tokens > before.tokens:
            show.notice("warning", f"{second} got worse: it needs {change(before.tokens, after.tokens)} tokens.")
    show.metrics(figures)
    if effect.get("weighted"):
        show.small(f"The change on held-out text is worked out {WEIGHED}.")
    show.table(rows, column_config=show.numbers("tokens before", "tokens after"))
    for sentence in method_summaries.about_adapting(record):
        show.small(sentence)


def _row(corpus: str, group: str, before: int, after: int) -> dict[str, Any]:
    counts = {"tokens before": before, "tokens after": after}
    return {"corpus": corpus, "group": group, **counts, "change": change(before, after)}
