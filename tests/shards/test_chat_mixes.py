"""Mixes of conversations from sources of different forms, read back with pyarrow."""

from collections import Counter

import pandas
import pytest

import tok
from tests import helpers
from tests.chats import chatty, row, table
from tests.helpers import DOCUMENTS
from tok.shards.instructions import instructions

pytestmark = pytest.mark.slow

OPTIONS = {"chat": True, "format": "parquet", "val_frac": 0.1}
MIX = {"mix": {"alpaca": 1, "openai": 2, "sharegpt": 1}, "tokens": 40_000}


@pytest.fixture
def sources(tmp_path):
    """Each conversation's question starts with its source's name."""
    (folder := tmp_path / "sources").mkdir()
    helpers.write_jsonl(folder / "openai.jsonl", [row(f"openai {text}", "Yes.") for text in DOCUMENTS[:120]])
    turns = [[{"from": "human", "value": "sharegpt ?"}, {"from": "gpt", "value": text}] for text in DOCUMENTS[:40]]
    pandas.DataFrame({"conversations": turns}).to_parquet(folder / "sharegpt.parquet")
    questions = [f"alpaca {text}" for text in DOCUMENTS[:60]]
    pandas.DataFrame({"instruction": questions, "output": DOCUMENTS[60:120]}).to_csv(folder / "alpaca.csv", index=False)
    return folder


def by_source(rows):
    tokens, with_loss = Counter(), Counter()
    for each in rows:
        source = chatty().decode(each["input_ids"]).split()[1]
        tokens[source] += len(each["input_ids"])
        with_loss[source] += sum(label != -100 for label in each["labels"])
    return tokens, with_loss


@pytest.mark.parametrize("options", [{}, MIX, MIX | {"seq_len": 60, "too_long": "skip"}], ids=["all", "mix", "short"])
def test_each_sources_tokens_and_tokens_with_loss_before_and_after(options, sources, tmp_path):
    expected = tok.export(sources, chatty(), dry_run=True, **OPTIONS, **options)
    manifest = tok.export(sources, chatty(), tmp_path / "out", **OPTIONS, **options)
    for split, files in (("val", "validation"), ("train", "train")):
        tokens, with_loss = by_source(table(tmp_path / "out", files))
        assert {name: getattr(group, split).tokens for name, group in manifest.groups.items()} == {
            name: tokens[name] for name in MIX["mix"]
        }
        assert all(getattr(group, split).learned_tokens == with_loss[name] for name, group in manifest.groups.items())
    for name, group in expected.groups.items():
        assert group.tokens == pytest.approx(tokens[name], rel=0.01 if options else 0.05)
        assert group.learned_tokens == pytest.approx(with_loss[name], rel=0.1)
        assert group.epochs == pytest.approx(manifest.groups[name].train.epochs, rel=0.15)


@pytest.mark.parametrize("format", ["parquet", "olmo", "arrow"])
def test_each_source_can_have_its_own_shards(format, sources, tmp_path):
    manifest = tok.export(sources, chatty(), tmp_path / "out", by_group=True, **OPTIONS | MIX | {"format": format})
    written = Counter()
    for file in manifest.files:
        written[file.group] += file.tokens if file.split == "train" else 0
    assert written == {name: group.train.tokens for name, group in manifest.groups.items()}
    assert tok.verify(tmp_path / "out")
    assert str(tmp_path / "out") in instructions(manifest, tmp_path / "out").configuration


def test_a_source_whose_conversations_are_all_too_long_is_named(sources, tmp_path):
    helpers.write_jsonl(sources / "long.jsonl", [row("long", "word " * 300)])
    with pytest.raises(tok.TokError, match=r"'long', of which no training text is left.* longer than `seq_len` \(1\)"):
        tok.export(sources, chatty(), tmp_path, mix={"long": 1, "alpaca": 1}, seq_len=200, too_long="skip", **OPTIONS)
