"""A tokenizer in a zip."""

import zipfile

import pytest

import tok
from tests import helpers
from tests.tokenizer.test_gguf import TEXT, bpe_gguf, refusal
from tok.app.logic import uploads
from tok.base import limits


def write_zip(path, files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "w", method) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return path


@pytest.fixture
def low_limits(monkeypatch):
    monkeypatch.setattr(limits, "TOKENIZER_FILE_BYTES", 200_000)
    monkeypatch.setattr(limits, "GGUF_METADATA_BYTES", 100_000)


@pytest.mark.parametrize("folder", ["", "a/model/", "model\\", "../../"])
def test_a_models_folder_opens_whatever_else_is_there(folder, tiny, tmp_path, low_limits):
    others = {"model.safetensors": bytes(10**6), "onnx/tokenizer.json": b"{}", "docs/a.md": b"", ".DS_Store": b""}
    files = {folder + name: data for name, data in (tiny.files() | others).items()}
    loaded = tok.load(write_zip(tmp_path / "a.zip", files | {"__MACOSX/._tokenizer.json": b""}))
    assert (loaded.sha256, loaded.config, loaded.training["kind"]) == (tiny.sha256, tiny.config, tiny.training["kind"])


def test_a_lone_file_is_known_by_its_content(tiny, tmp_path, low_limits):
    ranks = write_zip(tmp_path / "a.zip", {"mine": helpers.write_ranks(tmp_path / "mine", b"ab").read_bytes()})
    assert uploads.needs_pattern(str(ranks)) and "a.zip/mine. A rank file" in refusal(ranks).replace("\\", "/")
    assert tok.load(ranks, pattern="gpt2").encode("ab") == [256]
    model = write_zip(tmp_path / "b.zip", {"m.gguf": bpe_gguf(tmp_path / "m", tiny).read_bytes() + bytes(10**6)})
    assert tok.load(model).encode(TEXT) == tiny.encode(TEXT)


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({}, "no tokenizer files"),
        ({"a/tokenizer.json": b"", "b/tokenizer.json": b""}, "several folders: a, b"),
        ({"tokenizer.json": bytes(150_000), "vocab.json": bytes(150_000)}, "over 200 kB"),
        ({"a.gguf": bytes(10**6)}, "damaged"),
        ({str(number): b"" for number in range(1001)}, "over 1,000 files"),
        ({"inner.zip": b"PK\3\4"}, "not that of a tokenizer"),
    ],
)
def test_a_zip_of_something_else_is_refused(files, said, tmp_path, low_limits):
    assert said in refusal(write_zip(tmp_path / "a.zip", files))


def test_a_damaged_zip_is_refused(tiny, tmp_path):
    data = (path := write_zip(tmp_path / "a.zip", tiny.files())).read_bytes()
    middle = len(data) // 2
    for damaged in (data[:4], data[:middle], data[:-5], data[:middle] + b"xx" + data[middle + 2 :]):
        path.write_bytes(damaged)
        assert "a.zip cannot be unpacked" in refusal(path)
    assert "Unpack the zip" in refusal(write_zip(path, tiny.files(), zipfile.ZIP_BZIP2))


def test_every_chat_template_is_unpacked(tiny, tmp_path):
    files = {"tokenizer.json": tiny.backend.data, "chat_template.jinja": b"a"}
    files |= {"additional_chat_templates/rag.jinja": b"b", "additional_chat_templates/tool_use.jinja": b"c"}
    path = write_zip(tmp_path / "a.zip", {f"model/{name}": data for name, data in files.items()})
    assert tok.load(path).config.templates == {"default": "a", "rag": "b", "tool_use": "c"}


def test_a_tokenizer_is_not_saved_beside_a_template_that_would_be_read_as_its_own(tiny, tmp_path):
    (tmp_path / "additional_chat_templates").mkdir()
    (tmp_path / "additional_chat_templates" / "rag.jinja").write_text("another model's")
    assert "rag.jinja" in refusal(tiny, tmp_path, verb=tok.convert, force=True)
