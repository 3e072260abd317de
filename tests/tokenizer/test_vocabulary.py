"""Each model type offers its own edits, and refuses the others by name."""

import pytest

import tok
from tok.tokenizer.backends.tokenizers_backend import TokenizersBackend
from tok.tokenizer.config import Config
from tok.tokenizer.tokenizer_json import building
from tok.tokenizer.vocabulary.editable import Edit

MODELS = {
    "BPE": {"type": "BPE", "vocab": {"<s>": 0, "a": 1, "b": 2, "ab": 3, "abb": 4}, "merges": ["a b", "ab b"]},
    "Unigram": {"type": "Unigram", "unk_id": 0, "vocab": [["<s>", 0.0], ["a", -1.0]]},
}


def tokenizer_of(kind):
    spec = building.assemble(MODELS[kind], [], [], []) | {"added_tokens": [building.added_token("<s>", 0)]}
    return tok.Tokenizer(TokenizersBackend.of(spec), Config(), "it")


@pytest.mark.parametrize(
    ("kind", "supported"),
    [("bytes", set()), ("Unigram", {Edit.RENAME, Edit.PRUNE, Edit.EXTEND}), ("BPE", set(Edit))],
)
def test_an_edit_that_a_model_type_lacks_is_refused(kind, supported):
    tokenizer = tok.load("bytes") if kind == "bytes" else tokenizer_of(kind)
    for edit in supported:
        tokenizer.require(edit)
    for edit in set(Edit) - supported:
        with pytest.raises(tok.TokError, match=f"is a {kind} tokenizer, (and only a|which cannot)"):
            tokenizer.require(edit)


@pytest.mark.parametrize("kind", MODELS)
def test_a_renamed_token_keeps_its_id(kind):
    renamed = tokenizer_of(kind).vocabulary.renamed({"<s>": "<start>"})
    assert renamed.encode(["<start>a"], allow_special=True)[0].tolist() == [0, 1]
    assert "<s>" not in renamed.vocab


def test_a_bpe_over_characters_loses_its_last_merges_first():
    vocabulary = tokenizer_of("BPE").vocabulary
    assert (vocabulary.smallest_size, vocabulary.largest_size) == (3, 5)
    assert vocabulary.parts()[4] == [3, 2]
    assert [vocabulary.cut_to(size).encode_ordinary(["abb"])[0] for size in (3, 4, 5)] == [[1, 2, 2], [3, 2], [4]]
