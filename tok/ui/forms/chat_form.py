"""The part of a form that is for conversations. With any other corpus, its fields lie under More options."""

import streamlit as st

from tok.studio.chat_views import ChatSample
from tok.studio.recipes import PickedCorpus
from tok.tokenizer.chats.encoder import stretches
from tok.ui.widgets import show
from tok.ui.widgets.form import Form


def draw(form: Form, picked: PickedCorpus | None) -> bool:
    """Whether this is a chat export."""
    if not (picked and picked.survey.holds_conversations):
        return False
    if not form.draw("chat", default=True):
        show.small("The messages are exported as plain text, with no roles and no loss mask.")
        form.typed |= dict.fromkeys(("chat_template", "seq_len", "too_long", "pack"))
        return False
    form.draw("chat_template")
    for column, name in zip(st.columns(2), ("seq_len", "too_long"), strict=True):
        with column:
            form.draw(name)
    form.draw("pack")
    return True


def preview(sample: ChatSample) -> None:
    first, lengths = sample.first, sample.lengths
    show.small(f"The first {len(lengths):,} conversations have {min(lengths):,} to {max(lengths):,} tokens.")
    label = f"The first conversation, with loss on {first.learned.sum():,} of its {len(first.ids):,} tokens"
    show.document(first.text, label, 5000, stretches(first.chars, first.learned))
