import random
from dataclasses import replace

import pytest

import tok
from tests import helpers
from tests.helpers import DOCUMENTS
from tok.tokenizer.tokenizer_json import building
from tok.tokenizer.tokenizer_json import spec as specs


def swap_ids(spec, chance):
    vocab = spec["model"]["vocab"]
    one, other = chance.sample(list(vocab)[300:-1], 2)
    vocab[one], vocab[other] = vocab[other], vocab[one]


def drop_merge(spec, chance):
    spec["model"]["merges"].pop(chance.randrange(len(spec["model"]["merges"])))


def delay_merge(spec, chance):
    spec["model"]["merges"].append(spec["model"]["merges"].pop(chance.randrange(20)))


def add_special(spec, chance):
    spec["added_tokens"].append(building.added_token("<|new|>", len(spec["model"]["vocab"])))


def strip_before_special(spec, chance):
    spec["added_tokens"][0]["lstrip"] = True


def split_digits(spec, chance):
    steps = [{"type": "Digits", "individual_digits": True}, *specs.steps(spec["pre_tokenizer"])]
    spec["pre_tokenizer"] = {"type": "Sequence", "pretokenizers": steps}


def normalise(spec, chance):
    spec["normalizer"] = {"type": chance.choice(["NFC", "NFKC", "Lowercase"])}


def wrap(spec, chance):
    mark = spec["added_tokens"][0]["content"], spec["added_tokens"][0]["id"]
    spec["post_processor"] = building.wrapping_processor(*mark, *mark)


CHANGES = {
    swap_ids: "vocabulary",
    drop_merge: "merges",
    delay_merge: "merges",
    add_special: "specials",
    strip_before_special: "specials",
    split_digits: "pattern",
    normalise: "normalizer",
    wrap: "template",
}


@pytest.mark.parametrize("change", CHANGES)
def test_each_single_change_to_a_real_tokenizer_is_found(change, tmp_path):
    real = helpers.real("gpt2")
    changed = tok.load(helpers.edited(real, tmp_path / "changed.json", lambda spec: change(spec, random.Random(7))))
    changed.config = real.config
    found = tok.diff(real, changed)
    assert (found.same_ids, {each.part for each in found.differences}) == (False, {CHANGES[change]})
    if change is not wrap:
        ids = [each.encode(found.example.text, allow_special=found.example.allow_special) for each in (real, changed)]
        assert found.example.ids == ids
        assert ids[0] != ids[1]
        assert len(found.example.text) < 40


def test_special_tokens_are_printed_in_the_usual_words(tiny):
    found = tok.diff(tiny, tok.extend(tiny, special=["<|new|>"]))
    assert "specials" not in str(found)
    assert "special tokens" in found.verdict
    assert "specials" in [each.part for each in found.differences]


def test_a_chat_template_is_a_difference(tiny):
    other = tok.Tokenizer(tiny.backend, replace(tiny.config, chat_template="{{ messages }}"), "other")
    assert [each.part for each in tok.diff(tiny, other).differences] == ["template"]


@pytest.mark.parametrize(
    ("name", "to"),
    [("gpt2", "hf"), ("gpt2", "tiktoken"), ("gpt2", "gguf"), ("roberta-base", "gpt2"), ("smollm2", "hf")],
)
def test_an_exact_conversion_is_the_same(name, to, tmp_path):
    helpers.real(name).at_size(3000).save(tmp_path / "real")
    helpers.run("convert", tmp_path / "real", "--to", to, "-o", tmp_path / "out")
    found = helpers.run_json("diff", tmp_path / "real", tmp_path / "out")
    assert (found["same_ids"], found["differences"], found["example"]) == (True, [], None)


@pytest.mark.parametrize("other", ["bytes", "bert-base-uncased"])
def test_the_pieces_add_up_to_the_whole_difference(tiny, other, corpus_file, small_parts):
    other = helpers.real(other)
    found = tok.diff(tiny, other, corpus_file, pieces=10**6)
    assert found.tokens == (helpers.count(tiny, DOCUMENTS), helpers.count(other, DOCUMENTS))
    assert sum(each.difference for each in found.pieces) == found.tokens[1] - found.tokens[0]


def test_the_piece_that_changed_comes_first(tmp_path):
    pair = [
        tok.load(helpers.write_ranks(tmp_path / str(len(own)), *own), pattern="gpt2")
        for own in ([b"ab"], [b"cd", b"xy"])
    ]
    found = tok.diff(*pair, ["ab ab cd", "ab q"])
    assert [(p.text, p.occurrences, p.tokens) for p in found.pieces] == [("ab", 3, (3, 6)), ("cd", 1, (2, 1))]
