"""Models over characters, written for sentencepiece and for llama.cpp, and run there."""

from functools import cache

import pytest
import sentencepiece

import tok
from tests import helpers
from tests.helpers import DOCUMENTS, VARIED
from tests.tokenizer.test_gguf import llama_cpp

MARKUP = ["<s>a</s>x<span>\0 <unk> <think>\n    if x:\n        return  1234 <0x41>"] * 9
TEXT = "\n".join([*VARIED, *MARKUP])


@cache
def trained(method, pattern="none"):
    roles = {"bos_token": "<s>", "eos_token": "</s>", "added_token": ["<think>"]}
    return tok.train([*DOCUMENTS, *MARKUP], 1300, method=method, pattern=pattern, val_frac=0, **roles)


@pytest.mark.slow
@pytest.mark.parametrize("method", ["sentencepiece", "unigram"])
def test_sentencepiece_gives_the_same_ids(method, tmp_path):
    ours = trained(method)
    tok.convert(ours, tmp_path / "written", to="sentencepiece")
    theirs = sentencepiece.SentencePieceProcessor(model_file=str(tmp_path / "written" / "tokenizer.model"))
    long_text = TEXT * 12  # Its scores add up to more than float32 can hold to the last step.
    for text in (*VARIED, *MARKUP, long_text):
        assert theirs.encode(text) == ours.encode(text)
    assert theirs.decode(ours.encode(TEXT)) == TEXT
    assert (theirs.bos_id(), theirs.eos_id(), theirs.unk_id(), theirs.pad_id()) == (1, 2, 3, -1)
    reopened = tok.load(tmp_path / "written")
    assert reopened.encode(TEXT, allow_special=True) == ours.encode(TEXT, allow_special=True)
    assert (reopened.bos_id, reopened.eos_id) == (1, 2)


@pytest.mark.slow
def test_llama_cpp_gives_the_same_ids(tmp_path):
    ours = trained("sentencepiece")
    tok.convert(ours, tmp_path / "written", to="gguf")
    path = tmp_path / "written" / "tokenizer.gguf"
    for allow_special in (False, True):
        ids = ours.encode(TEXT, allow_special=allow_special)
        assert tok.load(path).encode(TEXT, allow_special=allow_special) == ids
        assert llama_cpp(path, TEXT, allow_special=allow_special) == ids


@pytest.mark.slow
def test_a_published_model_goes_to_gguf_and_to_itself(tmp_path):
    source = helpers.packaged("mistral_common", "data/tokenizer.model.v1")
    tok.convert(source, tmp_path / "same", to="sentencepiece")
    assert (tmp_path / "same" / "tokenizer.model").read_bytes() == source.read_bytes()
    tok.convert(source, tmp_path / "gguf", to="gguf")
    assert llama_cpp(tmp_path / "gguf" / "tokenizer.gguf", TEXT) == tok.load(source).encode(TEXT)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("method", "pattern", "to", "reason"),
    [
        ("unigram", "o200k", "sentencepiece", 'splits text by a pattern.*`pattern="none"`'),
        ("sentencepiece", "gpt2", "gguf", "splits text by a pattern"),
        ("unigram", "none", "gguf", "cannot fall back on bytes"),
        ("wordpiece", "o200k", "gguf", "its own way to split"),
        ("wordpiece", "o200k", "sentencepiece", "only a BPE or a Unigram over characters"),
        ("bpe", "o200k", "sentencepiece", "it is a byte-level BPE"),
        ("sentencepiece", "o200k", "tiktoken", "not a byte-level BPE"),
    ],
)
def test_what_a_format_cannot_hold_is_refused(method, pattern, to, reason, tmp_path):
    with pytest.raises(tok.TokError, match=reason):
        tok.convert(trained(method, pattern), tmp_path / "written", to=to)
    assert not (tmp_path / "written").exists()


@pytest.mark.slow
def test_a_merge_into_a_special_token_is_refused_for_gguf(tmp_path):
    renamed = {"<s>": "<span>"}  # Training has kept clear of the old name, and has learned "<span".
    with pytest.raises(tok.TokError, match="would join '<span' and '>'"):
        tok.convert(trained("sentencepiece"), tmp_path / "written", to="gguf", rename=renamed)
