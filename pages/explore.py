from functools import partial

import streamlit as st

from tok.studio import command_lines, examples, library, token_views
from tok.ui import view
from tok.ui.widgets import explore_parts as parts
from tok.ui.widgets import pickers, show, token_panels

# How the keys of each input begin. A link holds only the input that is shown.
KEYS_OF_INPUT = {"Text": ("text",), "Chat": ("message", "role", "prompt"), "Ids": ("ids",)}


def controls() -> tuple[str, list[str], bool]:
    with st.container(horizontal=True, vertical_alignment="center"):
        mode = pickers.mode("Input", list(KEYS_OF_INPUT))
        if example := st.menu_button("Examples", list(examples.EXAMPLES), disabled=mode != "Text"):
            view.put("text", examples.EXAMPLES[example])
        advice = "Otherwise `<|endoftext|>` in the text is plain text."
        allow_special = view.field(
            st.toggle, "Match special tokens", "special", False, disabled=mode != "Text", help=advice
        )
        st.space("stretch")
        look = {"selection_mode": "multi", "label_visibility": "collapsed"}
        layers = view.choice(st.pills, "Show", "show", token_panels.LAYERS, [], **look)
    return mode, layers, allow_special


@view.fragment  # a keystroke reruns only this
def tokens(chosen: list[str]) -> None:
    mode, layers, allow_special = controls()
    text = None
    if mode == "Text":
        text = view.get("text", examples.WELCOME)
        panels = parts.tokenized(chosen, partial(token_views.of_text, text=text, allow_special=allow_special))
        lines = [command_lines.encoding(name, text, allow_special) for name in chosen]
    elif mode == "Chat":
        messages, prompt = parts.chat()
        panels = parts.tokenized(chosen, partial(token_views.of_chat, messages=messages, add_generation_prompt=prompt))
        lines = []
    else:
        ids = view.text("Token ids", "ids", placeholder="Paste ids, such as 72, 105, 33", live=True)
        panels = parts.tokenized(chosen, partial(token_views.of_ids, typed=ids))
        lines = [command_lines.line("decode", ids, tokenizers=[name]) for name in chosen]
    hidden = [key for other, keys in KEYS_OF_INPUT.items() if other != mode for key in keys]
    if not parts.picked_panel(panels):  # a token may be a whole word of a hidden text
        hidden += ["token_id", "token_of"]
    view.hide(*hidden)
    shown, pager = st.container(), st.container()
    with pager:
        page = parts.page_number(panels)
    with shown:
        token_panels.draw(panels, typed=text, layers=layers, page=page)
    if not chosen:
        show.empty("No tokenizer is chosen", "Pick up to four above to see them side by side.")
    parts.picked_token(panels)
    parts.offsets_table(panels)
    if lines:
        show.command("\n".join(lines), only_when_open=True)


show.heading("Explore", "See where tokenizers split a text, and why.")
with st.container():
    parts.first_steps()

chosen = pickers.tokenizers("Tokenizers, up to four", library.at_hand("gpt2"), most=4)
tokens(chosen)
