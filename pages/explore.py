from functools import partial

import streamlit as st

from tok.app import saved
from tok.app.explore import details as parts
from tok.app.explore import examples, inputs
from tok.app.jobs import command_lines
from tok.app.state import view
from tok.app.widgets import pickers, show, token_data, token_panels
from tok.requests.text import DecodeRequest

# How the keys of each input begin. A link holds only the input that is shown.
KEYS_OF_INPUT = {"Text": ("text",), "Chat": ("message", "role", "prompt"), "Ids": ("ids",)}
COLUMNS = [1, 2]  # the input, and its tokens


def display_options(mode: str) -> tuple[list[str], bool]:
    """The layers to draw, and whether special tokens are matched."""
    with st.container(horizontal=True, vertical_alignment="center"):
        look = {"selection_mode": "multi", "label_visibility": "collapsed", "format_func": token_panels.LAYERS.get}
        layers = view.choice(st.pills, "Show", "show", list(token_panels.LAYERS), [], **look)
        advice = "Read `<|endoftext|>` and the like as one special token each. Otherwise they are plain text."
        allow_special = mode == "Text" and view.field(st.toggle, "Match special tokens", "special", False, help=advice)
    return layers, allow_special


@view.fragment  # a keystroke reruns only this
def tokens(chosen: list[str], failures: dict[str, str]) -> None:
    left, right = st.columns(COLUMNS, vertical_alignment="center")
    with left, st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        mode = pickers.mode("Input", list(KEYS_OF_INPUT))
        if mode == "Text":
            inputs.example_menu()
    with right:
        inputs.well_known(chosen)

    # The text box is part of the token component. The other inputs stand beside it.
    fields, result = (st.container(), st.container()) if mode == "Text" else st.columns(COLUMNS)
    shown, below = result.container(), result.container()
    with below:
        layers, allow_special = display_options(mode)
    text = None
    if mode == "Text":
        text = view.get("text", examples.WELCOME)
        tokenize = partial(token_data.of_text, text=text, allow_special=allow_special)
        lines = [command_lines.encoding(name, text, allow_special) for name in chosen]
    elif mode == "Chat":
        with fields:
            messages, prompt = inputs.chat()
        tokenize = partial(token_data.of_chat, messages=messages, add_generation_prompt=prompt)
        lines = []
    else:
        with fields:
            ids = view.text("Token ids", "ids", placeholder="Paste ids, such as 72, 105, 33", live=True)
        tokenize = partial(token_data.of_ids, typed=ids)
        lines = [command_lines.line(DecodeRequest, ids=ids, tokenizer=name) for name in chosen]
    panels = parts.tokenized(chosen, failures, tokenize)

    hidden = [key for other, keys in KEYS_OF_INPUT.items() if other != mode for key in keys]
    if not parts.picked_panel(panels):  # a token may be a whole word of a hidden text
        hidden += ["token_id", "token_of"]
    view.hide(*hidden)
    with below:
        page = parts.page_number(panels)
    with shown:
        token_panels.draw(panels, typed=text, layers=layers, page=page)
    if not chosen:
        show.empty("No tokenizer is chosen", f"Pick up to {inputs.MOST_TOKENIZERS} above to see them side by side.")
    parts.picked_token(panels)
    offsets, command = st.columns([3, 2])
    with offsets:
        parts.offsets_table(panels)
    if lines:
        with command:
            show.command("\n".join(lines), only_when_open=True)


title, picker = st.columns(COLUMNS, vertical_alignment="bottom")
with title:
    show.heading("Explore", "See how tokenizers split your text.")
explorer = st.container()
parts.first_steps()  # it may add a tokenizer, so it runs before the picker
with picker:
    chosen = pickers.tokenizers("Tokenizers, up to four", saved.at_hand("gpt2"), most=inputs.MOST_TOKENIZERS)
    failures = parts.open_all(chosen)
with explorer:
    tokens(chosen, failures)
