"""The Train page writes a model beside an adapted tokenizer."""

import zipfile

from playwright.sync_api import expect

from tests.browser.conftest import download, field, press, visit
from tests.models import read_tensors, write_model
from tok.workspace import store


def test_a_pruned_model_is_found_on_disk_and_downloaded(app, page, tiny, tmp_path):
    tiny.save(store.folder("tokenizers", "mine"))
    visit(page, f"{app}/train?mode=Prune&t=mine&corpus=parallel-sample&vocab_size=600")
    field(page, "Model").fill("no such model")
    press(page, "Prune")
    expect(page.get_by_text("is no file or folder")).to_be_visible()

    field(page, "Model").fill(f'"{write_model(tmp_path / "model", 900)}"')
    press(page, "Prune")
    expect(page.get_by_text("The model loses 2,400 parameters")).to_be_visible()
    expect(page.get_by_text(str(store.folder("tokenizers", "mine-pruned")))).to_be_visible()
    with zipfile.ZipFile(download(page, "link", "Download the model")) as archive:
        archive.extractall(tmp_path / "downloaded")
    assert read_tensors(tmp_path / "downloaded")["model.embed_tokens.weight"].shape == (600, 8)
