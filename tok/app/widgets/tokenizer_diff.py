"""Shows whether two tokenizers give the same ids, and if not, why."""

from collections.abc import Callable, Sequence

import streamlit as st

import tok
from tok.analysis.token_spelling import readable
from tok.app import navigation
from tok.app.jobs import command_lines
from tok.app.state import fields, view
from tok.app.widgets import show
from tok.charts import tables
from tok.requests.measuring import DiffRequest


def draw(refs: Sequence[str], open_both: Callable[[], Sequence["tok.Tokenizer"]]) -> None:
    """Draw an expander whose content is computed only when it is open, since large vocabularies take seconds."""
    is_open = view.get("diff", False)
    with st.expander("What differs between them", is_open, **fields.binding("diff", is_open)), show.errors():
        if not is_open:
            return
        pair = open_both()
        diff = _diff(repr([(each.name, each.sha256, each.config) for each in pair]), pair)
        show.notice("success" if diff.same_ids else "info", diff.verdict)
        if diff.differences or diff.remarks:
            st.html(tables.differences_html(diff))
        if example := diff.example:
            heading = "A text that gets different ids"
            if example.allow_special:
                heading += ", with special tokens matched"
            show.document("\n".join([readable(example.text.encode()), *example.lines(diff.tokenizers)]), heading)
            if st.button("Open in Explore", key="example", type="tertiary", icon=":material/open_in_new:"):
                navigation.go("explore", mode="Text", text=example.text, t=refs, special=example.allow_special)
        st.code(command_lines.line(DiffRequest, first=refs[0], second=refs[1]), language="bash", wrap_lines=True)


@st.cache_resource(max_entries=8, show_spinner="Looking for differences…")
def _diff(identity: str, _pair: Sequence["tok.Tokenizer"]) -> "tok.Diff":
    return tok.diff(_pair[0], _pair[1])
