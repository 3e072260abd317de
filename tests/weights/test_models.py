import json
import shutil
from types import SimpleNamespace

import numpy as np
import pytest

import tok
from tests import helpers
from tests.models import read_tensors, write_model
from tok.app.logic import saved
from tok.weights.safetensors import to_floats, to_stored

EMBEDDINGS, LAYER = "model.embed_tokens.weight", "model.layers.0.mlp.weight"
WORDS = ["Kubernetes", "zażółć"]


def stored(path):
    return json.loads(path.read_text())


def as_gpt2(tokenizer):
    split = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True, "use_regex": True}
    return tokenizer.backend.spec | {"pre_tokenizer": split}


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def late(tiny):
    """Its special tokens have the last ids, 900 and 901, so that pruning moves them."""
    return tok.extend(tiny, special=["<|end|>", "<|pad|>"])


@pytest.fixture(scope="module")
def leaves(tiny):
    """Ids that no other token is built from."""
    parts = {part for pair in tiny.vocabulary.parts().values() for part in pair}
    return [token_id for token_id in range(600, 900) if token_id not in parts]


@pytest.fixture(autouse=True)
def small_chunks(monkeypatch):
    for module in ("safetensors", "rows"):
        monkeypatch.setattr(f"tok.weights.{module}.CHUNK_BYTES", 700)


@pytest.mark.parametrize("sharded", [False, True])
@pytest.mark.parametrize(("dtype", "precision"), [("F32", 1e-6), ("F16", 2**-10), ("BF16", 2**-8)])
def test_old_rows_are_copied_and_new_ones_are_the_mean_of_their_spelling(dtype, precision, sharded, tiny, tmp_path):
    head = {"lm_head.weight": (900, 8), "lm_head.bias": (900,), "final_logits_bias": (1, 900)}
    source = write_model(tmp_path / "source", 900, head, dtype=dtype, sharded=sharded)
    untouched = contents(source)
    new = tok.extend(tiny, words=WORDS, special=["<|tool|>"], model=source)
    folder = new.save(tmp_path / "new")

    before, after = read_tensors(source), read_tensors(folder)
    assert after.keys() == before.keys()
    assert np.array_equal(after[LAYER], before[LAYER])
    assert after["final_logits_bias"].shape == (1, 905)
    for name in (EMBEDDINGS, *head):
        old_rows, rows = before[name].reshape(900, -1), after[name].reshape(905, -1)
        assert np.array_equal(rows[:900], old_rows)
        for token_id in range(900, 905):
            spelling = tiny.encode(new.decode([token_id]))
            assert rows[token_id] == pytest.approx(old_rows[spelling].astype(float).mean(axis=0), rel=precision)
    assert stored(folder / "config.json") == {"model_type": "llama", "vocab_size": 905}
    assert tok.load(folder).sha256 == new.sha256
    assert contents(source) == untouched
    if sharded:
        index, count = stored(folder / "model.safetensors.index.json"), sum(each.size for each in after.values())
        assert index["metadata"] == {"total_size": count * (4 if dtype == "F32" else 2), "total_parameters": count}
        assert index["weight_map"] == stored(source / "model.safetensors.index.json")["weight_map"]


def test_bfloat16_is_rounded_to_the_nearest_and_ties_to_even():
    step = 2**-7
    values = np.array([1 + 0.4 * step, 1 + 0.5 * step, 1 + 0.6 * step, 1 + 1.5 * step, -2 + 0.1 * step])
    assert to_floats(to_stored(values, "BF16")).tolist() == [1, 1, 1 + step, 1 + 2 * step, -2]


def test_pruning_keeps_each_tokens_row_and_renumbers_the_settings(late, leaves, tmp_path):
    gone, kept = leaves[0], leaves[-1]
    nested = {"eos_token_id": [900, gone], "pad_token_id": 901, "bos_token_id": None, "type_vocab_size": 2}
    codec = {"vocab_size": 2048, "pad_token_id": 901}
    config = {"text_config": nested, "codec_config": codec, "image_token_index": 900, "sep_token_id": -1}
    source = write_model(tmp_path / "source", 902, **config, max_length=901, time_step_limit=[0, float("inf")])
    generation = {"forced_decoder_ids": [[1, 900]], "bad_words_ids": [[5, gone], [kept]], "suppress_tokens": [gone]}
    (source / "generation_config.json").write_text(json.dumps(generation | {"sequence_bias": [[[kept], -1.5]]}))
    new = tok.prune(late, remove_ids=[gone], model=source)
    folder = new.save(tmp_path / "new")

    old_ids = [late.token_to_id(new.id_to_token(token_id)) for token_id in range(901)]
    assert np.array_equal(read_tensors(folder)[EMBEDDINGS], read_tensors(source)[EMBEDDINGS][old_ids])
    assert stored(folder / "config.json") == stored(source / "config.json") | {
        "vocab_size": 901,
        "text_config": nested | {"vocab_size": 901, "eos_token_id": [899], "pad_token_id": 900},
        "image_token_index": 899,
    }
    assert stored(folder / "generation_config.json") == {
        "forced_decoder_ids": [[1, 899]],
        "bad_words_ids": [[kept - 1]],
        "suppress_tokens": None,
        "sequence_bias": [[[kept - 1], -1.5]],
    }


