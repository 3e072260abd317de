"""Extend and Prune on the Train page, with a model."""

import re

import pytest

import tok
from tests.app.test_pages import again, drawn, field, mine, no_scripts, words  # noqa: F401
from tests.app.test_what_applies import start
from tests.models import write_model
from tok.workspace import store

pytestmark = pytest.mark.usefixtures("mine", "supervise")


@pytest.fixture
def model(tiny, tmp_path):
    return write_model(tiny.save(tmp_path / "source"), tiny.vocab_size)


@pytest.mark.parametrize("mode", ["Extend", "Prune"])
def test_the_model_follows_its_tokenizer_and_the_advice_names_the_button(mode):
    page = drawn("train", mode=mode, corpus="texts", t="mine")
    labels = [each.label for each in page.main if getattr(each, "label", None)]
    assert labels[labels.index("Start from") + 1] == "Model"
    assert f"press {page.button(key='start').label}." in words(page)


def test_a_saved_model_can_be_named(model):
    folder = tok.extend(model, special=["<|tool|>"], model=model).save(store.folder("tokenizers", "adapted"))
    page = drawn("train", mode="Prune", corpus="texts", t="adapted", model="adapted", vocab_size="500")
    assert start(page, "train").requests[0].weights.model == str(folder)


def test_a_url_is_answered_with_the_form_of_a_hub_id():
    page = drawn("train", mode="Prune", corpus="texts", t="mine", model="http://127.0.0.1/a/b", vocab_size="500")
    assert start(page, "train") is None
    assert "“Model” cannot be a URL. Give a folder, or a Hub id" in words(page)


def test_notes_on_the_text_come_before_the_model_and_the_model_before_the_chart(model, supervise):
    page = drawn("train", mode="Extend", corpus="texts", t=str(model), model=str(model), add="5", more="True")
    supervise(start(again(field(page, "Skip repeated lines").check()), "train"))
    parts = " ".join(getattr(each.proto, "body", "") for each in again(page).main if hasattr(each.proto, "body"))
    assert re.search("(repeated line|line was repeated).*The model gains.*What each added token saves", parts)
