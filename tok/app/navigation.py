"""The pages, and the choices that follow the user between them."""

from pathlib import Path
from typing import Any, NoReturn

import streamlit as st

from tok.app.state import view
from tok.base.paths import app_folder
from tok.workspace import refs
from tok.workspace.jobs import Job

PAGES = ("explore", "choose", "train", "sizes", "compare", "vocabulary", "export", "library")
_PAGE_OF_JOB = {"inspect": "export", "check": "vocabulary", "count": "compare"}  # other kinds have a page's name
LOGO = Path(__file__).with_name("logo.svg")


def page(name: str) -> Any:
    # No icons: Streamlit would fetch them from a font host.
    return st.Page(app_folder() / "pages" / f"{name}.py", title=name.title(), url_path=name, default=name == PAGES[0])


def followed(what: str) -> list[str]:
    """Less what has gone since."""
    return [ref for ref in st.session_state.get(f"followed {what}", ()) if not refs.is_gone(ref)]


def follow(what: str, *chosen: str) -> None:
    st.session_state[f"followed {what}"] = chosen


def go(name: str, **values: Any) -> NoReturn:
    """To a page, with these values in its view."""
    asked = {key: view.words_of(value) for key, value in values.items()}
    for ref in (*asked.get("t", ()), *asked.get("corpus", ())):
        refs.current_name(ref)  # nothing is put in the place of what is gone
    st.session_state["next view"] = asked
    st.switch_page(page(name))


def open_job(job: Job) -> NoReturn:
    go(_PAGE_OF_JOB.get(job.kind, job.kind), job=job.id)


def link_to_job(label: str, job: Job) -> None:
    """For a fragment with a timer, where `go` would race it: a tick that names the old page blanks the new one."""
    st.page_link(page(_PAGE_OF_JOB.get(job.kind, job.kind)), label=label, query_params={"job": job.id})
