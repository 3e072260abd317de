"""Each page's job runs twice with different settings. The controls, the figures and what is saved must agree."""

import re
import sys

import pytest
from playwright.sync_api import expect

import tok
from tests import helpers
from tests.browser.conftest import expect_picked, field, pick, picker, press, serving, settle, turn_to, visit
from tok.app.logic import saved
from tok.shards.manifest import read_manifest
from tok.workspace import jobs, store

EARLIER = "This result is for earlier settings"


@pytest.fixture(scope="module")
def workspace(tmp_path_factory, tiny, corpus_file):
    root = tmp_path_factory.mktemp("second-run")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TOK_HOME", str(root / "home"))
        patch.setenv("HF_HUB_OFFLINE", "1")  # with an empty cache, so that no well-known tokenizer is measured
        patch.setenv("HF_HUB_CACHE", str(root / "hub"))
        patch.setenv("TOK_CACHE", str(root / "cache"))
        saved.add_corpus("texts", tok.Corpus(corpus_file), {})
        saved.add_corpus("phrases", tok.Corpus(helpers.write_phrases(root / "phrases")), {})
        saved.add_tokenizer("mine", tiny)
        with serving() as url:
            yield root / "home", url


@pytest.fixture
def app(workspace, home, monkeypatch):
    monkeypatch.setenv("TOK_HOME", str(workspace[0]))
    return workspace[1]


def busy_processor():
    """Timers then fire while the server is still drawing. The process stops by itself if its parent is killed."""
    spin = "import os\nparent = os.getppid()\nwhile os.getppid() == parent: pass"
    return helpers.running([sys.executable, "-c", spin])


def run(page, kind, key="start"):
    """Press the form's button, and return the new job once its result is on the page."""
    before = jobs.newest(kind)
    settle(page)
    page.locator(f".st-key-{key} button:visible").click()
    job_id = helpers.wait_for(lambda: (job := jobs.newest(kind)) != before and job.id)
    helpers.wait_for(lambda: not jobs.get(job_id).is_active)
    assert jobs.get(job_id).state == "done", jobs.get(job_id).log()
    page.wait_for_url(f"**job={job_id}**")
    expect(page.get_by_role("button", name="Cancel")).to_have_count(0)
    settle(page)
    expect(page.get_by_text(EARLIER)).to_have_count(0)
    return jobs.get(job_id)


def run_again(page, kind, key="start"):
    expect(page.get_by_text(EARLIER)).to_be_visible()
    with busy_processor():
        return run(page, kind, key)


def expect_figure(page, number):
    """The result shows this whole number, as the app prints them."""
    expect(page.locator(".st-key-outcome")).to_contain_text(
        re.compile(rf"(?<![\d,]){number:,}(?![\d,])"), use_inner_text=True
    )


def count(name):
    return helpers.count(tok.load(name), helpers.DOCUMENTS)


def test_train_then_prune(app, page):
    visit(page, f"{app}/train?corpus=phrases")
    field(page, "Vocabulary size").fill("1,024")
    run(page, "train")
    expect_figure(page, 1024)

    page.get_by_text("Prune", exact=True).click()
    expect_picked(page, "Start from", "phrases-bpe")
    expect(field(page, "Vocabulary size")).to_have_value("16384")
    field(page, "Vocabulary size").fill("640")
    run_again(page, "train")
    expect_figure(page, 640)
    expect(field(page, "Vocabulary size")).to_have_value("640")
    assert (tok.load("phrases-bpe").vocab_size, tok.load("phrases-bpe-pruned").vocab_size) == (1024, 640)

    turn_to(page, "Vocabulary")
    expect_picked(page, "Tokenizer", "phrases-bpe-pruned")
    for typed in ("phrases-bpe", "phrases-bpe@512"):  # the second begins with the first, which is then picked
        picker(page, "Tokenizer").click()
        page.keyboard.type(typed)
        expect(picker(page, "Tokenizer")).to_have_value(typed)
        page.keyboard.press("Enter")
        settle(page)


