"""The parts of the Explore page around the token component."""

from collections.abc import Callable, Mapping, Sequence

import streamlit as st

import tok
from tok.studio import examples, recipes, token_views
from tok.studio.token_views import Tokenized
from tok.ui import view
from tok.ui.widgets import job_status, pickers, show, token_panels
from tok.ui.widgets.form import Form
from tok.ui.widgets.links import link
from tok.workspace import jobs, refs, store

_MOST_MESSAGES = 100
_ROLES = ("system", "user", "assistant")


def first_steps() -> None:
    """For an empty workspace: one button to a real tokenizer, with no network."""
    newest = jobs.newest("train")
    job = job_status.named("train") or (newest if newest and newest.is_active and newest.context.get("first") else None)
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


def tokenized(chosen: Sequence[str], tokenize: Callable[["tok.Tokenizer"], Tokenized]) -> dict[str, Tokenized | str]:
    """One tokenizer's failure is shown in its own panel."""
    panels: dict[str, Tokenized | str] = {}
    for ref in chosen:
        try:
            panels[refs.label(ref)] = tokenize(pickers.load(ref))
        except tok.TokError as error:
            panels[refs.label(ref)] = str(error)
    return panels


def chat() -> tuple[list[dict[str, str]], bool]:
    """The messages, and whether the assistant's prompt follows them."""
    messages: list[dict[str, str]] = []
    for index in range(count := min(max(1, view.get("messages", len(examples.CHAT))), _MOST_MESSAGES)):
        next_role = "assistant" if messages and messages[-1]["role"] == "user" else "user"
        usual = examples.CHAT[index] if index < len(examples.CHAT) else {"role": next_role, "content": ""}
        left, right = st.columns([1, 6])
        role = view.choice(left.selectbox, "Role", f"role{index}", _ROLES, usual["role"], label_visibility="collapsed")
        with right:
            label = f"Message {index + 1}"
            content = view.text(label, f"message{index}", usual["content"], lines=True, label_visibility="collapsed")
        messages.append({"role": role, "content": content})

    def resize(new_count: int) -> None:
        view.put("messages", new_count)
        view.drop(f"role{new_count}", f"message{new_count}")

    with st.container(horizontal=True, vertical_alignment="center"):
        st.button("Add a message", on_click=resize, args=[count + 1], icon=":material/add:")
        st.button("Remove the last", on_click=resize, args=[count - 1], disabled=count == 1, icon=":material/remove:")
        return messages, view.field(st.toggle, "End with the assistant's prompt", "prompt", True)


def page_number(panels: Mapping[str, Tokenized | str]) -> int:
    pages = max((panel.pages for panel in panels.values() if isinstance(panel, Tokenized)), default=1)
    if pages == 1:
        return 0
    label = (
        f"Page (1 to {pages:,}), of {token_views.PAGE_CHARACTERS:,} characters each. The counts are of the whole text."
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
            token(panel.tokenizer, token_panels.picked()[1])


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
