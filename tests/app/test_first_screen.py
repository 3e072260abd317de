"""What Explore starts with, and how its inputs behave, with no browser."""

import subprocess
import sys

import pytest

import tok
from tests.app.test_pages import again, drawn, field, no_scripts  # noqa: F401
from tests.helpers import LANGUAGES
from tok.app.explore import examples
from tok.app.logic import saved
from tok.base.errors import TokError
from tok.tokenizer.published import reserved


@pytest.fixture
def shown(monkeypatch):
    """What the token component was last given."""
    last = {}
    monkeypatch.setattr("tok.app.explore.token_panels.draw", lambda panels, **more: last.update(more, panels=panels))
    return last


@pytest.fixture
def downloads(monkeypatch):
    """The downloads that were tried, with an empty cache and no network."""
    tried, load = [], reserved.load_reserved

    def offline(name):
        if name == "bytes":
            return load(name)
        tried.append(name)
        raise TokError("No network.")

    monkeypatch.setattr(reserved, "is_at_hand", lambda name: name == "bytes")
    monkeypatch.setattr(reserved, "load_reserved", offline)
    saved._opened.cache_clear()
    return tried


def test_explore_starts_with_subwords_and_no_download(shown, downloads):
    drawn("explore")
    [(name, panel)] = shown["panels"].items()
    assert name == "tok-demo"
    assert len(panel.spans.ids) < len(examples.WELCOME) / 2
    assert downloads == []


def test_having_looked_at_bert_once_does_not_make_it_the_default(monkeypatch):
    monkeypatch.setattr(reserved, "is_at_hand", lambda name: name == "bert-base-uncased")
    assert saved.default_tokenizer() == "tok-demo"


def test_a_well_known_tokenizer_is_one_click_away_and_fails_in_its_own_panel(shown, downloads):
    again(field(drawn("explore"), "gpt-4o").click())
    assert list(shown["panels"]) == ["tok-demo", "gpt-4o"]
    assert shown["panels"]["gpt-4o"] == "No network."
    assert downloads == ["gpt-4o"]


def test_the_demo_knows_several_scripts_and_chats_and_waits_for_no_compiler():
    demo = tok.load("tok-demo")
    for text in LANGUAGES.values():
        assert demo.decode(ids := demo.encode(text)) == text
        assert len(ids) < len(text.encode()) / 1.5
    program = (
        "import sys, tok; from tok.app.explore import examples;"
        "from tok.app.explore import token_data; demo = tok.load('tok-demo');"
        "token_data.of_text(demo, examples.WELCOME).page(0, with_pretokens=False); print('numba' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "False"
    assert "<|im_start|>" in demo.config.chat_template


def test_a_saved_tokenizer_keeps_the_demos_name(tiny):
    saved.add_tokenizer("tok-demo", tiny)
    assert tok.load("tok-demo").vocab_size == saved.opened("tok-demo").vocab_size == tiny.vocab_size
    assert saved.tokenizer_names().count("tok-demo") == 1


def test_the_demo_opens_on_a_server_with_a_data_root(monkeypatch, tmp_path):
    monkeypatch.setenv("TOK_DATA_ROOT", str(tmp_path))
    assert tok.load("tok-demo").vocab_size == 8192


def test_examples_can_be_undone_back_to_the_users_text(shown, monkeypatch):
    picks = [None, "Numbers", "DNA"]
    monkeypatch.setattr("streamlit.menu_button", lambda *_: picks.pop(0) if picks else None)
    page = drawn("explore", text="my own words", t="bytes")
    assert "Undo" not in [button.label for button in page.button]
    page = again(again(page))
    assert shown["typed"] == examples.EXAMPLES["DNA"]
    again(field(page, "Undo").click())
    assert shown["typed"] == "my own words"