@pytest.mark.parametrize(("change", "rows"), [(3, 960), (70, 1024), (-10, 896)])
def test_a_padded_matrix_stays_padded_with_its_own_spare_rows(change, rows, tiny, leaves, tmp_path):
    source = write_model(tmp_path / "source", 960, unpadded_vocab_size=900)
    if change > 0:
        new = tok.extend(tiny, special=[f"<|{number}|>" for number in range(change)], model=source)
    else:
        new = tok.prune(tiny, remove_ids=leaves[:-change], model=source)
    folder = new.save(tmp_path / "new")
    before, after = read_tensors(source)[EMBEDDINGS], read_tensors(folder)[EMBEDDINGS]
    spare = set(map(bytes, before[900:]))
    assert [bytes(row) in spare for row in after] == [False] * new.vocab_size + [True] * (rows - new.vocab_size)
    config = stored(folder / "config.json")
    assert (config["vocab_size"], config["unpadded_vocab_size"]) == (rows, 900 + change)


def test_a_last_added_token_without_a_row_gets_the_mean_of_all(late, tmp_path):
    source = write_model(tmp_path / "source", 901)
    after = read_tensors(tok.extend(late, words=WORDS, model=source).save(tmp_path / "new"))[EMBEDDINGS]
    assert len(after) == 906
    assert after[901] == pytest.approx(read_tensors(source)[EMBEDDINGS].mean(axis=0), abs=1e-6)


def test_a_layer_as_wide_as_the_vocabulary_is_left_alone(tiny, tmp_path):
    source = write_model(tmp_path / "source", 900, {LAYER: (900, 8)}, intermediate_size=900)
    folder = tok.extend(tiny, words=WORDS, model=source).save(tmp_path / "new")
    assert np.array_equal(read_tensors(folder)[LAYER], read_tensors(source)[LAYER])
    assert stored(folder / "config.json")["intermediate_size"] == 900


def test_the_files_that_a_model_needs_go_with_it(tiny, tmp_path):
    source = write_model(tmp_path / "source", 900, auto_map={"AutoModel": "modeling.Own"})
    (source / "1_Pooling").mkdir()
    modules = [{"type": "models.Transformer", "path": ""}, {"type": "models.Pooling", "path": "1_Pooling"}]
    needed = {"modules.json": json.dumps(modules), "1_Pooling/config.json": "{}", "modeling.py": "1/0", "LICENSE": "a"}
    for name, text in (needed | {"pytorch_model.bin": "stale", "vocab.txt": "stale"}).items():
        (source / name).write_text(text)
    new = tok.extend(tiny, words=WORDS, model=source)
    folder = new.save(tmp_path / "new")
    assert new.save(folder, force=True) == folder
    assert {name: (folder / name).read_text() for name in needed} == needed
    assert b"stale" not in contents(folder).values()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"rows": 890}, "has 890 rows"),
        ({"rows": 2000}, "has 2,000 rows"),
        ({"rows": 960, "image_token_id": 900}, "image_token_id is 900"),
        ({"quantization_config": {"bits": 4}}, "is quantized"),
        ({"dtype": "I8"}, "is quantized"),
        ({"vocab_size": 1000}, "no such vocab_size"),
        ({"shapes": {"router.table": (900, 2)}}, "router.table is as long"),
        ({"shapes": {"model.layers.0.tid2eid": (900, 2)}}, "tid2eid is as long"),
        ({"shapes": {"lm_head.weight": (8, 900)}}, "lm_head.weight is as long"),
        ({"shapes": {"lm_head.weight": (908, 8)}}, "differ in size"),
        ({"shapes": {EMBEDDINGS: None}}, "none of its tensors"),
        ({"model_type": "whisper"}, "order of its ids"),
        ({"model_type": "sam3_lite_text"}, "order of its ids"),
        ({"audio_config": {"vocab_offset": 900}}, "vocab_offset"),
    ],
)
def test_a_model_that_cannot_be_carried_over_is_refused(settings, message, tiny, tmp_path):
    with pytest.raises(tok.TokError, match=message) as refusal:
        tok.extend(tiny, words=WORDS, model=write_model(tmp_path, **{"rows": 900} | settings))
    assert refusal.value.option == "model"


