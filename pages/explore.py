import shlex
from typing import Any

import streamlit as st

from tok.api import exploring, library
from tok.ui import examples, explorer, navigation, pickers, running, show
from tok.ui import exploring as parts

LONGEST_TEXT_IN_A_COMMAND = 500


def controls() -> tuple[str, list[str], bool]:
    with st.container(horizontal=True, vertical_alignment="center"):
        mode = st.segmented_control(
            "Input", ["Text", "Chat", "Ids"], default="Text", required=True, label_visibility="collapsed"
        )
        if example := st.menu_button("Examples", list(examples.EXAMPLES), disabled=mode != "Text"):
            navigation.choose(text=examples.EXAMPLES[example])
        allow_special = st.toggle(
            "Match special tokens", disabled=mode != "Text", help="Otherwise `<|endoftext|>` in the text is plain text."
        )
        st.space("stretch")
        layers = st.pills(
            "Show",
            explorer.LAYERS,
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
    options: dict[str, Any] = {}
    if mode == "Text":
        text = explorer.text(examples.WELCOME)
        panels = parts.tokenized(chosen, lambda tokenizer: exploring.of_text(tokenizer, text or "", allow_special))
        options = {"text": text} if len(text) <= LONGEST_TEXT_IN_A_COMMAND else {}
    elif mode == "Chat":
        messages, prompt = parts.chat_messages(), st.session_state["generation prompt"]
        panels = parts.tokenized(
            chosen, lambda tokenizer: exploring.of_chat(tokenizer, messages, add_generation_prompt=prompt)
        )
    else:
        ids = st.text_input(
            "Token ids", key="ids", placeholder="Paste ids, such as 72, 105, 33", live=True, persist_state="session"
        )
        panels = parts.tokenized(chosen, lambda tokenizer: exploring.of_ids(tokenizer, ids))
    view, pager = st.container(), st.container()
    with pager:
        page = parts.page_number(panels)
    with view:
        explorer.draw(panels, typed=text, layers=layers, page=page)
    if not chosen:
        show.empty("No tokenizer is chosen", "Pick up to four above to see them side by side.")
    parts.picked_token(panels)
    parts.offsets_table(panels)
    if chosen and mode != "Chat":
        verb, named = ("encode", [] if options else ["FILE"]) if mode == "Text" else ("decode", [ids])
        commands = (
            running.command(
                verb,
                *named,
                tokenizers=[name],
                allow_special=allow_special and mode == "Text",
                json=mode == "Text",
                **options,
            )
            for name in chosen
        )
        show.command("\n".join(shlex.join(["tok", *command]) for command in commands))


show.heading("Explore", "See where tokenizers split a text, and why.")
parts.follow_link()
with st.container():
    parts.first_steps()

at_hand = [name for name in library.tokenizers_at_hand() if name == "gpt2"]
chosen = pickers.tokenizers("Tokenizers, up to four", "explored", at_hand, most=4)
tokens(chosen)
