from functools import partial

import streamlit as st

from tok.studio import command_lines, examples, library, token_views
from tok.ui import navigation
from tok.ui.widgets import explore_parts as parts
from tok.ui.widgets import pickers, show, token_panels


def controls() -> tuple[str, list[str], bool]:
    with st.container(horizontal=True, vertical_alignment="center"):
        mode = pickers.mode("Input", ["Text", "Chat", "Ids"])
        if example := st.menu_button("Examples", list(examples.EXAMPLES), disabled=mode != "Text"):
            navigation.choose(text=examples.EXAMPLES[example])
        allow_special = st.toggle(
            "Match special tokens", disabled=mode != "Text", help="Otherwise `<|endoftext|>` in the text is plain text."
        )
        st.space("stretch")
        layers = st.pills(
            "Show",
            token_panels.LAYERS,
            selection_mode="multi",
            key="layers",
            label_visibility="collapsed",
            persist_state="session",
        )
    return mode, layers, allow_special


@st.fragment  # a keystroke reruns only this
def tokens(chosen: list[str]) -> None:
    mode, layers, allow_special = controls()
    text = None
    if mode == "Text":
        text = token_panels.text(examples.WELCOME)
        panels = parts.tokenized(chosen, partial(token_views.of_text, text=text, allow_special=allow_special))
        lines = [command_lines.encoding(name, text, allow_special) for name in chosen]
    elif mode == "Chat":
        messages, prompt = parts.chat_messages(), st.session_state["generation prompt"]
        panels = parts.tokenized(chosen, partial(token_views.of_chat, messages=messages, add_generation_prompt=prompt))
        lines = []
    else:
        example = "Paste ids, such as 72, 105, 33"
        ids = st.text_input("Token ids", key="ids", placeholder=example, live=True, persist_state="session")
        panels = parts.tokenized(chosen, partial(token_views.of_ids, typed=ids))
        lines = [command_lines.line("decode", ids, tokenizers=[name]) for name in chosen]
    view, pager = st.container(), st.container()
    with pager:
        page = parts.page_number(panels)
    with view:
        token_panels.draw(panels, typed=text, layers=layers, page=page)
    if not chosen:
        show.empty("No tokenizer is chosen", "Pick up to four above to see them side by side.")
    parts.picked_token(panels)
    parts.offsets_table(panels)
    if lines:
        show.command("\n".join(lines), only_when_open=True)


show.heading("Explore", "See where tokenizers split a text, and why.")
parts.follow_link()
with st.container():
    parts.first_steps()

chosen = pickers.tokenizers("Tokenizers, up to four", "explored", library.at_hand("gpt2"), most=4)
parts.keep_in_address(chosen)
tokens(chosen)
