"""Seeded conversations in every form and container, under each of TRL's templates."""

from dataclasses import replace

import pytest

import tok
from tests import conversations
from tests.oracle.test_chat_templates import ROLES
from tests.oracle.test_loss_masks import SOURCES, pair  # noqa: F401
from tok.chat.encoder import ChatEncoder
from tok.chat.template import ChatTemplate
from tok.tokenizer.config import Config


@pytest.fixture(scope="module")
def readings(tmp_path_factory):
    """Readings that are equal give the same result under any template, so one of each stands for them."""
    found = []
    for original, by_source in conversations.read_everywhere(2, tmp_path_factory.mktemp("forms")):
        distinct = {repr(replace(each, unused_columns=())): (source, each) for source, each in by_source.items()}
        found.append((original, dict(distinct.values())))
    return found


def outcome(encoder, conversation):
    try:
        labelled = encoder.labelled(conversation)
    except tok.TokError as error:
        return str(error)
    return labelled.ids, labelled.loss_mask.tolist()


@pytest.mark.parametrize("name", SOURCES)
def test_every_source_gives_the_same_ids_as_transformers_and_the_same_labels(name, readings, pair):  # noqa: F811
    ours, theirs = pair
    chatty = tok.Tokenizer(ours.backend, Config(**ROLES, chat_template=SOURCES[name]), name)
    encoder = ChatEncoder(chatty, ChatTemplate.of(chatty))
    dialect, exported = encoder.template.dialect, 0
    for original, by_source in readings:
        first, *others = (outcome(encoder, each) for each in by_source.values())
        assert others == [first] * len(others), list(by_source)
        if isinstance(first, str):
            continue
        exported += 1
        messages = original["messages"]
        is_in_its_form = dialect.content == "text" and (
            dialect.reasoning == "field" or "reasoning_content" not in messages[-1]
        )
        if original["tools"]:
            is_in_its_form &= (dialect.arguments, dialect.no_content) == (
                "object",
                "absent",
            ) and dialect.call_ids != "short"
        if is_in_its_form:
            assert (
                first[0]
                == theirs.apply_chat_template(messages, original["tools"], chat_template=SOURCES[name])["input_ids"]
            )
    assert exported
