"""Whole jobs, in Chromium."""

import json
import shlex
import zipfile

from playwright.sync_api import expect

import tok
from tests import helpers
from tests.browser.conftest import download, pick, press, settle, turn_to, visit
from tok.app.logic import saved
from tok.app.navigation import PAGES
from tok.workspace import jobs, store


def test_from_a_folder_to_downloaded_shards(app, page, tmp_path):
    (tmp_path / "books").mkdir()
    documents = [f"{number} {text}" for text in helpers.LANGUAGES.values() for number in range(800)]
    helpers.write_jsonl(tmp_path / "books" / "all.jsonl", documents)

    visit(page, f"{app}/train")
    press(page, "Add")
    page.get_by_label("File, folder, glob or URL").fill(str(tmp_path / "books"))
    expect(page.get_by_role("dialog")).to_contain_text("all.jsonl, line 1")
    press(page, "Add corpus")
    expect(page.get_by_role("dialog")).to_have_count(0)
    page.get_by_label("Vocabulary size", exact=True).fill("1000")
    page.keyboard.press("Tab")
    press(page, "Train")
    helpers.wait_for(lambda: jobs.newest("train"))
    assert jobs.newest("train").is_active
    page.reload()
    expect(page.get_by_text("Bytes per token, held out")).to_be_visible()

    press(page, "Compare it")
    expect(page.get_by_text("so only held-out text is measured")).to_be_visible()
    helpers.real("gpt2")
    press(page, "Compare")
    expect(page.get_by_text("books-bpe needs the fewest tokens")).to_be_visible()
    report = download(page, "button", "HTML report").replace(tmp_path / "report.html")
    press(page, "Open in Explore")
    expect(page.locator(".panel .name")).to_have_text(["books-bpe", "gpt2"])
    assert page.get_by_label("Text to tokenize").input_value() in documents

    page.get_by_role("link", name="Export").click()
    expect(page.get_by_text("Tokens, about")).to_be_visible()
    press(page, "Export")
    expect(page.get_by_text("Exported and verified")).to_be_visible()
    zipfile.ZipFile(download(page, "link", "Download")).extractall(out := tmp_path / "out")
    trained = tok.load("books-bpe")
    assert tok.verify(out).ok
    assert sorted(helpers.raw_documents(out, trained) + helpers.raw_documents(out, trained, "val")) == sorted(documents)

    shown = shlex.split(jobs.newest("train").shown)
    helpers.run(*shown[1:-2], "-o", tmp_path / "again")
    assert tok.load(tmp_path / "again").sha256 == trained.sha256

    for name in PAGES:
        turn_to(page, name.title())
        assert page.locator(".notice.error, [data-testid=stException]").all_inner_texts() == []

    page.context.set_offline(True)
    page.goto(report.as_uri())
    expect(page.locator(".js-plotly-plot .main-svg").first).to_be_visible()
    expect(page.get_by_text(trained.sha256)).to_be_visible()


def test_from_a_corpus_to_a_size_and_on_to_megatron(app, page):
    visit(page, f"{app}/sizes")
    press(page, "Draw the curve")
    expect(page.get_by_text("Which size for my model?")).to_be_visible()
    page.get_by_role("slider").press("ArrowLeft")
    press(page, "Save this size")
    expect(page.get_by_text("Saved as sample-16384-8064")).to_be_visible()
    assert download(page, "button", "Download plot").read_text().startswith("<svg")
    press(page, "Export with it")
    pick(page, "Which trainer", "Megatron")
    press(page, "Export")
    expect(page.get_by_text("--train-data-path")).to_be_visible()
    manifest = json.loads((store.export_path("sample-megatron") / "manifest.json").read_text())
    assert (manifest["format"], manifest["vocab_size"]) == ("megatron", 8064)

    page.get_by_text("Inspect shards").click()
    expect(page.get_by_text("Nothing inspected yet")).to_be_visible()
    page.locator(".st-key-inspect").get_by_role("button").click()
    expect(page.get_by_text("megatron · uint16")).to_be_visible()


def test_uploading_extending_and_the_library(app, page, tiny, tmp_path):
    saved.add_tokenizer("tiny", tiny)
    (tmp_path / "reviews.csv").write_text("id;review\n" + "".join(f"{n};zażółć gęślą jaźń {n}\n" for n in range(400)))
    visit(page, f"{app}/train")
    page.get_by_text("Extend", exact=True).click()
    press(page, "Add")
    page.get_by_role("dialog").get_by_text("Upload", exact=True).click()
    page.get_by_role("dialog").locator("input[type=file]").set_input_files(tmp_path / "reviews.csv")
    pick(page, "Text column", "review")
    press(page, "Add corpus")
    expect(page.get_by_role("dialog")).to_have_count(0)
    pick(page, "Also measure on", "parallel-sample")
    page.locator(".st-key-start").get_by_role("button").click()
    expect(page.get_by_text("What each added token saves")).to_be_visible()
    expect(page.get_by_text("Tokens on the second corpus")).to_be_visible()

    visit(page, f"{app}/library")
    press(page, "Download")
    pick(page, "As", "a tiktoken rank file")
    assert "tokenizer.tiktoken" in zipfile.ZipFile(download(page, "button", "Download zip")).namelist()
    page.keyboard.press("Escape")
    press(page, "Delete")
    press(page, "Delete it")
    expect(page.get_by_text("tiny-extended")).to_have_count(0)
    assert store.names("tokenizers") == ["tiny"]


def test_names_are_drawn_as_typed(app, page, tiny, tmp_path):
    names = ["__a__", "->", "<b>", "![](x)", "$1 or $2", ":smile:"]
    path = helpers.write_jsonl(tmp_path / "a.jsonl", [{"text": " ".join(names), "g": name} for name in names])
    saved.add_corpus("__a__ -> <b>", tok.Corpus(path, group_column="g"), {})
    saved.add_tokenizer(name := "![](x) $1 or $2 <b>", tiny)
    helpers.real("gpt2")
    visit(page, f"{app}/compare")
    press(page, "Compare")
    expect(page.locator(".notice.success")).to_contain_text("of __a__ -> <b>:")
    expect(page.locator(".figures th").nth(1)).to_have_text(name)
    expect(page.locator(".ytick")).to_contain_text(["gpt2", name, *sorted(names, reverse=True)])
    visit(page, f"{app}/library")
    expect(page.locator(".subtitle h2")).to_have_text([name])
    settle(page)
    assert page.locator("[data-testid=stMain] img").count() == 0
