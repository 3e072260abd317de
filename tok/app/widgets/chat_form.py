"""Draws the part of a form that is for conversations. It has no effect unless the chat template is applied."""

import streamlit as st

from tok.app.jobs.recipes import PickedCorpus
from tok.app.logic import corpus_overview
from tok.app.state import fields, view
from tok.app.widgets import show
from tok.app.widgets.form import Form
from tok.base.errors import TokError, blamed_on
from tok.options.chats import ROLES, ChatOptions
from tok.options.exporting import ChatShardOptions


def for_export(form: Form, picked: PickedCorpus | None) -> bool:
    """Draw the chat options of an export, and return whether it is a chat export."""
    if not _switch(form, picked, ChatShardOptions, default=True):
        if picked and picked.overview.holds_conversations:
            show.small("The messages are exported as plain text, with no roles and no loss mask.")
        return False
    form.draw("chat_template")
    for column, name in zip(st.columns(3), ("train_on", "seq_len", "too_long"), strict=True):
        with column:
            form.draw(name)
    form.draw("pack")
    return True


def for_measuring(form: Form, picked: PickedCorpus | None) -> None:
    _switch(form, picked, ChatOptions, default=False)
    form.typed["train_on"] = None  # The loss mask does not change a count.


def _switch(form: Form, picked: PickedCorpus | None, group: type[ChatOptions], *, default: bool) -> bool:
    if picked and picked.overview.holds_conversations and form.draw("chat", default=default):
        _roles(form, picked)
        return True
    form.typed |= dict.fromkeys(option.name for option in group.declared())
    return False


def _roles(form: Form, picked: PickedCorpus) -> None:
    """Draw a choice for each unknown role. If there is none, the option keeps its usual field under More options."""
    unknown = _unknown_roles(picked.ref, picked.overview.plan.fingerprint, picked)
    if not unknown:
        return
    pairs = []
    with form.place("role"):
        for name in unknown:
            show.small(f"Some messages have the role {name!r}, which Tok does not know.")
            choices = [*ROLES, name]
            labels = {name: "a role that the template knows by this name"}
            role = fields.choice(
                st.selectbox,
                "What that role stands for",
                f"role {name}",
                choices,
                None,
                format_func=lambda choice, labels=labels: labels.get(choice, choice),
                placeholder="Choose a role",
            )
            if role:
                pairs.append(f"{name}={role}")
    form.typed["role"] = pairs or None


def check_roles(form: Form, picked: PickedCorpus) -> None:
    """Raise if an unknown role has no choice yet. A row's own error would name the Roles field, which is not shown."""
    if not form.typed["chat"] or form.typed.get("on_error") == "skip":
        return
    for name in _unknown_roles(picked.ref, picked.overview.plan.fingerprint, picked):
        if not view.get(f"role {name}"):
            with blamed_on("role"):
                raise TokError(f"Choose the role that {name!r} stands for.")


@st.cache_resource(ttl=60, max_entries=8, show_spinner=False)
def _unknown_roles(ref: str, fingerprint: str | None, _picked: PickedCorpus) -> list[str]:
    return corpus_overview.unknown_roles(_picked.overview.plan)
