"""Draws the inputs of the Explore page other than its text box: tokenizers to add, example texts, and a chat."""

from collections.abc import Sequence

import streamlit as st

from tok.app.explore import examples
from tok.app.state import fields, view

MAX_TOKENIZERS = 4
WELL_KNOWN = ("gpt2", "gpt-4o", "llama-3", "qwen3", "deepseek-v3", "bert-base-uncased")

_MAX_MESSAGES = 100
_ROLES = ("system", "user", "assistant")
_TEXT_BEFORE_EXAMPLE = "text before the example"


def well_known(chosen: Sequence[str]) -> None:
    """Draw a button for each well-known tokenizer that is not shown yet."""
    is_full = len(chosen) >= MAX_TOKENIZERS
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", key="well-known"):
        for name in WELL_KNOWN:
            if name not in chosen and st.button(name, icon=":material/add:", disabled=is_full):
                view.put("t", [*chosen, name])
                st.rerun()  # The picker lies outside the fragment.


def example_menu() -> None:
    """Draw the menu of examples. One replaces the user's text, which can be restored while an example is shown."""
    state = st.session_state
    texts = examples.EXAMPLES.values()
    if example := st.menu_button("Examples", list(examples.EXAMPLES)):
        text = view.get("text", "")
        if text and text not in texts:
            state[_TEXT_BEFORE_EXAMPLE] = text
        view.put("text", examples.EXAMPLES[example])
    if _TEXT_BEFORE_EXAMPLE in state and view.get("text", "") in texts:
        st.button("Undo", on_click=_undo_example, type="tertiary", icon=":material/undo:")


def _undo_example() -> None:
    if _TEXT_BEFORE_EXAMPLE in st.session_state:
        view.put("text", st.session_state.pop(_TEXT_BEFORE_EXAMPLE))


def chat() -> tuple[list[dict[str, str]], bool]:
    """Draw the chat editor. Return its messages, and whether the generation prompt follows them."""
    count = min(max(1, view.get("messages", len(examples.CHAT))), _MAX_MESSAGES)
    messages: list[dict[str, str]] = []
    with st.container(key="messages", gap="xsmall"):  # It scrolls by itself, so the tokens stay in view.
        for index in range(count):
            next_role = "assistant" if messages and messages[-1]["role"] == "user" else "user"
            default = examples.CHAT[index] if index < len(examples.CHAT) else {"role": next_role, "content": ""}
            messages.append(_message(index, default))

    def resize(new_count: int) -> None:
        view.put("messages", new_count)
        view.drop(f"role{new_count}", f"message{new_count}")

    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.button("Add a message", on_click=resize, args=[count + 1], icon=":material/add:")
        st.button("Remove the last", on_click=resize, args=[count - 1], disabled=count == 1, icon=":material/remove:")
        help_text = "Ends with the tokens that open the assistant's turn, as when a model is asked to answer."
        return messages, fields.field(st.toggle, "Add the generation prompt", "prompt", True, help=help_text)


def _message(index: int, default: dict[str, str]) -> dict[str, str]:
    style = {"label_visibility": "collapsed"}
    with st.container(horizontal=True, gap="xsmall", wrap=False):
        role = fields.choice(st.selectbox, "Role", f"role{index}", _ROLES, default["role"], width=115, **style)
        content = fields.text(f"Message {index + 1}", f"message{index}", default["content"], lines=True, **style)
    return {"role": role, "content": content}
