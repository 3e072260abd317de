"""Shows one token: its bytes, and the merges that built it."""

from html import escape

import streamlit as st

import tok
from tok.app.logic.merge_tree import MergeNode, merge_tree
from tok.app.widgets import show


def draw(tokenizer: "tok.Tokenizer", token_id: int) -> None:
    token = tokenizer.id_to_token(token_id)
    hex_bytes = tokenizer.token_bytes(token_id).hex(" ")
    detail = f"written {token} in the vocabulary of {tokenizer.name} · bytes in hex: {hex_bytes}"
    show.subtitle(f"How token {token_id} was built", detail, show.palette().colour(tokenizer.name))
    tree = merge_tree(tokenizer, token_id)
    if tree is None:
        show.small(f"A {tokenizer.kind} tokenizer has no list of merges: it looks its tokens up whole.")
        return
    st.html(f'<div class="tree">{_branch_html(tree)}</div>')
    if tree.parts:
        show.small(
            "Each token is the merge of the two below it. "
            "Merges are ranked from 1, and the lowest rank is applied first."
        )
    else:
        show.small("No merge builds this token: it is a byte, a base symbol or an added token.")


def _branch_html(node: MergeNode) -> str:
    caption = f"id {node.id}"
    parts = ""
    if node.parts:
        caption += " · found whole" if node.rank is None else f" · merge {node.rank + 1:,}"
        branches = "".join(map(_branch_html, node.parts))
        parts = f'<div class="parts">{branches}</div>'
    label = f"<bdi>{escape(node.text)}</bdi><small>{caption}</small>"
    return f'<div class="branch"><div class="node"><div>{label}</div></div>{parts}</div>'
