"""TRL's SFTTrainer, set up by the lines that an export prints."""

import pytest
import torch
import transformers

import tok
from tests.chats import ROWS, chatty
from tests.helpers import DOCUMENTS
from tok.shards.instructions import instructions


def trainer_for(tmp_path, monkeypatch, attention="sdpa", corpus=ROWS, **options):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("datasets.config.HF_DATASETS_CACHE", tmp_path / "cache")
    folder = tmp_path / "out"
    options = {"chat": True, "format": "parquet", "seq_len": 1200, "pack": True, **options}
    manifest = tok.export(corpus, chatty(), folder, **options)
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = transformers.LlamaConfig(vocab_size=manifest.vocab_size, attn_implementation=attention, **sizes)
    model = transformers.LlamaForCausalLM(config)
    quick = "use_cpu=True, bf16=False, max_steps=6, logging_steps=1, learning_rate=0.01, per_device_train_batch_size=2"
    lines = instructions(manifest, folder).configuration.replace("SFTConfig(", f"SFTConfig({quick}, ")
    exec(lines, names := {"model": model})
    return manifest, names["trainer"]


def test_it_trains_on_a_packed_export(tmp_path, monkeypatch):
    manifest, trainer = trainer_for(tmp_path, monkeypatch)
    batches = list(trainer.get_train_dataloader())

    assert sum(int((batch["labels"] != -100).sum()) for batch in batches) == manifest.chat["train"].learned_tokens
    starts = [(batch["position_ids"] == 0) & (batch["input_ids"] == chatty().bos_id) for batch in batches]
    assert sum(int(each.sum()) for each in starts) == manifest.splits["train"].documents

    trainer.train()
    losses = [entry["loss"] for entry in trainer.state.log_history if "loss" in entry]
    assert losses[0] == pytest.approx(torch.tensor(manifest.vocab_size).log().item(), abs=0.2)
    assert losses[-1] < losses[0] - 0.1


def test_packed_text_reaches_it_in_pieces_that_start_at_position_zero(tmp_path, monkeypatch):
    options = {"chat": False, "format": "arrow", "seq_len": 32, "val_frac": 0}
    manifest, trainer = trainer_for(tmp_path, monkeypatch, corpus=DOCUMENTS, **options)
    pieces = []
    for batch in trainer.get_train_dataloader():
        [ids], [positions], [labels] = batch["input_ids"], batch["position_ids"], batch["labels"]
        assert labels[positions > 0].tolist() == ids[positions > 0].tolist()
        pieces += [piece.tolist() for piece in ids.tensor_split((positions == 0).nonzero().flatten()[1:])]
    rows = [[*chatty().encode(text), manifest.boundary_id] for text in DOCUMENTS]
    assert sorted(pieces) == sorted(row[start : start + 32] for row in rows for start in range(0, len(row), 32))


@pytest.mark.parametrize("attention", ["eager", "sdpa"])
def test_a_packed_conversation_has_the_hidden_states_that_it_has_alone(attention, tmp_path, monkeypatch):
    _, trainer = trainer_for(tmp_path, monkeypatch, attention)
    model = trainer.model.eval()
    batch = next(iter(trainer.get_train_dataloader()))
    seen = []
    model.model.norm.register_forward_hook(lambda module, given, states: seen.append(states.detach()))
    with torch.no_grad():
        trainer.compute_loss(model, dict(batch))
        [packed] = seen[0]
        [ids], [positions] = batch["input_ids"], batch["position_ids"]
        starts = (positions == 0).nonzero().flatten().tolist()
        assert len(starts) > 4
        for start, end in zip(starts, [*starts[1:], len(ids)], strict=True):
            [alone] = model.model(input_ids=ids[None, start:end]).last_hidden_state
            torch.testing.assert_close(packed[start:end], alone, atol=1e-4, rtol=0)
