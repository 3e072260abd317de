"""Conversations that share their shape's renders, against the full trace, with the templates of popular models."""

import re

import pytest

import tok
from tests.chat.test_shapes import check_against_the_full_trace
from tests.helpers import DOCUMENTS
from tests.oracle.test_chat_templates import ROLES
from tests.oracle.test_loss_masks import MARKER, SOURCES
from tok.chat.template import ChatTemplate
from tok.options.chats import ChatOptions
from tok.tokenizer.config import Config

POPULAR = ["deepseekv3", "gemma3", "glm5", "gptoss", "llama3_2", "mistral_v2", "phi4", "qwen3", "qwen3_training"]


@pytest.fixture(scope="module")
def backend():
    markers = sorted({"<|endoftext|>", *re.findall(MARKER, "".join(SOURCES[name] for name in POPULAR))})
    return tok.train(DOCUMENTS, 300 + len(markers), special=markers, val_frac=0).backend


@pytest.mark.slow
@pytest.mark.parametrize("name", POPULAR)
def test_most_conversations_share_a_shape_and_get_what_the_full_trace_gives(name, backend):
    tokenizer = tok.Tokenizer(backend, Config(**ROLES, chat_template=SOURCES[name]), name)
    template = ChatTemplate.of(tokenizer, ChatOptions(chat=True, allow_omissions=True))
    assert check_against_the_full_trace(template, name, 60) > 0.5
