"""A tokenizer that was trained on conversations as text may have held out their ends, which --chat cannot."""

import json
from dataclasses import replace

import pytest

import tok
from tests.chats import CHATML
from tok.app.jobs.freshness import measured_text
from tok.corpus.split.rules import Split

pytestmark = pytest.mark.filterwarnings("ignore::tok.TokWarning")


@pytest.fixture
def chats(tmp_path):
    turns = ({"user": f"Question {number}. " * 20, "assistant": "The end"} for number in range(60))
    rows = (json.dumps({"messages": [{"role": role, "content": said[role]} for role in said]}) for said in turns)
    (tmp_path / "chats.jsonl").write_text("\n".join(rows))
    (tmp_path / "chat.jinja").write_text(CHATML)
    return tmp_path / "chats.jsonl", {"chat": True, "chat_template": tmp_path / "chat.jinja"}


def test_whole_conversations_are_held_out_instead(chats, tmp_path):
    corpus, options = chats
    trained = tok.train(corpus, 270, split_by="tail", val_frac=0.1)
    assert tok.export(corpus, trained, tmp_path / "out", format="parquet", **options).splits["val"].tokens


def test_a_measured_conversation_is_opened_whole(chats):
    corpus, options = chats
    result = replace(tok.compare(corpus, "bytes", **options), on="train", split=Split("tail", 0.5))
    assert measured_text(result, "any", 0, 0).rstrip().endswith("The end")
