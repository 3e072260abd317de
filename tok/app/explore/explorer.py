"""Draws the main part of the Explore page: an input, and its tokens under each tokenizer."""

from functools import partial

import streamlit as st

from tok.app.explore import details, examples, inputs, token_data, token_panels
from tok.app.jobs import command_lines
from tok.app.state import fields, view
from tok.app.widgets import pickers, show
from tok.requests.text import DecodeRequest

# These are the prefixes of each input's keys in the view. A link holds only the input that is shown.
_KEY_PREFIXES = {"Text": ("text",), "Chat": ("message", "role", "prompt"), "Ids": ("ids",)}
COLUMNS = [1, 2]  # These are the widths of the input and of its tokens.


def _display_options(mode: str) -> tuple[list[str], bool]:
    """Draw the display options. Return the layers to draw, and whether special tokens are matched."""
    with st.container(horizontal=True, vertical_alignment="center"):
        style = {"selection_mode": "multi", "label_visibility": "collapsed", "format_func": token_panels.LAYERS.get}
        layers = fields.choice(st.pills, "Show", "show", list(token_panels.LAYERS), [], **style)
        help_text = "Read `<|endoftext|>` and the like as one special token each. Otherwise they are plain text."
        allow_special = mode == "Text" and fields.field(
            st.toggle, "Match special tokens", "special", False, help=help_text
        )
    return layers, allow_special


@view.fragment  # A keystroke reruns only this function.
def draw(chosen: list[str], failures: dict[str, str]) -> None:
    left, right = st.columns(COLUMNS, vertical_alignment="center")
    with left, st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        mode = pickers.mode("Input", list(_KEY_PREFIXES))
        if mode == "Text":
            inputs.example_menu()
    with right:
        inputs.well_known(chosen)

    # The text box is part of the token component. The other inputs stand beside it.
    input_area, result = (st.container(), st.container()) if mode == "Text" else st.columns(COLUMNS)
    panel_area = result.container()
    below = result.container()
    with below:
        layers, allow_special = _display_options(mode)
    text = None
    if mode == "Text":
        text = view.get("text", examples.WELCOME)
        tokenize = partial(token_data.of_text, text=text, allow_special=allow_special)
        commands = [command_lines.encoding(name, text, allow_special) for name in chosen]
    elif mode == "Chat":
        with input_area:
            messages, prompt = inputs.chat()
        tokenize = partial(token_data.of_chat, messages=messages, add_generation_prompt=prompt)
        commands = []
    else:
        with input_area:
            ids = fields.text("Token ids", "ids", placeholder="Paste ids, such as 72, 105, 33", live=True)
        tokenize = partial(token_data.of_ids, typed=ids)
        commands = [command_lines.line(DecodeRequest, ids=ids, tokenizer=name) for name in chosen]
    panels = details.tokenized(chosen, failures, tokenize)

    hidden = [key for other, keys in _KEY_PREFIXES.items() if other != mode for key in keys]
    if not details.picked_panel(panels):  # A token may be a whole word of a hidden text.
        hidden += ["token_id", "token_of"]
    view.hide(*hidden)
    with below:
        page = details.page_number(panels)
    with panel_area:
        token_panels.draw(panels, typed=text, layers=layers, page=page)
    if not chosen:
        show.empty("No tokenizer is chosen", f"Pick up to {inputs.MAX_TOKENIZERS} above to see them side by side.")
    details.picked_token(panels)
    offsets, command = st.columns([3, 2])
    with offsets:
        details.offsets_table(panels)
    if commands:
        with command:
            show.command("\n".join(commands), only_when_open=True)
