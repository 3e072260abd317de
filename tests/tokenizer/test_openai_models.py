"""The names of OpenAI's models, which stand for their encodings in tiktoken."""

import pytest
from tiktoken.model import MODEL_PREFIX_TO_ENCODING, MODEL_TO_ENCODING, encoding_name_for_model

import tok
from tests import helpers
from tok.tokenizer.published import openai_models


def test_every_model_of_tiktokens_has_its_encoding():
    dated = [f"{prefix.removesuffix('-')}-2025-01-31" for prefix in MODEL_PREFIX_TO_ENCODING]
    for model in (*MODEL_TO_ENCODING, *dated):
        assert openai_models.encoding_of(model) == encoding_name_for_model(model)


@pytest.mark.parametrize("model", ["gpt-5", "gpt-4.1", "gpt-4o-mini", "ft:gpt-4o-mini:team::a1"])
def test_a_model_opens_under_its_own_name(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "gpt-5").mkdir()  # such as a folder of its answers
    expected, loaded = helpers.real("o200k_base"), tok.load(model)
    assert (loaded.name, loaded.sha256) == (model, expected.sha256)


def test_a_users_own_names_come_first(tiny, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tiny.save("gpt-4o-pruned")
    helpers.cli("convert", "gpt-4o-pruned", "--name", "ada")
    assert [tok.load(name).vocab_size for name in ("gpt-4o-pruned", "ada", "gpt-4o-pruned@500")] == [900, 900, 500]


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("gpt5", r"Did you mean gpt-5\?"),
        ("GPT-4.1", r"Did you mean gpt-4\.1\?"),
        ("llama-4", "Give a path"),
        ("qwen3.5", "Give a path"),
        ("gpt-4-mine.json", "There is no tokenizer"),
    ],
)
def test_another_version_of_a_model_is_not_suggested(name, advice):
    with pytest.raises(tok.TokError, match=advice):
        tok.load(name)


@pytest.mark.parametrize(
    "model",
    [
        *("gpt-4-0613", "gpt-4-32k-0314", "gpt-4-1106-vision-preview", "gpt-3.5-turbo-instruct-0914", "gpt-oss-120b"),
        *("gpt-4o-mini-search-preview-2025-03-11", "chatgpt-4o-latest", "o4-mini-deep-research", "gpt-5.1-codex-max"),
    ],
)
def test_releases_of_a_model_have_its_encoding(model):
    assert openai_models.encoding_of(model) == encoding_name_for_model(model)


@pytest.mark.parametrize("name", ["gpt-4o-prunde", "gpt-4-mine", "gpt-4o-8192", "gpt-4o-mini-2", "gpt-50k", "o3-hindi"])
def test_a_mistyped_or_deleted_name_is_not_taken_for_a_model(name):
    with pytest.raises(tok.TokError, match=f"There is no tokenizer .* {encoding_name_for_model(name)}"):
        tok.load(name)
