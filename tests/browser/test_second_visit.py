"""Names that change, forms that are pressed in haste, and views that are come back to, in Chromium."""

import re
import zipfile

import pytest
from playwright.sync_api import expect

import tok
from tests import helpers
from tests.browser.conftest import download, expect_picked, field, pick, picker, press, settle, turn_to, visit
from tok.app.library import rename_and_delete
from tok.app.logic import saved
from tok.workspace import jobs, store


@pytest.fixture
def docs(corpus_file):
    """A corpus and a tokenizer of the same name, with a fifth held out."""
    saved.add_corpus("books", tok.Corpus(corpus_file), {"docs.jsonl": corpus_file.read_bytes()})
    saved.add_tokenizer("books", tok.train("books", 400, val_frac=0.2, seed=7))


def test_a_form_runs_what_is_on_screen_once_or_says_why_not(app, page, docs):
    visit(page, f"{app}/train")
    button = page.locator(".st-key-start button")
    field(page, "Vocabulary size").fill("100")
    button.click()
    expect(page.locator(".fault")).to_contain_text("“Vocabulary size” must be at least 257")
    page.get_by_text("More options").click()
    field(page, "Vocabulary size").fill("300")
    field(page, "Held out, %").fill("95")
    button.click()
    expect(page.locator(".fault")).to_contain_text("from 0 to 90, not '95'")
    expect(page.locator(".fault")).to_be_in_viewport()
    assert list(jobs.every()) == []

    field(page, "Held out, %").fill("30")
    expect(page.locator(".fault")).to_have_count(0)  # its going moves the button
    settle(page)
    picker(page, "Split pattern").click()
    picker(page, "Split pattern").fill(pattern := r"\s*\S+|\s+")
    button.scroll_into_view_if_needed()
    settle(page)
    button.dblclick()
    expect(page.get_by_text(f"Split pattern: {pattern}")).to_be_in_viewport()
    [job] = jobs.every()
    assert (job.result()["vocab_size"], job.result()["split"]["val_frac"]) == (300, 0.3)

    turn_to(page, "Export")
    expect(field(page, "Held out, %")).to_have_value("30")
    expect(page.get_by_text("As in the tokenizer's training")).to_be_visible()
    expect(button).to_be_in_viewport(ratio=1)
    picker(page, "Which trainer will read it?").click()
    picker(page, "Which trainer will read it?").fill("no such trainer")
    button.click()
    settle(page)
    assert jobs.newest("export") is None


def test_results_follow_a_rename_and_say_what_is_gone(app, page, docs, tiny):
    visit(page, f"{app}/compare?t=books&t=bytes")
    press(page, "Compare")
    expect(page.get_by_text("books needs the fewest tokens")).to_be_visible()
    address = page.url
    turn_to(page, "Library")
    press(page, "Rename")
    field(page, "New name").fill("better")
    page.get_by_role("dialog").get_by_role("button", name="Rename").click()
    expect(page.locator(".subtitle h2")).to_have_text(["better"])
    rename_and_delete.rename("corpora", "books", "texts")
    saved.add_tokenizer("books", tiny)

    visit(page, address)
    expect(page.get_by_text("The tokenizer books is now called better.")).to_be_visible()
    press(page, "Open in Explore")
    expect(page.locator(".panel .name")).to_have_text(["better", "bytes"])
    page.go_back()
    press(page, "Export with the best")
    expect_picked(page, "Tokenizer", "better")
    expect_picked(page, "Corpus", "texts")

    rename_and_delete.delete("corpora", "texts")
    page.reload()
    expect_picked(page, "Corpus", "books (gone)")
    expect(page.locator(".st-key-start")).to_have_count(0)
    visit(page, address)
    press(page, "Export with the best")
    expect(page.locator(".st-key-outcome .notice.error")).to_contain_text("The corpus books is gone")