def test_missing_damaged_and_pickled_files_are_refused(tiny, tmp_path):
    def assert_refused(message):
        with pytest.raises(tok.TokError, match=message):
            tok.extend(tiny, words=WORDS, model=tmp_path)

    shard = write_model(tmp_path, 900, sharded=True) / "model-1.safetensors"
    shard.write_bytes(shard.read_bytes()[:-1])
    assert_refused("model-1.safetensors, which is cut short")
    shard.unlink()
    assert_refused("lacks model-1.safetensors")
    (tmp_path / "model.safetensors.index.json").unlink()
    assert_refused("neither in model.safetensors")
    (tmp_path / "model-0.safetensors").rename(tmp_path / "pytorch_model.bin")
    assert_refused("only a pickle")
    (tmp_path / "config.json").write_text("{")
    assert_refused("damaged config.json")
    (tmp_path / "config.json").unlink()
    assert_refused("has no config.json")


def test_a_model_whose_own_tokenizer_differs_is_refused(tiny, late, leaves, tmp_path):
    source = write_model(late.save(tmp_path / "source"), 960)
    with pytest.raises(tok.TokError, match="its own tokenizer has 902 tokens"):
        tok.extend(tiny, words=WORDS, model=source)
    with pytest.raises(tok.TokError, match="differ at"):
        tok.extend(tok.prune(late, remove_ids=leaves[:1]), words=WORDS, model=source)


def test_pruning_may_not_remove_or_move_what_the_model_depends_on(late, leaves, tmp_path):
    with pytest.raises(tok.TokError, match="as its eos_token_id, and pruning would remove it"):
        tok.prune(late, remove_ids=leaves[:1], model=write_model(tmp_path, 902, eos_token_id=leaves[0]))
    with pytest.raises(tok.TokError, match="counts positions from its padding id, 901"):
        tok.prune(late, remove_ids=leaves[:1], model=write_model(tmp_path, 902, model_type="roberta", pad_token_id=901))


def test_new_tokens_that_auto_tokenizer_would_not_give_are_refused(tiny, tmp_path):
    source = write_model(tmp_path, 900, model_type="qwen2")
    with pytest.raises(tok.TokError, match="is a qwen2 model"):
        tok.extend(tiny, words=WORDS, model=source)
    assert tok.extend(tiny, added_token=WORDS, model=source).vocab_size == 902


def test_a_pattern_that_auto_tokenizer_would_ignore_is_refused_before_learning(tmp_path):
    old = tok.train(helpers.DOCUMENTS, 300, pattern="qwen2", val_frac=0)
    source = write_model(tmp_path, 300, model_type="qwen2")
    with pytest.raises(tok.TokError, match="is a qwen2 model"):
        tok.extend(old, map(pytest.fail, ["The corpus was read."]), 10, keep_marks=True, model=source)


@pytest.mark.filterwarnings("ignore::tok.TokWarning")
def test_keeping_marks_is_advised_only_where_it_would_not_be_refused(tmp_path):
    old = tok.train(helpers.DOCUMENTS, 300, pattern="qwen2", val_frac=0)

    def warning(**options):
        extended = tok.extend(old, [f"{helpers.LANGUAGES['hin_Deva']} some more words"], 50, val_frac=0, **options)
        return next(each for each in extended.training["warnings"] if "vowel signs" in each)

    assert "--keep-marks" not in warning(model=write_model(tmp_path / "qwen", 300, model_type="qwen2"))
    assert "--keep-marks" in warning(model=write_model(tmp_path / "other", 300))
    assert "--model refuses it for a model of the type qwen2" in warning()


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ({"normalizer": {"type": "Lowercase"}}, "give other ids"),
        ({"post_processor": {"type": "BertProcessing", "cls": ["<|end|>", 900], "sep": ["<|pad|>", 901]}}, "900 TEXT"),
    ],
)
def test_a_tokenizer_that_lacks_a_step_of_the_models_own_is_refused(step, message, late, tmp_path):
    source = write_model(tmp_path, 902)
    (source / "tokenizer.json").write_text(json.dumps(late.backend.spec | step))
    with pytest.raises(tok.TokError, match=message):
        tok.extend(late, special=["<|tool|>"], model=source)


def test_an_adapter_beside_the_weights_is_not_lost(tiny, tmp_path):
    (write_model(tmp_path, 900) / "adapter_config.json").write_text("{}")
    with pytest.raises(tok.TokError, match="Merge the adapter"):
        tok.extend(tiny, words=WORDS, model=tmp_path)


