"""The lines that an export prints, read as each trainer reads them."""

import glob
import json
import os
import random
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import datasets
import numpy as np
import pytest
import yaml

import tok
from tests import chats, helpers
from tests.helpers import DOCUMENTS, real
from tok.shards.export.encode_text import EncodeText
from tok.shards.instructions import by_trainer, instructions
from tok.shards.manifest import read_manifest

ODD_NAME = 'it\'s "a" [b]*=$c 🦊'
needs_shell = pytest.mark.skipif(os.name != "posix", reason="the lines are for a POSIX shell")


def exported(tokenizer, folder, format, corpus=DOCUMENTS, **options):
    tok.export(corpus, tokenizer, folder, format=format, **{"val_frac": 0.2, **options})
    manifest = read_manifest(folder)
    lines, edits = instructions(manifest, folder)
    return lines, " ".join(edits), " ".join(manifest.warnings)


def flags(lines):
    found = {}
    for word in shlex.split(lines.replace("\\\n", "")):
        if word.startswith("-"):
            found[word] = []
        elif found:
            found[next(reversed(found))].append(word)
    return found


def matches(pattern):
    return sorted(map(Path, glob.glob(pattern)))  # noqa: PTH207 (as the trainers do)


def shards(folder, side):
    return [folder / file.path for file in read_manifest(folder).files if file.split == side]


def rewritten(tokenizer, folder, specials):
    """The tokenizer with more specials, at the given ids."""
    tokenizer.save(folder)
    spec = json.loads((folder / "tokenizer.json").read_bytes())
    spec["model"]["vocab"] |= specials
    spec["added_tokens"] += [{**spec["added_tokens"][0], "content": name, "id": id} for name, id in specials.items()]
    (folder / "tokenizer.json").write_text(json.dumps(spec))
    return tok.load(folder)


@pytest.fixture
def gapped(tiny, tmp_path):
    return rewritten(tiny, tmp_path / "gapped", {"<|far|>": 1000})


@pytest.fixture(scope="module")
def chat():
    return tok.train(DOCUMENTS, 400, eos_token="<|im_end|>", val_frac=0)


@needs_shell
def test_llmc_trains_an_own_vocabulary_from_scratch(tiny, tmp_path):
    lines, edits, _ = exported(tiny, out := tmp_path / ODD_NAME, "llmc", shard_tokens=2000)
    given = flags(lines)
    assert (given["-e"], given["-s"]) == (["d12"], ["0"])
    assert (matches(*given["-i"]), matches(*given["-j"])) == (shards(out, "train"), shards(out, "val"))
    assert "vocab_size to 900 and padded_vocab_size to 1024" in edits
    assert f"eot_token to {tiny.eos_id}" in edits
    assert "HellaSwag" in edits
    assert "modded-nanogpt cannot use this export" in edits


def test_llmc_is_given_files_that_exist_when_nothing_is_held_out(tiny, tmp_path):
    lines, _, warnings = exported(tiny, tmp_path, "llmc", val_frac=0)
    assert matches(*flags(lines)["-j"]) == shards(tmp_path, "train")
    assert "Nothing is held out" in warnings


@pytest.mark.parametrize("format", ["llmc", "npy"])
def test_a_vocabulary_of_gpt2s_size_is_not_taken_for_it(tiny, tmp_path, format):
    lookalike = rewritten(tiny, tmp_path / "own", {"<|last|>": 50256})
    assert "HellaSwag" in exported(lookalike, tmp_path / "a", format, boundary="<|last|>")[1]
    assert "HellaSwag" not in exported(real("gpt2"), tmp_path / "b", format)[1]


def test_train_llama3_is_said_only_to_fine_tune(tiny, tmp_path):
    wide = rewritten(tiny, tmp_path / "wide", {"<|last|>": 70000})
    lines, edits, warnings = exported(wide, tmp_path / "out", "llmc", val_frac=0)
    assert flags(lines).keys() == {"--input_bin", "--overfit_single_batch"}
    assert "only fine-tunes" in warnings
    assert "LlamaConfig(vocab_size=70001)" in edits


