"""Offsets around unknown characters and dropped bytes, on either version of tokenizers."""

import pytest

import tok
from tests import helpers
from tests.tokenizer import mutations


def covered(tokenizer, text, **options):
    return [text[slice(*token.chars)].strip() for token in tokenizer.offsets(text, **options)]


def test_an_unknown_character_beside_the_unknown_tokens_name():
    bert = covered(helpers.real("bert-base-uncased"), "Hello 🦊 world, BERT prints [UNK] for it", allow_special=True)
    assert bert == ["Hello", "🦊", "world", ",", "BERT", "prints", "[UNK]", "for", "it"]
    for allow_special, name in ((True, ["<unk>"]), (False, ["<", "unk", ">"])):
        t5 = covered(helpers.real("t5-small"), "the <unk> fox 🦊 jumps", allow_special=allow_special)
        assert list(filter(None, t5)) == ["the", *name, "fox", "🦊", "jump", "s"]


@pytest.mark.parametrize("unknown", [None, "<|endoftext|>"])
def test_each_token_lies_on_its_own_bytes_where_some_are_lacked(unknown, tmp_path):
    spec = mutations.without_tokens(mutations.cut_down("gpt2"), "Î±")
    spec["model"]["unk_token"] = unknown
    spans = [(token.bytes, token.chars) for token in tok.load(mutations.written(spec, tmp_path)).offsets("α ½")]
    for_alpha = [((0, 1), (0, 1)), ((1, 2), (0, 1))] if unknown else []
    assert spans == [*for_alpha, ((2, 3), (1, 2)), ((3, 4), (2, 3)), ((4, 5), (2, 3))]


def test_sentencepiece_keeps_its_own_offsets_around_a_matched_special():
    tokenizer = tok.load(helpers.hub_file("google-t5/t5-small", "spiece.model"))
    found = covered(tokenizer, "🦊🫠<unk> the 🦊 fox</s>", allow_special=True)
    assert list(filter(None, found)) == ["🦊🫠", "<unk>", "the", "🦊", "fox", "</s>"]
