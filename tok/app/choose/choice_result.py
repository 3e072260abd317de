"""Shows a finished choice: the answer and the candidates first, and then the reasons and the evidence."""

from functools import partial

import streamlit as st

import tok
from tok.app import navigation
from tok.app.jobs import freshness, recipes, submit
from tok.app.logic import saved
from tok.app.logic.field_names import in_app_words
from tok.app.widgets import job_status, show
from tok.app.widgets.links import link
from tok.base.units import duration
from tok.charts import choice_report
from tok.charts.size_charts import costs
from tok.choosing.result import COST
from tok.tokenizer.io import conversion
from tok.tokenizer.io.zipped import zip_of
from tok.workspace import refs
from tok.workspace.jobs import Job


def result(job: Job) -> None:
    choice = job_status.result(job, tok.Choice)
    name = refs.label(job.new_tokenizer)
    detail = f"for {refs.last_name(job.corpus)}, in {duration(job.seconds)}, saved under the name “{name}”"
    show.subtitle(choice.headline, detail, show.palette().colour(choice.choice))
    show.warnings(choice.warnings)
    if choice.requirements:
        st.html(choice_report.requirements(choice))
    st.html(choice_report.candidates_table(choice))
    _actions(choice, job)
    st.subheader("Why", anchor=False)
    st.html(choice_report.bullets(map(in_app_words, choice.reasons)))
    show.small(f"{choice.text} {COST}")
    show.reading(choice.skipped)
    show.chart(costs(choice, show.palette()), "cost")
    sections = {
        "What would change the choice": choice_report.bullets(map(in_app_words, choice.would_change)),
        "What each gives up": choice_report.trade_offs(choice),
        "Bytes per token, by group": choice_report.groups_table(choice),
        "The same held-out sentence, split by each": choice_report.sample_sentences(choice),
    }
    for heading, body in sections.items():
        st.subheader(heading, anchor=False)
        st.html(body)


def _actions(choice: "tok.Choice", job: Job) -> None:
    made, corpus = job.new_tokenizer, job.corpus
    with st.container(horizontal=True):
        if not refs.is_gone(made):
            _export(corpus, made)
            link("Export with other settings", "export", mode="Write shards", t=made, corpus=corpus)
            link("Explore it", "explore", t=[made, *saved.available_offline("gpt2")])
        show.download(
            "HTML report", lambda: choice_report.as_html(freshness.with_current_names(choice, job)), "choice.html"
        )
    if not refs.is_gone(made):
        with st.container(horizontal=True):
            for runtime, target in choice.runtimes.items():
                show.download(f"For {runtime}", partial(_converted, made, target), f"{refs.label(made)}-{target}.zip")


def _converted(made: str, target: str) -> bytes:
    return zip_of(conversion.converted(saved.opened(made), target))


def _export(corpus: str, made: str) -> None:
    if st.button("Export with it", type="primary", help="Writes and verifies raw shards of the whole corpus."):
        with show.errors():
            asked = {"mode": ["Write shards"], "t": [made], "corpus": [corpus]}
            navigation.open_job(submit.start("export", asked, lambda: recipes.plain_export(corpus, made)))