def test_a_view_survives_a_reload_back_and_a_link(app, page, docs):
    for _ in range(3):  # which of the address's writers comes last is chance
        visit(page, f"{app}/export?t=books")
        expect(page).to_have_url(re.compile(r"t=@t\w+/books&corpus=@c"))

    visit(page, f"{app}/?t=bytes")
    page.get_by_label("Text to tokenize").fill(text := "żółw <|endoftext|> " * 2200)
    page.get_by_text("Match special tokens").click()
    expect(page.locator(".counts")).to_contain_text(f"{len(text):,} characters")
    press(page, "Copy link")
    expect(page.get_by_text("Copied")).to_be_visible()
    visit(page, page.evaluate("navigator.clipboard.readText()"))
    expect(page.get_by_label("Text to tokenize")).to_have_value(text)
    expect(page.get_by_role("switch", name="Match special tokens")).to_be_checked()
    page.locator(".token").first.click()
    expect(page.get_by_text("How token 197 was built")).to_be_in_viewport()
    expect(page.locator(".token.picked").first).to_be_in_viewport()

    page.get_by_text("Chat", exact=True).click()
    field(page, "Message 2").fill("Is it kept?")
    page.wait_for_url("**message1=**")
    page.reload()
    expect(field(page, "Message 2")).to_have_value("Is it kept?")

    turn_to(page, "Vocabulary")
    pick(page, "Tokenizer", "books")
    press(page, "Count uses")
    expect(page.get_by_text("Most used")).to_be_visible()
    saved.add_tokenizer("newer", tok.load("books@300"))
    page.reload()
    expect_picked(page, "Tokenizer", "books")
    expect(page.get_by_text("Most used")).to_be_visible()
    page.get_by_test_id("stDataFrame").click(position={"x": 150, "y": 90})
    expect(page.get_by_text("How token 1 was built")).to_be_visible()

    pick(page, "Tokenizer", "mistyped")
    expect(page.locator(".fault")).to_contain_text("There is no tokenizer 'mistyped'")
    turn_to(page, "Export")
    expect_picked(page, "Tokenizer", "books")
    page.go_back()
    expect_picked(page, "Tokenizer", "mistyped")
    page.go_back()
    expect(field(page, "Message 2")).to_have_value("Is it kept?")


def test_the_list_of_jobs_is_live_and_a_zip_of_toks_own_is_taken(app, page, docs, tmp_path):
    visit(page, f"{app}/library?shelf=Jobs")
    job = jobs.run(jobs.new("compare", "Looking", [helpers.request("check", "bytes")]))
    expect(page.locator(".subtitle")).to_contain_text("Lookingdone")
    jobs.get(job.id).delete()
    expect(page.get_by_text("No jobs yet")).to_be_visible()

    page.get_by_text("Tokenizers", exact=True).click()
    press(page, "Download")
    own = download(page, "button", "Download zip").replace(tmp_path / "again.zip")
    assert "tokenizer.json" in zipfile.ZipFile(own).namelist()
    (stray := tmp_path / "vocab.json").write_text("{}")
    for upload in (stray, own):
        page.keyboard.press("Escape")
        press(page, "Add a tokenizer")
        settle(page)
        page.get_by_role("radio", name="Upload").click()
        page.locator("input[type=file]").set_input_files(upload)
        expect(field(page, "Save as")).to_have_value(upload.stem.replace("vocab", "my-tokenizer"))
    press(page, "Add tokenizer")
    expect(page.locator(".subtitle h2")).to_have_text(["again", "books"])
    assert tok.load("again").sha256 == tok.load("books").sha256
    assert store.names("tokenizers") == ["again", "books"]


def test_explore_with_a_sentencepiece_model(app, page):
    path = helpers.packaged("mistral_common", "data/tokenizer.model.v1")
    saved.add_tokenizer("mistral", model := tok.load(path))
    visit(page, app)
    page.get_by_label("Text to tokenize").fill(text := "Zażółć 🦊\n  twice")
    expect(page.locator(".panel").first.locator(".ids span")).to_have_text(list(map(str, model.encode(text))))
    expect(page.locator(".tokens").first).to_have_text(text)
    page.locator(".token").first.click()
    expect(page.get_by_text("it looks its tokens up whole")).to_be_visible()