def test_modded_nanogpt_is_given_validation_sizes_that_the_shards_can_fill(tmp_path):
    corpus = [f"{number} " * 300 for number in range(1000, 3400)]
    _, edits, _ = exported("bytes", out := tmp_path / "a [b]", "llmc", corpus, val_frac=0.5, shard_tokens="1M")
    settings = {}
    exec("\n".join(re.findall(r"`(\w+: [^`]+)`", edits)), settings)
    assert matches(settings["train_files"]) == shards(out, "train")
    sizes = [(path.stat().st_size - 1024) // 2 for path in matches(settings["val_files"])]
    batch = settings["val_batch_size"]
    assert 8 * 49152 <= batch < min(sizes) - 1
    assert settings["val_tokens"] == batch * sum(len(range(batch + 1, size, batch)) for size in sizes)
    assert "BOS_ID to 0" in edits
    assert "CE_KERNEL_VOCAB_SIZE in triton_kernels.py to 512" in edits


@needs_shell
def test_several_megatron_prefixes_are_weighted_by_their_tokens(tiny, tmp_path):
    given = flags(exported(tiny, out := tmp_path / ODD_NAME, "megatron", shard_tokens=1000)[0])
    for side, flag in (("train", "--train-data-path"), ("val", "--valid-data-path")):
        assert [Path(f"{prefix}.bin") for prefix in given[flag][1::2]] == shards(out, side)
        assert list(map(int, given[flag][::2])) == [path.stat().st_size // 2 for path in shards(out, side)]
    assert given["--tokenizer-model"] == [str(out)]


def test_megatron_does_not_validate_on_nothing(tiny, tmp_path):
    given = flags(exported(tiny, tmp_path, "megatron", val_frac=0)[0])
    assert given["--eval-iters"] == ["0"]
    assert [Path(f"{prefix}.bin") for prefix in given["--train-data-path"]] == shards(tmp_path, "train")


@pytest.mark.parametrize(("kind", "size"), [("chat", 400), ("gapped", 1001), ("bytes", 512)])
def test_megatron_is_told_what_it_would_misread_from_the_tokenizer(kind, size, request, tmp_path):
    tokenizer = kind if kind == "bytes" else request.getfixturevalue(kind)
    lines, edits, _ = exported(tokenizer, out := tmp_path / "out", "megatron")
    assert "--null-tokenizer-eod-id needs Megatron Core 0.18" in edits
    given = flags(lines)
    assert (given["--tokenizer-type"], given["--vocab-size"]) == (["NullTokenizer"], [str(size)])
    assert given["--null-tokenizer-eod-id"] == [str(np.fromfile(shards(out, "train")[0], "<u2")[-1])]


@pytest.mark.parametrize("format", ["megatron", "datatrove", "parquet"])
def test_an_eos_that_is_not_the_boundary_is_a_warning_whose_fix_works(chat, tmp_path, format):
    [warning] = tok.export(DOCUMENTS, chat, tmp_path / "a", format=format).warnings
    assert f"<|im_end|> (id {chat.eos_id})" in warning
    [advised] = shlex.split(re.search(r"--boundary (\S+)\.", warning)[1])
    mended = tok.export(DOCUMENTS, chat, tmp_path / "b", format=format, boundary=advised)
    assert (mended.boundary_id, mended.warnings) == (chat.eos_id, [])


@needs_shell
def test_nanotron_is_given_the_vocabulary_and_the_edit_for_gaps(gapped, tmp_path):
    lines, edits, warnings = exported(gapped, out := tmp_path / ODD_NAME, "datatrove")
    config = yaml.safe_load(lines)
    dataset = config["data_stages"][0]["data"]["dataset"]
    first_line = next(Path(dataset["dataset_folder"]).glob("*.metadata")).read_text().splitlines()[0]
    assert first_line == f"{dataset['tokenizer_name']}|{dataset['token_size_in_bytes']}"
    assert config["tokenizer"]["tokenizer_name_or_path"] == dataset["tokenizer_name"] == str(out)
    assert config["model"]["model_config"]["vocab_size"] == dataset["vocab_size"] == 1001
    assert "delete the assert" in edits
    assert "finds no shards" in warnings


def test_nanotron_is_told_to_do_without_a_tokenizer_that_it_may_not_open(tmp_path):
    assert "pass eos_token_id=0" in exported("bytes", tmp_path, "datatrove")[1]


@needs_shell
@pytest.mark.parametrize("kind", ["chat", "bytes"])
@pytest.mark.engine
def test_the_parquet_lines_run(kind, chat, tmp_path, monkeypatch):
    if kind == "chat":
        pytest.importorskip("transformers")
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    lines, _, _ = exported(chat if kind == "chat" else kind, out := tmp_path / ODD_NAME, "parquet")
    exec(lines, names := {})
    dataset, tokenizer = names["dataset"], names["tokenizer"]
    assert len(dataset["validation"]) == read_manifest(out).splits["val"].documents
    *ids, boundary = dataset["train"][0]["input_ids"]
    assert tokenizer.decode(ids) in DOCUMENTS
    assert boundary == (tokenizer.eos_token_id if kind == "chat" else tokenizer.eos_id)


@needs_shell
def test_nanogpt_gets_a_path_that_its_flags_cannot_carry(tiny, tmp_path):
    lines, _, _ = exported(tiny, out := tmp_path / ODD_NAME, "nanogpt")
    (tmp_path / "config").mkdir()
    script = f'python() {{ echo "$2"; }}\n{lines}'
    argument = subprocess.check_output([shutil.which("sh"), "-c", script], cwd=tmp_path, text=True).strip()
    assert "=" not in argument
    exec((tmp_path / argument).read_text(), settings := {})
    assert Path(settings["dataset"], "train.bin") == shards(out, "train")[0]


def test_build_nanogpt_is_said_to_need_a_validation_shard(tiny, tmp_path):
    assert "without a validation shard" in exported(tiny, tmp_path, "npy", val_frac=0)[2]


def test_a_spelled_special_stays_text_and_is_counted(tiny, tmp_path):
    corpus = ["a <|b|>", "a<|endoftext|>b", "<|endoftext", "<|endoftext|><|endoftext|>"]
    [warning] = tok.export(corpus, tiny, tmp_path / "a", val_frac=0).warnings
    assert re.search(r"in 2 documents .*--allow-special.*row 2: <\|endoftext\|>", warning)
    assert helpers.raw_documents(tmp_path / "a", tiny) == corpus
    assert tok.export(corpus, tiny, tmp_path / "b", val_frac=0, allow_special=True).warnings == []


def test_any_of_hundreds_of_specials_is_found(tiny, tmp_path):
    names = [f"<|r{number}|>" for number in range(300)] + ["[X]", "[X]+", "[Y]", "żó", "żź"]
    many = rewritten(tiny, tmp_path / "many", {name: id for id, name in enumerate(names, 900)})
    rng, parts = random.Random(0), ["<|r", "1", "29", "|>", "<|r7", "[", "X]", "Y", "]", "ż", "ó", "ź"]
    corpus = ["." + "".join(rng.choices(parts, k=6)) + "." for _ in range(2000)]
    count = sum(any(name in text for name in names) for text in corpus)
    [warning] = tok.export(corpus, many, tmp_path / "out", val_frac=0.3).warnings
    assert f"in {count} documents" in warning


def test_the_count_of_spelled_specials_survives_a_resumed_export(tiny, tmp_path, monkeypatch, small_parts):
    corpus = helpers.write_jsonl(tmp_path / "docs.jsonl", ["a<|endoftext|>b", *DOCUMENTS, "c<|endoftext|>d"])

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("tok.shards.formats.raw.Raw.files", interrupt)
        tok.export(corpus, tiny, tmp_path / "out")
    monkeypatch.setattr(EncodeText, "__call__", lambda *_: pytest.fail("a part was encoded again"))
    [warning] = tok.export(corpus, tiny, tmp_path / "out").warnings
    assert re.search(r"in 2 documents .*line 1:", warning)


@pytest.mark.parametrize(
    ("options", "others"),
    [
        ({"format": "parquet"}, ["axolotl", "unsloth"]),
        ({"format": "arrow"}, ["LLaMA-Factory", "axolotl", "unsloth"]),
        ({"format": "arrow", "seq_len": 900, "pack": True}, []),
    ],
)
def test_fine_tuning_tools_get_a_length_that_cuts_nothing_and_no_packed_rows(options, others, tmp_path):
    trainers = by_trainer(chats.export(tmp_path, chats.ROWS[:9], **options), tmp_path)
    assert list(trainers) == ["TRL's SFTTrainer", *others]
    if others:
        longest = max(map(len, tok.open_shards(tmp_path)))
        assert yaml.safe_load(trainers["axolotl"].configuration)["sequence_len"] == longest
        assert f"max_seq_length={longest})" in trainers["unsloth"].configuration


@pytest.mark.parametrize("format", ["parquet", "arrow"])
@pytest.mark.parametrize("options", [{}, {"seq_len": 64, "pack": True}])
def test_the_lines_of_a_table_are_named_after_the_trainer_that_they_call(format, options, tmp_path):
    manifest = tok.export(["one", "two"], "bytes", tmp_path, format=format, val_frac=0, **options)
    [(name, (lines, _))] = by_trainer(manifest, tmp_path).items()
    assert ("SFTTrainer" in name) == ("SFTTrainer" in lines) == bool(options)
