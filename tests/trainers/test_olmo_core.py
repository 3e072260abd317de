"""OLMo-core's data sets, set up by the lines that a chat export prints."""

from collections import Counter

import pytest
from olmo_core import data

import tok
from tests.chats import export, table
from tests.helpers import DOCUMENTS
from tok.shards.instructions import instructions


@pytest.mark.parametrize(
    "options",
    [{}, {"eos": True}, {"seq_len": 1024}, {"seq_len": 1000}, {"seq_len": 1000, "pack": True, "shard_tokens": 9000}],
)
def test_it_receives_every_token_with_loss(options, tmp_path):
    manifest = export(tmp_path / "olmo", format="olmo", **options)
    lines, edits = instructions(manifest, tmp_path / "olmo")
    [name] = [name for name in ("NumpyFSLDatasetConfig", "NumpyPackedFSLDatasetConfig") if name in edits[0]]
    dataset = eval(f"{name}({lines} work_dir={str(tmp_path / 'work')!r})", dict(vars(data))).build()
    dataset.prepare()
    instances = [dataset[index] for index in range(len(dataset))]
    received = Counter(token for each in instances for token in each["input_ids"][each["label_mask"]].tolist())

    export(tmp_path / "parquet", **options)
    assert received == Counter(label for row in table(tmp_path / "parquet") for label in row["labels"] if label != -100)


def test_it_receives_packed_text_as_it_was_packed(tmp_path):
    options = {"seq_len": 128, "pack": True, "val_frac": 0, "shard_tokens": 9000}
    manifest = tok.export(DOCUMENTS, "bytes", tmp_path / "olmo", format="olmo", **options)
    lines = instructions(manifest, tmp_path / "olmo").configuration
    dataset = eval(f"NumpyFSLDatasetConfig({lines} work_dir={str(tmp_path / 'work')!r})", dict(vars(data))).build()
    dataset.prepare()
    received = [dataset[index]["input_ids"][dataset[index]["label_mask"]].tolist() for index in range(len(dataset))]

    tok.export(DOCUMENTS, "bytes", tmp_path / "parquet", format="parquet", **options)
    assert received == [row["input_ids"] for row in table(tmp_path / "parquet")]
