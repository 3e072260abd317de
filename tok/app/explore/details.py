"""The parts of the Explore page around the token component."""

from collections.abc import Callable, Mapping, Sequence

import streamlit as st

import tok
from tok.app import saved
from tok.app.field_names import in_app_words
from tok.app.jobs import recipes
from tok.app.state import view
from tok.app.widgets import job_status, pickers, show, token_data, token_details, token_panels
from tok.app.widgets.form import Form
from tok.app.widgets.links import link
from tok.app.widgets.token_data import Tokenized
from tok.workspace import jobs, refs, store


def first_steps() -> None:
    """For an empty workspace: the ways to a first tokenizer of one's own."""
    newest = jobs.newest("train")
    is_training_the_first = newest and newest.is_active and newest.context.is_first_training
    job = job_status.named("train") or (newest if is_training_the_first else None)
    if job and job.made and not refs.is_gone(job.made):
        _first_result(job.made)
    elif job and not job.made:
        view.put("job", job.id)
        job_status.status(job)
    if not (store.names("tokenizers") or (job and job.is_active)):
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            st.markdown(
                "**New here?** Let Tok choose a tokenizer for your text, or train one on a built-in sample, "
                "with no download.",
                width="stretch",
            )
            link("Choose a tokenizer", "choose", primary=True)
            Form().button("Train on the sample", recipes.first_tokenizer, width="content", type="secondary")


def _first_result(made: str) -> None:
    if not view.get("announced", False):  # once, so that it can be taken out again
        view.put("announced", True)
        view.put("t", [made, *view.get("t", [])][:4])
    with st.container(horizontal=True, vertical_alignment="center"):
        show.notice("success", f"{refs.label(made)} is trained, and saved in the Library.")
        link("Train on your own text", "train")


def open_all(chosen: Sequence[str]) -> dict[str, str]:
    """Why each tokenizer that does not open fails. It is found once, so that no keystroke waits for a download."""
    failures = {}
    for ref in chosen:
        try:
            pickers.load(ref)
        except tok.TokError as error:
            failures[ref] = in_app_words(error.message)
    return failures


def tokenized(
    chosen: Sequence[str], failures: Mapping[str, str], tokenize: Callable[["tok.Tokenizer"], Tokenized]
) -> dict[str, Tokenized | str]:
    """One tokenizer's failure is shown in its own panel."""
    panels: dict[str, Tokenized | str] = {}
    for ref in chosen:
        try:
            panels[refs.label(ref)] = failures.get(ref) or tokenize(saved.opened(ref))
        except tok.TokError as error:
            panels[refs.label(ref)] = in_app_words(error.message)
    return panels


def page_number(panels: Mapping[str, Tokenized | str]) -> int:
    pages = max((panel.pages for panel in panels.values() if isinstance(panel, Tokenized)), default=1)
    if pages == 1:
        return 0
    label = (
        f"Page (1 to {pages:,}), of {token_data.PAGE_CHARACTERS:,} characters each. The counts are of the whole text."
    )
    page = min(max(1, view.get("page", 1)), pages)
    st.number_input(label, 1, pages, **view.showing("page", page))
    return page - 1


def picked_panel(panels: Mapping[str, Tokenized | str]) -> Tokenized | None:
    """The panel of the token that was last clicked, while it still has that token."""
    name, token_id = token_panels.picked()
    panel = panels.get(name)
    return panel if isinstance(panel, Tokenized) and token_id in panel.spans.ids else None


def picked_token(panels: Mapping[str, Tokenized | str]) -> None:
    if panel := picked_panel(panels):
        with st.container(border=True, key="explored-token"):
            _, token_id = token_panels.picked()
            token_details.draw(panel.tokenizer, token_id)


def offsets_table(panels: Mapping[str, Tokenized | str]) -> None:
    shown = [panel for panel in panels.values() if isinstance(panel, Tokenized)]
    expander = st.expander(
        "Offsets as a table", icon=":material/table:", **view.showing("offsets", view.get("offsets", False))
    )
    if view.get("offsets", False) and shown:
        import pandas

        from tok.charts.tables import to_csv

        frame = pandas.concat([panel.to_frame() for panel in shown])
        with expander:
            show.table(frame)
            show.download("Download CSV", lambda: to_csv(frame), "offsets.csv")
