"""Lists the pages, moves between them, and remembers the choices that follow the user from one to the next."""

from pathlib import Path
from typing import Any, NoReturn

import streamlit as st

from tok.app.state import view
from tok.base.paths import app_folder
from tok.workspace import refs
from tok.workspace.jobs import Job

PAGES = ("explore", "choose", "train", "sizes", "compare", "vocabulary", "export", "library")
_PAGE_OF_JOB = {
    "inspect": "export",
    "check": "vocabulary",
    "count": "compare",
}  # Other kinds are named as their page is.
LOGO = Path(__file__).with_name("logo.svg")


def page(name: str) -> Any:
    # Pages have no icons, since Streamlit would fetch those from a font host.
    return st.Page(app_folder() / "pages" / f"{name}.py", title=name.title(), url_path=name, default=name == PAGES[0])


def followed(what: str) -> list[str]:
    """Return the references that follow the user under this name, without any that have been deleted."""
    return [ref for ref in st.session_state.get(f"followed {what}", ()) if not refs.is_gone(ref)]


def follow(what: str, *chosen: str) -> None:
    st.session_state[f"followed {what}"] = chosen


def go(name: str, **values: Any) -> NoReturn:
    """Open a page with these values in its view."""
    asked = {key: view.as_strings(value) for key, value in values.items()}
    for ref in (*asked.get("t", ()), *asked.get("corpus", ())):
        refs.current_name(ref)  # This raises if it was deleted, so that no other takes its place.
    st.session_state["next view"] = asked
    st.switch_page(page(name))


def open_job(job: Job) -> NoReturn:
    go(_PAGE_OF_JOB.get(job.kind, job.kind), job=job.id)


def link_to_job(label: str, job: Job) -> None:
    """Draw a link to a job's page. Use it in a fragment with a timer, whose next tick would overtake `go`."""
    st.page_link(page(_PAGE_OF_JOB.get(job.kind, job.kind)), label=label, query_params={"job": job.id})
