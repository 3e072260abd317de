"""`AutoTokenizer` reports the same settings for a folder and for what Tok makes of it."""

import json

import pytest
from transformers import AutoTokenizer

import tok
from tests.helpers import DOCUMENTS
from tests.oracle.test_folders import configure, published, vocabularies  # noqa: F401

REPORTED = (
    *("special_tokens_map", "extra_special_tokens", "all_special_tokens", "chat_template", "model_max_length"),
    *("padding_side", "truncation_side", "model_input_names", "clean_up_tokenization_spaces", "split_special_tokens"),
)
SPECIALS = ["<|endoftext|>", "<|eot|>", "<image>", "<audio>", "<tool>", "<pad>", "<mask>"]
STATED = {
    "tokenizer_class": "PreTrainedTokenizerFast",
    "eos_token": "<|endoftext|>",
    "eot_token": "<|eot|>",
    "image_token": {"__type": "AddedToken", "content": "<image>", "special": True},
    "padding_side": "left",
    "truncation_side": "left",
    "model_max_length": 777,
    "model_input_names": ["input_ids", "token_type_ids"],
    "clean_up_tokenization_spaces": True,
    "split_special_tokens": True,
    "processor_class": "LlavaProcessor",
    "chat_template": [{"name": name, "template": f"{name} <|eot|>"} for name in ("default", "tool_use", "rag")],
}
LISTS = [
    {"extra_special_tokens": {"audio_token": "<audio>", "opener": "<tool>"}},
    {"extra_special_tokens": ["<tool>", "<audio>"]},
    {"extra_special_tokens": {}, "additional_special_tokens": ["<tool>"], "video_token": "<video>"},
    {"extra_special_tokens": {"audio_token": "<audio>"}, "additional_special_tokens": ["<tool>"]},
]


def reported(folder):
    theirs = AutoTokenizer.from_pretrained(folder)
    encoded = theirs("a day", "b", return_token_type_ids=None)
    facts = {name: getattr(theirs, name) for name in REPORTED}
    facts["all_special_tokens"] = set(theirs.all_special_tokens)
    facts["processor_class"] = theirs._processor_class
    return facts | dict(encoded) | {"input_ids": theirs.convert_ids_to_tokens(encoded.input_ids)}


@pytest.fixture(scope="module")
def trained():
    return tok.train(DOCUMENTS, 400, pattern="gpt2", special=SPECIALS, val_frac=0)


@pytest.fixture(params=LISTS)
def folder(request, trained, tmp_path):
    (tmp_path / "tokenizer.json").write_bytes(trained.backend.data)
    (tmp_path / "tokenizer_config.json").write_text(json.dumps(STATED | request.param))
    return tmp_path


def through(to):
    def there_and_back(folder, out):
        tok.convert(folder, folder / to, to=to)
        tok.convert(folder / to, out)

    return there_and_back


CHANGES = {
    "convert": tok.convert,
    "gpt2": lambda folder, out: tok.convert(folder, out, to="gpt2"),
    "tiktoken": through("tiktoken"),
    "gguf": through("gguf"),
    "extend": lambda folder, out: tok.extend(folder, words=["Zyxwort"]).save(out),
    "prune": lambda folder, out: tok.prune(folder, remove_ids=[399]).save(out),
    "cut": lambda folder, out: tok.load(folder).at_size(399).save(out),
}


@pytest.mark.parametrize("change", CHANGES)
def test_stated_settings_are_kept(change, folder):
    CHANGES[change](folder, folder / "out")
    assert reported(folder / "out") == reported(folder)


def test_gpt2s_pair_of_files_puts_the_same_tokens_around_a_text(tmp_path):
    tok.train(DOCUMENTS, 300, pattern="gpt2", preset="bos-eos", val_frac=0).save(tmp_path)
    tok.convert(tmp_path, tmp_path / "out", to="gpt2")
    assert reported(tmp_path / "out") == reported(tmp_path)
    assert reported(tmp_path)["input_ids"][0] == "<bos>"


def test_chat_templates_are_offered_every_token_that_transformers_offers(folder):
    offered = tok.load(folder).config.special_tokens_map
    assert offered == AutoTokenizer.from_pretrained(folder).special_tokens_map
    assert offered["eot_token"] == "<|eot|>"


def test_a_renamed_token_keeps_its_role(folder):
    tok.convert(folder, folder / "out", rename={"<|eot|>": "<|end|>", "<tool>": "<call>"})
    theirs = AutoTokenizer.from_pretrained(folder / "out")
    assert (theirs.eot_token, theirs.chat_template["rag"]) == ("<|end|>", "rag <|end|>")
    assert len(theirs) == len(AutoTokenizer.from_pretrained(folder))


@pytest.mark.parametrize(
    ("files", "name", "settings"),
    [
        ("pair", "GPT2", {"add_bos_token": True}),
        ("pair", "Roberta", {}),
        ("lines", "Bert", {}),
        ("lines", "DistilBert", {}),
        ("lines", "Electra", {}),
        ("fairseq", "Camembert", {}),
        ("t5", "T5", {"extra_ids": 3}),
        ("albert", "Albert", {}),
        ("bpe", "Llama", {"add_bos_token": True}),
        ("bpe", "Gemma", {}),
    ],
)
def test_what_a_class_assumes_is_written_down(files, name, settings, vocabularies, tmp_path):  # noqa: F811
    for file, data in vocabularies[files].items():
        (tmp_path / file).write_bytes(data)
    configure(tmp_path, tokenizer_class=f"{name}Tokenizer", **settings)
    (tmp_path / "tokenizer.json").write_bytes(tok.load(tmp_path).backend.data)
    tok.convert(tmp_path, tmp_path / "out")
    assert reported(tmp_path / "out") == reported(tmp_path)


@pytest.mark.parametrize(
    "repository",
    [
        "google-bert/bert-base-uncased",
        "distilbert/distilbert-base-uncased",
        "FacebookAI/roberta-base",
        "google-t5/t5-small",
        "HuggingFaceTB/SmolLM2-135M-Instruct",
    ],
)
def test_published_folders_keep_their_settings(repository, tmp_path):
    tok.convert(published(repository, tmp_path, without=()), tmp_path / "out")
    assert reported(tmp_path / "out") == reported(tmp_path)
