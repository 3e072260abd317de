import json

import numpy as np
import pytest

import tok
from tests import helpers
from tests.models import write_tensors

PLANTED = [400, 555, 899]


@pytest.fixture
def matrix(tiny):
    random = np.random.default_rng(0)
    rows = random.normal(size=(960, 64))
    unseen = [i for i in range(900) if tiny.token_bytes(i) in [bytes([b]) for b in (0xC0, 0xC1, *range(0xF5, 256))]]
    rows[unseen + PLANTED] = 0.05 * rows[unseen + PLANTED] + random.normal(size=64)
    return rows


def flagged(tokenizer, model):
    return sorted(next(each.ids for each in tok.check(tokenizer, model=model).findings if each.code == "under-trained"))


@pytest.mark.parametrize("dtype", ["F32", "F16", "BF16"])
def test_planted_rows_are_found(dtype, tiny, matrix, tmp_path):
    path = write_tensors(tmp_path / "m.safetensors", {"wpe.weight": matrix[::-1], "wte.weight": matrix}, dtype)
    assert flagged(tiny, path) == flagged(tiny, tmp_path) == PLANTED


def test_of_shards_only_that_of_the_output_matrix_is_needed(tiny, matrix, tmp_path):
    homes = {"model.embed_tokens.weight": "absent.safetensors", "lm_head.weight": "2.safetensors"}
    (tmp_path / "model.safetensors.index.json").write_text(json.dumps({"weight_map": homes}))
    write_tensors(tmp_path / "2.safetensors", {"lm_head.weight": matrix})
    assert flagged(tiny, tmp_path) == PLANTED
    assert b"log scale" in helpers.run("check", tiny.save(tmp_path / "tiny"), "--model", tmp_path).stdout


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda rows: rows[:890], "does not fit"),
        (lambda rows: np.tile(rows, (2, 1)), "does not fit"),
        (lambda rows: rows[::-1], "do not lie together"),
        (lambda rows: rows * np.nan, "NaN"),
        (lambda rows: rows.ravel(), "no matrix"),
    ],
)
def test_a_matrix_that_cannot_be_judged_is_refused(change, message, tiny, matrix, tmp_path):
    with pytest.raises(tok.TokError, match=message):
        tok.check(tiny, model=write_tensors(tmp_path / "m.safetensors", {"wte.weight": change(matrix)}))


def test_a_model_with_another_vocabulary_of_the_same_size_is_refused(tiny, matrix, tmp_path):
    tok.train(helpers.DOCUMENTS, 900, pattern="gpt2", val_frac=0).save(folder := tmp_path / "model")
    with pytest.raises(tok.TokError, match="its own tokenizer"):
        tok.check(tiny, model=write_tensors(folder / "model.safetensors", {"wte.weight": matrix}).parent)


def test_pickles_and_damaged_files_are_refused(tiny, matrix, tmp_path):
    (pickle := tmp_path / "pytorch_model.bin").write_bytes(b"never opened")
    for model in (pickle, tmp_path):
        with pytest.raises(tok.TokError, match="only a pickle"):
            tok.check(tiny, model=model)
    whole = write_tensors(path := tmp_path / "m.safetensors", {"wte.weight": matrix}).read_bytes()
    for length in (0, 20, len(whole) - 1):
        path.write_bytes(whole[:length])
        with pytest.raises(tok.TokError, match=r"m\.safetensors"):
            tok.check(tiny, model=path)


@pytest.mark.slow
def test_distilgpt2():
    helpers.hub_file(name := "distilbert/distilgpt2", "model.safetensors")
    tokenizer = tok.load(name)
    tokens = [tokenizer.decode([token_id]) for token_id in flagged(tokenizer, name)]
    assert {"rawdownload", " externalToEVA", "StreamerBot"} <= set(tokens)
    assert len(tokens) < 500


def measured_in(tokenizer, model):
    health = tok.check(tokenizer, model=model)
    [finding] = (each for each in health.findings if each.code == "under-trained")
    assert sorted(finding.ids) == PLANTED
    assert health.distances.tensor in finding.message
    return finding.message.partition("Measured in ")[2]


@pytest.mark.parametrize(
    "name",
    [
        "head.weight",
        "language_model.output.weight",
        "lm_head.w_out.weight",
        "cls.predictions.decoder.weight",
        "transformer.output_layer.weight",
        "a_name_of_its_own",
    ],
)
def test_the_output_matrix_is_found_and_named(name, tiny, matrix, tmp_path):
    others = ("model.embed_tokens.weight", "layers.0.output.weight", "audio.head.weight", "wpe.weight")
    tensors = dict.fromkeys(others, matrix[::-1]) | {"output.weight": matrix[:2], name: matrix}
    assert measured_in(tiny, write_tensors(tmp_path / "m.safetensors", tensors)) == f"the output matrix, {name}."


@pytest.mark.parametrize(
    "names",
    [
        "model.language_model.embed_tokens.weight model.embed_audio.embedding.weight"
        " model.embed_vision.embedding.weight model.language_model.embed_tokens_per_layer.weight",
        "text_model.embeddings.token_embedding.weight text_model.embeddings.position_embedding.weight"
        " vision_model.embeddings.patch_embedding.weight",
    ],
    ids=["Gemma 3n", "CLIP"],
)
def test_of_several_input_matrices_that_of_text_is_used(names, tiny, matrix, tmp_path):
    name, *others = names.split()
    path = write_tensors(tmp_path / "m.safetensors", dict.fromkeys(others, matrix[::-1]) | {name: matrix})
    assert measured_in(tiny, path).startswith(f"the input matrix, {name}, as ")


def test_the_input_matrix_does_not_stand_in_for_a_missing_shard(tiny, matrix, tmp_path):
    homes = {"embed_tokens.weight": "1.safetensors", "head.weight": "2.safetensors"}
    (tmp_path / "model.safetensors.index.json").write_text(json.dumps({"weight_map": homes}))
    write_tensors(tmp_path / "1.safetensors", {"embed_tokens.weight": matrix})
    with pytest.raises(tok.TokError, match=r"lacks 2\.safetensors"):
        tok.check(tiny, model=tmp_path)


def test_the_last_added_tokens_need_no_rows(tiny, matrix, tmp_path):
    (tiny.save(tmp_path / "model") / "added_tokens.json").write_text('{"<image>": 900}')
    assert (
        flagged(tmp_path / "model", write_tensors(tmp_path / "m.safetensors", {"wte.weight": matrix[:900]})) == PLANTED
    )
