"""axolotl's and LLaMA-Factory's own loading code, set up by the lines that a chat export prints."""

import sys
from types import ModuleType

import pytest
import transformers
import yaml

from tests.chats import ROWS, export, row, table
from tok.shards.instructions import by_trainer

# The last conversation is longer than either tool's usual limit of 2,048 tokens.
CONVERSATIONS = [*ROWS[:40], row("Count.", " ".join(map(str, range(900))))]


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("datasets.config.HF_DATASETS_CACHE", tmp_path / "cache")


def settings_and_rows(trainer, format, folder):
    """Export in several shards. Return the trainer's lines as a dict, and each split's rows as pyarrow reads them."""
    options = {"rows": CONVERSATIONS, "val_frac": 0.2, "shard_tokens": 2000}
    export(folder / "expected", **options)
    expected = [pairs(table(folder / "expected", split)) for split in ("train", "validation")]
    assert all(expected) and max(len(ids) for rows in expected for ids, _ in rows) > 2048
    manifest = export(out := folder / "it's [out]: 🦊", format=format, **options)
    return yaml.safe_load(by_trainer(manifest, out)[trainer].configuration), expected


def pairs(rows):
    return sorted((each["input_ids"], each["labels"]) for each in rows)


@pytest.mark.parametrize(("format", "sample_packing"), [("parquet", False), ("arrow", False), ("arrow", True)])
def test_axolotl(format, sample_packing, tmp_path, monkeypatch):
    monkeypatch.setenv("AXOLOTL_DO_NOT_TRACK", "1")
    monkeypatch.setitem(sys.modules, "posthog", ModuleType("posthog"))  # its telemetry, which is not installed
    from axolotl.utils.config import validate_config
    from axolotl.utils.data import prepare_datasets
    from axolotl.utils.dict import DictDefault

    settings, expected = settings_and_rows("axolotl", format, tmp_path)
    usual = {"base_model": "any", "learning_rate": 1e-5, "micro_batch_size": 1, "gradient_accumulation_steps": 1}
    small = {"dataset_num_proc": 1, "sample_packing": sample_packing, "eval_sample_packing": False}
    config = validate_config(DictDefault(usual | small | settings))
    monkeypatch.setenv("AXOLOTL_IS_PREPROCESS", "1")  # as `axolotl preprocess` does
    train, val, _, _ = prepare_datasets(config, transformers.AutoTokenizer.from_pretrained(tmp_path / "expected"))
    assert [pairs(train), pairs(val)] == expected


def test_llama_factory(tmp_path, monkeypatch):
    monkeypatch.setenv("DISABLE_VERSION_CHECK", "1")  # it asks for older libraries than TRL does
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "torchaudio", ModuleType("torchaudio"))  # which it imports, and uses only for audio
        from llamafactory.data import SFTDataCollatorWith4DAttentionMask, get_dataset, get_template_and_fix_tokenizer
        from llamafactory.hparams import get_train_args

    settings, expected = settings_and_rows("LLaMA-Factory", "arrow", tmp_path)
    usual = {"model_name_or_path": "any", "template": "chatml", "output_dir": "trained", "use_cpu": True}
    model_args, data_args, training_args, _, _ = get_train_args(usual | {"do_train": True, "do_eval": True} | settings)
    tokenizer = transformers.AutoTokenizer.from_pretrained(tmp_path / "expected")
    template = get_template_and_fix_tokenizer(tokenizer, data_args)
    loaded = get_dataset(template, model_args, data_args, training_args, "sft", tokenizer)
    assert [pairs(loaded["train_dataset"]), pairs(loaded["eval_dataset"])] == expected

    rows = list(loaded["train_dataset"])[:4]
    lengths, labels = [len(each["labels"]) for each in rows], [label for each in rows for label in each["labels"]]
    batch = SFTDataCollatorWith4DAttentionMask(template=template, tokenizer=tokenizer)(rows)
    assert batch["attention_mask"].sum(dim=1).tolist() == lengths
    assert batch["labels"][batch["attention_mask"] == 1].tolist() == labels
