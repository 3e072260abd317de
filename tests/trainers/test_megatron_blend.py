"""The blend line of an export by group, read by megatron-core's own data set builder."""

import shlex
from collections import Counter
from types import SimpleNamespace

import pytest
from megatron.core.datasets.blended_megatron_dataset_builder import BlendedMegatronDatasetBuilder
from megatron.core.datasets.gpt_dataset import GPTDataset, GPTDatasetConfig
from megatron.core.datasets.utils import get_blend_from_list

import tok
from tests import helpers
from tok.shards.instructions import instructions

SAMPLES = 500


def test_megatron_draws_each_group_at_its_share(tmp_path, monkeypatch):
    """Each group is written in a letter of its own, so a sample's text tells its group."""
    monkeypatch.setattr("torch.distributed.get_rank", lambda: 0)  # it asks even where there is no process group
    (corpus := tmp_path / "corpus").mkdir()
    for letter, count in (("a", 100), ("b", 400)):
        helpers.write_jsonl(corpus / f"{letter}.jsonl", [letter * (20 + number) for number in range(count)])
    options = {"mix": {"a": 70, "b": 30}, "tokens": 25_000, "by_group": True, "val_frac": 0.1, "shard_tokens": 6000}
    manifest = tok.export(corpus, "bytes", out := tmp_path / "my shards", format="megatron", **options)
    lines = map(shlex.split, instructions(manifest, out).configuration.split(" \\\n"))
    flags, tokenizer = {flag: values for flag, *values in lines}, tok.load(out)
    config = GPTDatasetConfig(
        random_seed=0,
        sequence_length=16,
        blend_per_split=[*(get_blend_from_list(flags[f"--{side}-data-path"]) for side in ("train", "valid")), None],
        path_to_cache=str(tmp_path / "cache"),
        tokenizer=SimpleNamespace(eod=manifest.boundary_id, vocab_size=manifest.vocab_size, unique_identifiers={}),
        reset_position_ids=False,
        reset_attention_mask=False,
        eod_mask_loss=False,
    )
    train, valid, _ = BlendedMegatronDatasetBuilder(GPTDataset, [SAMPLES, 20, None], lambda: True, config).build()

    def letters(dataset, count):
        ids = [token for index in range(count) for token in dataset[index]["tokens"].tolist()]
        return Counter(tokenizer.decode([token for token in ids if token != manifest.boundary_id]))

    found = letters(train, SAMPLES)
    assert found["a"] / found.total() == pytest.approx(0.7, abs=0.02)
    assert found.keys() == letters(valid, 20).keys() == {"a", "b"}
