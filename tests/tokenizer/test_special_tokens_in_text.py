"""A special token's string is plain text, also where the model itself lists the token."""

import json

import pytest
import sentencepiece

import tok
from tests import helpers
from tok.tokenizer.tokenizer_json.building import added_token

TOKENS = ["<unk>", "<s>", "<", ">", "s", "u", "n", "k", "a", "##s", "##>"]
MODELS = {
    "Unigram": {"unk_id": 0, "vocab": [[token, -1.0] for token in TOKENS]},
    "WordPiece": {"continuing_subword_prefix": "##", "max_input_chars_per_word": 100},
    "WordLevel": {},
}


@pytest.mark.parametrize(
    ("model_type", "text", "plain"),
    [
        ("Unigram", "<s>", [2, 4, 3]),
        ("Unigram", "<unk>", [2, 5, 6, 7, 3]),
        ("WordPiece", "<s>", [2, 9, 10]),
        ("WordLevel", "<s>", [0]),
    ],
)
def test_a_model_that_lists_a_special_token_does_not_find_it(model_type, text, plain, tmp_path):
    model = MODELS[model_type] | {"type": model_type}
    if model_type != "Unigram":
        model |= {"unk_token": "<unk>", "vocab": {token: i for i, token in enumerate(TOKENS)}}
    added = [added_token("<unk>", 0), added_token("<s>", 1), added_token("word", 11) | {"special": False}]
    spec = {"version": "1.0", "model": model, "added_tokens": added, "pre_tokenizer": {"type": "WhitespaceSplit"}}
    (tmp_path / "tokenizer.json").write_text(json.dumps(spec))
    loaded = tok.load(tmp_path)
    assert loaded.encode_batch(["a", f"a {text} word é"]) == [[8], [8, *plain, 11, 0]]
    assert loaded.encode(text, allow_special=True) == [TOKENS.index(text)]


def test_a_normalizer_does_not_make_the_unknown_token_of_other_text(tmp_path):
    spec = {"version": "1.0", "model": MODELS["Unigram"], "added_tokens": [added_token("<unk>", 0)]}
    (tmp_path / "tokenizer.json").write_text(json.dumps(spec | {"normalizer": {"type": "Lowercase"}}))
    assert tok.load(tmp_path).encode("<UNK>") == [2, 5, 6, 7, 3]


@pytest.mark.parametrize(
    ("repository", "file", "text"),
    [
        pytest.param("FacebookAI/xlm-roberta-base", "sentencepiece.bpe.model", "a <mask> <s>x", marks=pytest.mark.slow),
        ("google-t5/t5-small", "spiece.model", "a <extra_id_0> b</s><pad>"),
    ],
)
def test_published_unigrams_split_them_as_sentencepiece_does(repository, file, text):
    own = sentencepiece.SentencePieceProcessor(str(helpers.hub_file(repository, file)))
    expected = [own.id_to_piece(token_id) for token_id in own.encode(text)]
    loaded = helpers.real(repository)
    assert [loaded.id_to_token(token.id) for token in loaded.offsets(text)] == expected
