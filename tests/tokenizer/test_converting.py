import json

import pytest
import tiktoken

import tok
from tests import helpers
from tests.helpers import VARIED, codes, edited, read_ranks, real


@pytest.mark.parametrize("name", ["tiny", "gpt2", "llama3"])
def test_rank_files_open_in_tiktoken(name, tiny, tmp_path):
    source = tiny if name == "tiny" else helpers.llama3() if name == "llama3" else real(name)
    tok.convert(source, tmp_path, to="tiktoken")
    settings = json.loads((tmp_path / "tiktoken.json").read_text())
    own = tiktoken.Encoding(
        "own",
        pat_str=settings["pattern"],
        mergeable_ranks=read_ranks(tmp_path / "tokenizer.tiktoken"),
        special_tokens=settings["special_tokens"],
    )
    assert own.encode_batch(VARIED, allowed_special="all") == source.encode_batch(VARIED, allow_special=True)
    again = tok.load(tmp_path)
    assert again.encode_batch(VARIED, eos=True) == source.encode_batch(VARIED, eos=True)


def test_gpt2s_pair_of_files_comes_out_as_published(tmp_path):
    tok.convert(real("gpt2"), tmp_path, to="gpt2")
    assert (tmp_path / "merges.txt").read_bytes() == helpers.hub_file(
        "openai-community/gpt2", "merges.txt"
    ).read_bytes()
    assert json.loads((tmp_path / "vocab.json").read_bytes()) == json.loads(
        helpers.hub_file("openai-community/gpt2", "vocab.json").read_bytes()
    )


@pytest.mark.parametrize(
    ("name", "to", "reason"),
    [
        ("pythia", "tiktoken", "normalises"),
        ("smollm2", "tiktoken", "lacks 21"),
        ("roberta-base", "tiktoken", "lowest id"),
        ("bert-base-uncased", "gpt2", "WordPiece"),
        ("cl100k_base", "gpt2", "assume GPT-2's pattern"),
        ("bytes", "hf", "share ids"),
    ],
)
def test_inexact_conversions_are_refused_with_an_example(name, to, reason, tmp_path):
    with pytest.raises(tok.TokError, match=f"(?s){reason}.*or example"):
        tok.convert(real(name), tmp_path / "out", to=to)
    assert not (tmp_path / "out").exists()


def test_merges_that_ranks_would_apply_differently_are_found(tiny, tmp_path):
    def edit(spec):
        spec["model"]["vocab"] |= {"bc": 257, "ab": 258, "abc": 259}
        spec["model"]["merges"] = [["b", "c"], ["a", "b"], ["ab", "c"]]

    path = edited(tiny.at_size(257), tmp_path / "odd.json", edit)
    assert codes(path)["unreachable"] == "warning"
    with pytest.raises(tok.TokError, match="'abc' gives"):
        tok.convert(path, tmp_path / "out", to="tiktoken")


def test_renaming_changes_no_id(tmp_path):
    old = tok.train(helpers.DOCUMENTS, 400, preset="bos-eos", reserve=1)
    tok.convert(old, tmp_path, rename={"<eos>": "<|end|>", "<|reserved_0|>": "<tool>"})
    new = tok.load(tmp_path)
    assert (new.encode("<|end|><tool>", allow_special=True), new.eos_id) == ([3, 4], 3)
    assert new.encode_batch(VARIED) == old.encode_batch(VARIED)
    assert "<eos>" not in (tmp_path / "tokenizer.json").read_text()