@pytest.mark.parametrize("has_settings", [False, True])
def test_a_normalize_module_keeps_its_settings_if_it_has_any(has_settings, tiny, tmp_path):
    source = write_model(tmp_path / "source", 900)
    (source / "modules.json").write_text(json.dumps([{"type": "models.Normalize", "path": "2_Normalize"}]))
    (source / "2_Normalize").mkdir()
    if has_settings:
        (source / "2_Normalize/config.json").write_text('{"module_input_name": "token_embeddings"}')
    folder = tok.extend(tiny, words=WORDS, model=source).save(tmp_path / "new")
    assert (folder / "2_Normalize/config.json").exists() == has_settings


def test_a_module_that_is_only_a_pickle_is_refused_before_learning(tiny, tmp_path):
    (write_model(tmp_path, 900) / "modules.json").write_text(json.dumps([{"type": "models.Dense", "path": "2_Dense"}]))
    (tmp_path / "2_Dense").mkdir()
    for name in ("config.json", "pytorch_model.bin"):
        (tmp_path / "2_Dense" / name).write_text("{}")
    with pytest.raises(tok.TokError, match="lacks 2_Dense/model"):
        tok.extend(tiny, words=WORDS, model=tmp_path)


def test_the_result_can_be_printed(tiny, tmp_path):
    assert "gains 8 parameters" in str(tok.extend(tiny, special=["<|tool|>"], model=write_model(tmp_path, 900)))


def test_the_sources_class_is_not_handed_on_to_a_tokenizer_that_it_cannot_rebuild(tmp_path):
    source = write_model(tmp_path / "source", 300, model_type="gpt2")
    (source / "tokenizer.json").write_text(json.dumps(as_gpt2(tok.train(helpers.DOCUMENTS, 300, val_frac=0))))
    first = tok.extend(source, special=["<|tool|>"], model=source)
    folders = first.save(tmp_path / "first"), tok.extend(first, words=["Kubernetes"]).save(tmp_path / "second")
    classes = [stored(folder / "tokenizer_config.json")["tokenizer_class"] for folder in folders]
    assert classes == ["GPT2Tokenizer", "PreTrainedTokenizerFast"]


def test_too_little_disk_is_refused_before_anything_is_written(tiny, tmp_path, monkeypatch):
    new = tok.extend(tiny, words=WORDS, model=write_model(tmp_path / "source", 900))
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=20_000))
    with pytest.raises(tok.TokError, match="has 20 kB free"):
        new.save(tmp_path / "new")
    assert not (tmp_path / "new").exists()


def test_neither_the_source_nor_weights_that_were_trained_since_are_replaced(tiny, tmp_path):
    first = tok.extend(tiny, words=WORDS, model=write_model(tmp_path / "source", 900))
    folder = first.save(tmp_path / "first")
    with pytest.raises(tok.TokError, match="never changes its source"):
        tok.extend(folder, special=["<|tool|>"], model=folder).save(folder, force=True)
    write_model(folder, 904)
    other = write_model(tmp_path / "other", 900, sharded=True)
    untouched = contents(tmp_path)
    for taken in (folder, other):
        with pytest.raises(tok.TokError, match="did not write, or that were edited"):
            first.save(taken, force=True)
    assert contents(tmp_path) == untouched


def test_a_tokenizer_alone_never_replaces_a_model(tiny, tmp_path):
    folder = tok.extend(tiny, words=WORDS, model=write_model(tmp_path / "source", 900)).save(tmp_path / "new")
    untouched = contents(folder)
    with pytest.raises(tok.TokError, match="holds a model"):
        tok.convert(folder, folder, force=True)
    with pytest.raises(tok.TokError, match="holds a model"):
        tok.export(["a"], tiny, folder, force=True)
    assert contents(folder) == untouched


def test_a_source_that_is_cut_short_meanwhile_leaves_no_result(tiny, tmp_path):
    source = write_model(tmp_path / "source", 900)
    new = tok.extend(tiny, words=WORDS, model=source)
    (source / "model.safetensors").write_bytes((source / "model.safetensors").read_bytes()[:-4])
    with pytest.raises(tok.TokError, match="cut short"):
        new.save(tmp_path / "new")
    assert not contents(tmp_path / "new")


def test_the_command_reports_the_parameters_and_the_app_offers_the_folder(tiny, leaves, tmp_path):
    source = write_model(tiny.save(tmp_path / "source"), 900)
    said = helpers.run("extend", source, "--special", "<|tool|>", "--model", source, "--name", "mine").stdout.decode()
    assert "gains 8 parameters" in said
    assert "needs training" in said
    assert {"config.json", "model.safetensors", "tokenizer.json"} <= saved.downloadable("models", "mine").keys()
    said = helpers.run("prune", source, "--remove-ids", leaves[0], "--model", source).stdout.decode()
    assert "loses 8 parameters" in said
    assert "needs training" not in said
