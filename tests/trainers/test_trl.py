"""TRL's SFTTrainer, set up by the lines that an export prints."""

import pytest
import torch
import transformers

import tok
from tests.chats import ROWS, chatty
from tok.api.export import instructions


def test_it_trains_on_a_packed_export(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("datasets.config.HF_DATASETS_CACHE", tmp_path / "cache")
    folder = tmp_path / "out"
    manifest = tok.export(ROWS, chatty(), folder, chat=True, format="parquet", seq_len=1200, pack=True)
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 1, "num_attention_heads": 2}
    model = transformers.LlamaForCausalLM(transformers.LlamaConfig(vocab_size=manifest.vocab_size, **sizes))
    quick = "use_cpu=True, bf16=False, max_steps=6, logging_steps=1, learning_rate=0.01, per_device_train_batch_size=2"
    lines = instructions(manifest, folder).configuration.replace("SFTConfig(", f"SFTConfig({quick}, ")
    exec(lines, names := {"model": model})
    trainer, batches = names["trainer"], list(names["trainer"].get_train_dataloader())

    assert sum(int((batch["labels"] != -100).sum()) for batch in batches) == manifest.chat["train"].learned_tokens
    starts = [(batch["position_ids"] == 0) & (batch["input_ids"] == chatty().bos_id) for batch in batches]
    assert sum(int(each.sum()) for each in starts) == manifest.splits["train"].documents

    trainer.train()
    losses = [entry["loss"] for entry in trainer.state.log_history if "loss" in entry]
    assert losses[0] == pytest.approx(torch.tensor(manifest.vocab_size).log().item(), abs=0.2)
    assert losses[-1] < losses[0] - 0.1
