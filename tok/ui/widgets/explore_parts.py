"""The parts of the Explore page around the token component."""

from collections.abc import Callable, Mapping, Sequence

import streamlit as st

import tok
from tok.studio import examples, recipes, token_views
from tok.studio.token_views import Tokenized
from tok.ui import navigation
from tok.ui.widgets import job_status, pickers, show, token_panels
from tok.workspace import jobs, store

_ROLES = ("system", "user", "assistant")


def follow_link() -> None:
    """A shared link is read once. Its text then leaves the address, which would go stale as one types."""
    if (linked := st.query_params.get_all("t")[:4]) and navigation.chosen("explored") is None:
        navigation.choose(explored=linked, tokenizer=linked[0])
    if "text" in st.query_params:
        navigation.choose(text=st.query_params["text"])
        del st.query_params["text"]


def keep_in_address(chosen: list[str]) -> None:
    """So that a reload shows the same tokenizers."""
    if navigation.chosen("tokenizer") and st.query_params.get_all("t") != chosen:
        st.query_params["t"] = chosen


def first_steps() -> None:
    """For an empty workspace: one button to a real tokenizer, with no network."""
    job = jobs.newest("train")
    if job and job.is_active and job.context.get("first"):
        job_status.status(job)
    elif not store.names("tokenizers"):
        if job and job.context.get("first"):
            job_status.status(job)
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            st.markdown(
                "**New here?** Train your first tokenizer on a built-in sample, with no download, "
                "or pick a well-known one below.",
                width="stretch",
            )
            if st.button("Train on the sample", type="primary"):
                navigation.choose(awaited=jobs.start(*recipes.first_tokenizer()).context["name"])
                st.rerun()
    if (name := navigation.chosen("awaited")) and store.has("tokenizers", name):
        navigation.choose(awaited=None, tokenizer=name)


def tokenized(chosen: Sequence[str], tokenize: Callable[["tok.Tokenizer"], Tokenized]) -> dict[str, Tokenized | str]:
    """One tokenizer's failure is shown in its own panel."""
    panels: dict[str, Tokenized | str] = {}
    for name in chosen:
        try:
            panels[name] = tokenize(pickers.load(name))
        except tok.TokError as error:
            panels[name] = str(error)
    return panels


def chat_messages() -> list[dict[str, str]]:
    messages = st.session_state.setdefault("messages", [dict(message) for message in examples.CHAT])
    for index, message in enumerate(messages):
        role, content = st.columns([1, 6])
        message["role"] = role.selectbox(
            "Role", _ROLES, _ROLES.index(message["role"]), key=f"role {index}", label_visibility="collapsed"
        )
        message["content"] = content.text_area(
            f"Message {index + 1}", message["content"], "content", key=f"message {index}", label_visibility="collapsed"
        )
    with st.container(horizontal=True, vertical_alignment="center"):
        next_role = "assistant" if messages[-1]["role"] == "user" else "user"
        st.button(
            "Add a message", on_click=messages.append, args=({"role": next_role, "content": ""},), icon=":material/add:"
        )
        st.button("Remove the last", on_click=messages.pop, disabled=len(messages) == 1, icon=":material/remove:")
        st.toggle("End with the assistant's prompt", True, key="generation prompt")
        st.caption("A message is applied when you leave its box, or on Ctrl+Enter.")
    return messages


def page_number(panels: Mapping[str, Tokenized | str]) -> int:
    pages = max((panel.pages for panel in panels.values() if isinstance(panel, Tokenized)), default=1)
    if pages == 1:
        return 0
    label = (
        f"Page (1 to {pages:,}), of {token_views.PAGE_CHARACTERS:,} characters each. The counts are of the whole text."
    )
    return st.number_input(label, 1, pages, key="page") - 1


def picked_token(panels: Mapping[str, Tokenized | str]) -> None:
    name, token_id = token_panels.picked() or ("", 0)
    if isinstance(panel := panels.get(name), Tokenized) and token_id in panel.spans.ids:
        with st.container(border=True):
            token(panel.tokenizer, token_id)


def token(tokenizer: "tok.Tokenizer", token_id: int) -> None:
    spelling, data = tokenizer.id_to_token(token_id), tokenizer.token_bytes(token_id)
    detail = f"{tokenizer.name} spells it {spelling} · bytes {data.hex(' ')}"
    show.subtitle(f"How token {token_id} was built", detail, show.palette().colour(tokenizer.name))
    if tree := token_views.merge_tree(tokenizer, token_id):
        show.merge_tree(tree)
    else:
        show.small(f"A {tokenizer.kind} tokenizer has no list of merges: it looks its tokens up whole.")


def offsets_table(panels: Mapping[str, Tokenized | str]) -> None:
    shown = [panel for panel in panels.values() if isinstance(panel, Tokenized)]
    expander = st.expander("Offsets as a table", icon=":material/table:", on_change="rerun", key="offsets")
    if expander.open and shown:
        import pandas

        from tok.charts.tables import to_csv

        frame = pandas.concat([panel.to_frame() for panel in shown])
        with expander:
            show.table(frame)
            show.download("Download CSV", lambda: to_csv(frame), "offsets.csv")
