"""From an empty workspace to shards, with no network."""

from playwright.sync_api import expect

import tok
from tests.browser.conftest import download, press, serving, visit
from tok.workspace import jobs, store


def test_three_clicks_give_a_chosen_tokenizer_and_verified_shards(home, page, monkeypatch, tmp_path):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setenv("TOK_CACHE", str(tmp_path / "cache"))
    with serving() as app:
        visit(page, app)
        press(page, "Choose a tokenizer")
        press(page, "Choose for me")
        press(page, "Export with it")
        expect(page.get_by_text("Exported and verified")).to_be_visible()

        choice, folder = jobs.newest("choose").result(), jobs.newest("export").requests[0].output_dir
        [chosen] = [each for each in choice["candidates"] if each["tokenizer"] == choice["choice"]]
        assert all(each["method"] for each in choice["candidates"])
        assert store.names("tokenizers") == ["sample-chosen"]
        assert tok.load(folder).sha256 == tok.load("sample-chosen").sha256 == chosen["sha256"]
        assert not tok.verify(folder).problems

        visit(page, f"{app}/choose")
        gguf = download(page, "button", "For llama.cpp").replace(tmp_path / "gguf.zip")
        assert tok.load(gguf).encode("हिन्दी 2024 def") == tok.load("sample-chosen").encode("हिन्दी 2024 def")
        report = download(page, "button", "HTML report").replace(tmp_path / "report.html")
    page.goto(report.as_uri())
    expect(page.locator(".scatterlayer .trace").first).to_be_attached()
    expect(page.locator(".verdict")).to_contain_text(choice["choice"])
