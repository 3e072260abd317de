"""Downloading a tokenizer in another format, in Chromium."""

from playwright.sync_api import expect

import tok
from tests import helpers
from tests.browser.conftest import download, expect_picked, pick, press, visit
from tok.app.logic import saved


def test_a_download_shows_what_it_would_change_before_it_is_allowed(app, page, tmp_path):
    saved.add_tokenizer("no-eos", tok.train(helpers.DOCUMENTS, 300, pattern="o200k", special=["<stop>"], val_frac=0))
    visit(page, f"{app}/library")
    press(page, "Download")
    pick(page, "As", "a GGUF file")
    expect(page.get_by_role("alert").filter(has_text="no EOS token")).to_be_visible()
    pick(page, "EOS token", "<stop>")
    expect(page.get_by_text("gives some text other ids")).to_be_visible()
    expect(page.get_by_role("button", name="Download zip")).to_have_count(0)
    page.get_by_text("Allow these changes").click()
    expect(page.get_by_role("dialog")).to_contain_text("--allow-changes")
    assert tok.load(download(page, "button", "Download zip").replace(tmp_path / "a.zip")).eos_id == 0


def test_a_tiktoken_download_says_how_to_keep_added_tokens(app, page):
    saved.add_tokenizer("tools", tok.train(helpers.DOCUMENTS, 300, preset="chatml-tools", val_frac=0))
    visit(page, f"{app}/library")
    press(page, "Download")
    pick(page, "As", "tiktoken")
    expect(page.get_by_role("dialog")).to_contain_text("allowed_special=set(")


def test_from_training_to_a_sentencepiece_model(app, page, tmp_path):
    visit(page, f"{app}/train?vocab_size=1000")
    pick(page, "Method", "SentencePiece BPE")
    expect_picked(page, "Split pattern", "none")
    press(page, "Train")
    expect(page.get_by_text("Split pattern: none")).to_be_visible()
    visit(page, f"{app}/library")
    press(page, "Download")
    pick(page, "As", "a SentencePiece model")
    expect(page.get_by_text("gave the same ids")).to_be_visible()
    assert tok.load(download(page, "button", "Download zip").replace(tmp_path / "a.zip")).kind == "SentencePiece"