def test_sizes(app, page):
    visit(page, f"{app}/sizes?start=existing&t=mine&corpus=phrases")
    run(page, "sizes")
    page.get_by_role("slider").press("ArrowRight")
    page.get_by_role("textbox", name="sample sentence").fill("Still here")
    page.wait_for_url("**sentence=Still%20here**")
    size = int(re.search(r"\bsize=(\d+)", page.url)[1])

    pick(page, "Corpus", "texts")
    run_again(page, "sizes")
    expect(page.get_by_role("textbox", name="sample sentence")).to_have_value("Still here")
    expect(page.get_by_test_id("stSliderThumbValue")).to_have_text(f"{size:,}")
    press(page, "Save this size")
    expect(page.get_by_text(f"Saved as mine-{size}")).to_be_visible()
    assert tok.load(f"mine-{size}").vocab_size == size
    expect_figure(page, count(f"mine-{size}"))


@pytest.mark.parametrize(("kind", "mode"), [("compare", ""), ("count", "Count tokens")])
def test_compare(kind, mode, app, page):
    visit(page, f"{app}/compare?corpus=texts&t=mine&mode={mode}")
    run(page, kind)
    expect_figure(page, count("mine"))
    pick(page, "Tokenizers", "mine@400")
    page.keyboard.press("Escape")
    job = run_again(page, kind)
    expect_figure(page, count("mine@400"))
    assert [each["tokens"] for each in job.result()["results"]] == [count("mine"), count("mine@400")]


def test_findings(app, page):
    visit(page, f"{app}/vocabulary?mode=Findings&corpus=texts&t=mine")
    run(page, "check")
    pick(page, "Corpus", "phrases")
    job = run_again(page, "check")
    expect_picked(page, "Corpus", "phrases")
    [unused] = (each for each in job.result()["findings"] if each["code"] == "unused")
    assert unused["ids"] == next(each.ids for each in tok.check("mine", "phrases").findings if each.code == "unused")
    expect_figure(page, len(unused["ids"]))


def test_export_then_inspect_and_open_from_the_library(app, page):
    visit(page, f"{app}/export?corpus=texts&t=mine")
    first = run(page, "export")
    pick(page, "Tokenizer", "bytes")
    pick(page, "Which trainer", "Megatron")
    run_again(page, "export")
    raw, megatron = (read_manifest(store.export_path(name)) for name in ("texts-raw", "texts-megatron"))
    assert [(each.format, each.tokenizer) for each in (raw, megatron)] == [("raw", "mine"), ("megatron", "bytes")]
    expect_figure(page, megatron.splits["train"].tokens)

    page.get_by_text("Inspect shards").click()
    run(page, "inspect", key="inspect")
    expect_figure(page, count("bytes") + len(helpers.DOCUMENTS))
    pick(page, "An export", str(store.export_path("texts-raw")))
    page.wait_for_url("**texts-raw**")
    run_again(page, "inspect", key="inspect")
    expect_figure(page, count("mine") + len(helpers.DOCUMENTS))

    with busy_processor():
        turn_to(page, "Library")
        page.get_by_text("Jobs", exact=True).click()
        page.locator(f"a[href*='{first.id}']").click()
        expect_figure(page, raw.splits["train"].tokens)
        expect_picked(page, "Tokenizer", "mine")
        settle(page)
        expect_figure(page, raw.splits["train"].tokens)


def test_choose(app, page):
    visit(page, f"{app}/choose?corpus=phrases")
    run(page, "choose")
    parameters = page.get_by_role("textbox", name="parameters").first
    parameters.fill("1M")
    choice = run_again(page, "choose").result()
    expect(parameters).to_have_value("1M")
    assert choice["settings"]["model_params"] == 10**6
    [chosen] = (each for each in choice["candidates"] if each["tokenizer"] == choice["choice"])
    assert tok.load("phrases-chosen-2").sha256 == chosen["sha256"]
    expect_figure(page, chosen["vocab_size"])
