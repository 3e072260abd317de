"""Arguments as people really give them."""

import os

import numpy as np
import pytest

import tok
from tests import helpers
from tests.helpers import DOCUMENTS
from tok.workspace import jobs


def test_billions_are_understood_but_not_taken_for_bytes(tiny):
    model = tok.sweep(DOCUMENTS, tiny, model_params="7B", width=8, token_budget="300b").advice.model
    assert (model.parameters, model.token_budget) == (7 * 10**9, 300 * 10**9)
    with pytest.raises(tok.TokError, match="bytes or billions"):
        tok.Corpus("sample", max_bytes="500B")


@pytest.mark.parametrize(("given", "baseline"), [("1k", "1k"), ("1000", "1k"), ("1k", "1000")])
def test_a_baseline_may_spell_its_size_either_way(given, baseline):
    helpers.real("gpt2")
    assert tok.compare(["a"], ["bytes", f"gpt2@{given}"], baseline=f"gpt2@{baseline}").baseline == "gpt2@1000"


@pytest.mark.parametrize("command", ["encode --text a", "decode 97", "sweep sample", "export sample -o x", "inspect x"])
def test_a_second_tokenizer_is_not_dropped(command):
    status, said = helpers.cli(*command.split(), "-t", "bytes", "-t", "bytes")
    assert (status, "takes one -t" in said) == (1, True)


def test_numpy_numbers_work(tmp_path):
    numbers = {"seed": np.int64(1), "val_frac": np.float32(0.25), "threads": np.int8(1), "min_frequency": np.uint8(2)}
    trained = tok.train(tok.Corpus(DOCUMENTS, max_docs=np.int32(99)), np.int64(300), **numbers)
    assert trained.sha256 == tok.train(DOCUMENTS[:99], 300, seed=1, val_frac=0.25).sha256
    assert tok.export(DOCUMENTS, trained.at_size(np.int64(280)), tmp_path, shuffle=np.True_, seed=np.int64(1)).files


@pytest.mark.parametrize(
    ("call", "name"),
    [
        (lambda: tok.train(DOCUMENTS, 300, val_frac="0.1"), "val_frac"),
        (lambda: tok.train(DOCUMENTS, 300.5), "vocab_size"),
        (lambda: tok.train(DOCUMENTS, 300, weight={"text": "2"}), "weight"),
        (lambda: tok.train(DOCUMENTS, 300, special=[1]), "special"),
        (lambda: tok.train(None), "corpus"),
        (lambda: tok.compare(DOCUMENTS, [3]), "tokenizer"),
        (lambda: tok.compare(DOCUMENTS, "bytes", allow_special="no"), "allow_special"),
        (lambda: tok.export(DOCUMENTS, "bytes", None), "output_dir"),
        (lambda: tok.inspect("x", doc="0"), "doc"),
        (lambda: tok.Corpus("x", separator=b"\n"), "separator"),
        (lambda: tok.Corpus("x", include=[3]), "include"),
        (lambda: tok.load("bytes").at_size("1k"), "vocab_size"),
        (lambda: tok.load("bytes").decode(7), "as a list"),
        (lambda: tok.load("bytes").encode_batch(None), "list of texts"),
    ],
)
def test_a_wrong_type_is_named(call, name):
    with pytest.raises(tok.TokError, match=name):
        call()


@pytest.mark.parametrize("verb", ["compare", "sweep", "check", "convert", "export", "export there", "train there"])
def test_a_path_that_is_not_utf8_works_or_gets_a_message(verb, tiny, corpus_file, tmp_path):
    odd = tiny.save(tmp_path / os.fsdecode(b"caf\xe9"))
    (odd / "training.json").unlink()
    arguments = {
        "compare": ["compare", corpus_file, "-t", odd, "--report", tmp_path / "r.html"],
        "sweep": ["sweep", corpus_file, "-t", odd],
        "check": ["check", odd],
        "convert": ["convert", odd, "--name", "mine"],
        "export": ["export", corpus_file, "-t", odd, "-o", tmp_path / "out"],
        "export there": ["export", corpus_file, "-t", "bytes", "-o", odd / "out", "--format", "datatrove"],
        "train there": ["train", corpus_file, "--vocab-size", 260, "-o", odd / "out"],
    }[verb]
    status, said = helpers.cli(*arguments)
    assert status == 0 or "UTF-8" in said


def test_a_damaged_job_is_listed_and_can_be_deleted(home):
    (folder := home / "jobs" / "1a").mkdir(parents=True)
    (folder / "job.json").touch()
    [job] = jobs.every()
    assert (job.state, "not valid JSON" in job.error, jobs.newest("train")) == ("damaged", True, None)
    job.delete()
    assert list(jobs.every()) == []


@pytest.mark.parametrize(
    ("verb", "keyword", "advice"),
    [
        ("train", "text_column", "give `tok.Corpus(..., text_column=...)`"),
        ("train", "text_col", "Did you mean `text_column`, on `tok.Corpus`?"),
        ("train", "vocabsize", "Did you mean `vocab_size`?"),
        ("train", "output_dir", "`result.save(folder)`"),
        ("choose", "force", "`result.tokenizer.save(folder)`"),
        ("train", "shuffle", "It belongs to `tok.export`."),
        ("verify", "colour", "The keywords of `tok.verify` are directory, threads."),
    ],
)
def test_a_wrong_keyword_says_where_it_belongs(verb, keyword, advice):
    with pytest.raises(tok.TokError, match=f"`tok.{verb}` has no keyword `{keyword}`") as raised:
        getattr(tok, verb)("sample", **{keyword: 1})
    assert advice in str(raised.value)


@pytest.mark.parametrize(
    "method",
    [
        *("encode", "encode_batch", "encode_padded", "count", "chunks", "offsets", "offsets_of_ids"),
        *("decode", "decode_bytes", "decode_batch", "token_to_id", "id_to_token", "token_bytes", "at_size", "save"),
    ],
)
def test_a_method_answers_a_wrong_keyword_with_its_own(method):
    with pytest.raises(tok.TokError, match=rf"{method}\(\) .* 'add_special_tokens'. Its keywords are (?!self)"):
        getattr(tok.load("bytes"), method)("a", add_special_tokens=False)
