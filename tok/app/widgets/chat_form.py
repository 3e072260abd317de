"""The part of a form that is for conversations. Where the chat template is not applied, it has no effect."""

import streamlit as st

from tok.app import chat_preview
from tok.app.chat_preview import ChatSample
from tok.app.jobs.recipes import PickedCorpus
from tok.app.state import view
from tok.app.widgets import show
from tok.app.widgets.form import Form
from tok.base.errors import TokError, blamed_on, listed
from tok.chat.loss import mask_spans
from tok.options.chats import ROLES, ChatOptions
from tok.options.exporting import ChatShardOptions

_SHOWN_CHARACTERS = 20_000


def for_export(form: Form, picked: PickedCorpus | None) -> bool:
    """Whether this is a chat export."""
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
    form.typed["train_on"] = None  # a count is the same either way


def _switch(form: Form, picked: PickedCorpus | None, group: type[ChatOptions], *, default: bool) -> bool:
    if picked and picked.overview.holds_conversations and form.draw("chat", default=default):
        _roles(form, picked)
        return True
    form.typed |= dict.fromkeys(option.name for option in group.declared())
    return False


def _roles(form: Form, picked: PickedCorpus) -> None:
    """A choice for each unknown role. Where none is found, the option has its usual field under More options."""
    if not (unknown := _unknown_roles(picked.ref, picked.overview.plan.fingerprint, picked)):
        return
    pairs = []
    with form.place("role"):
        for name in unknown:
            show.small(f"Some messages have the role {name!r}, which Tok does not know.")
            choices = [*ROLES, name]
            labels = {name: "a role that the template knows by this name"}
            role = view.choice(
                st.selectbox,
                "What that role stands for",
                f"role {name}",
                choices,
                None,
                format_func=lambda choice, labels=labels: labels.get(choice, choice),
                placeholder="Choose a role",
            )
            pairs += [f"{name}={role}"] if role else []
    form.typed["role"] = pairs or None


def check_roles(form: Form, picked: PickedCorpus) -> None:
    """Ask at the form's own choices. A row's error would name the Roles field, which they have replaced."""
    if not form.typed["chat"] or form.typed.get("on_error") == "skip":
        return
    for name in _unknown_roles(picked.ref, picked.overview.plan.fingerprint, picked):
        if not view.get(f"role {name}"):
            with blamed_on("role"):
                raise TokError(f"Choose the role that {name!r} stands for.")


@st.cache_resource(ttl=60, max_entries=8, show_spinner=False)
def _unknown_roles(ref: str, fingerprint: str | None, _picked: PickedCorpus) -> list[str]:
    return chat_preview.unknown_roles(_picked.overview.plan)


def preview(sample: ChatSample) -> None:
    lengths = sample.lengths
    number = min(max(1, view.get("conversation", sample.most_telling + 1)), len(lengths))
    if len(lengths) > 1:
        last = len(lengths)
        show.small(f"The first {last:,} conversations have {min(lengths):,} to {max(lengths):,} tokens.")
        view.draw(st.number_input, "Conversation to show", "conversation", number, 1, last, default=1, is_setting=False)
    place, shown, features = sample.examples[number - 1]
    label = f"{place}, with {listed(features)}" if features else place
    show.document(shown.text, label, _SHOWN_CHARACTERS, mask_spans(shown.chars, shown.learned))
    show.small(f"{shown.learned.sum():,} of its {len(shown.ids):,} tokens carry loss.")
    if left_out := [*shown.omissions.lost, *shown.omissions.trimmed]:
        show.small(f"The template leaves out {listed(left_out, 5)}.")
    for note in sample.notes:
        show.small(note)
