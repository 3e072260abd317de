"""The jobs behind the app's buttons."""

import os
from functools import partial

import pytest

import tok
from tests import helpers
from tok.app.jobs import freshness, recipes, submit
from tok.app.library import rename_and_delete
from tok.app.logic import saved
from tok.app.logic.held_out import Percentage
from tok.base.files import to_record
from tok.workspace import jobs, refs, store


@pytest.fixture
def picked(corpus_file):
    saved.add_corpus("texts", tok.Corpus(corpus_file), {})
    return helpers.picked("texts")


@pytest.fixture
def mine(picked):
    tok.train("texts", 400, val_frac=0.3, seed=7).save(store.folder("tokenizers", "mine"))
    return refs.pin("tokenizers", "mine")


def start(recipe):
    return submit.start("page", {"form": [repr(recipe)]}, lambda: recipe)


@pytest.fixture
def run(supervise):
    return lambda recipe: supervise(start(recipe))


def test_later_jobs_hold_out_what_training_did(picked, run, tmp_path):
    training = run(
        recipes.training("train", picked, "mine", {"vocab_size": 400, "val_frac": 0.3, "seed": 7}, None, None)
    )
    trained, mine = training.result(), training.made
    compared = run(recipes.comparing(picked, ["bytes", mine], mine, {"on": "val"})).result()
    swept = run(recipes.sizes_of_existing(picked, mine, [])).result()
    exported = run(recipes.exporting(picked, mine, str(tmp_path / "out"), {"val_frac": None})).result(0)
    assert compared["baseline"] == "mine"
    assert compared["results"][1]["tokens"] == swept["sizes"][-1]["tokens"] == trained["val"]["tokens"] > 0
    assert exported["splits"]["val"]["bytes"] == trained["val"]["bytes"]


@pytest.mark.parametrize(("typed", "share"), [("30", 0.3), ("1", 0.01), ("2,5 %", 0.025), ("0", 0)])
def test_the_share_that_is_shown_is_held_out(typed, share, picked, mine, run, tmp_path):
    shown = Percentage(typed, picked.own_split(mine).val_frac)
    split = run(recipes.exporting(picked, mine, f' "{tmp_path}/out" ', {"val_frac": shown})).result(0)["split"]
    assert (split["val_frac"], split["seed"]) == (share, 7 if typed == "30" else 42)
    assert tok.verify(tmp_path / "out").ok


def test_a_tokenizer_that_saw_everything_has_no_held_out_text(picked, run):
    saved.add_tokenizer("greedy", tok.train(picked.corpus, 300, val_frac=0))
    assert (picked.has_trained("greedy"), picked.own_split("greedy")) == (True, None)
    job = run(recipes.sizes_of_existing(picked, "greedy", []))
    assert job.result()["on"] == "all"
    [warning] = (each for each in job.warnings() if "was trained on this corpus" in each)
    assert "held nothing out" in warning and "--on" not in warning


def test_a_curve_is_measured_on_the_text_that_its_points_held_out(picked, run):
    saved.add_tokenizer("point", tok.train(picked.corpus, 300, val_frac=0.3, seed=7))
    saved.add_tokenizer("curve", tok.train(["Quite another text, and then some more of it."] * 9, 270))
    job = run(recipes.sizes_of_existing(picked, "curve", ["point"]))
    swept, compared = job.result(0), job.result(1)
    assert swept["on"] == compared["on"] == "val"
    assert swept["bytes"] == compared["results"][1]["bytes"]
    assert not any("was trained on this corpus" in warning for warning in job.warnings())


@pytest.mark.parametrize(
    ("verb", "name", "options", "field", "message"),
    [
        ("train", "mine", {}, "name", "is taken"),
        ("train", "new", {"vocab_size": "100"}, "vocab_size", "at least 257"),
        ("train", "new", {"pattern": "("}, "pattern", "regular expression"),
        ("train", "new", {"val_frac": Percentage("95", 0.01)}, "val_frac", "0 to 90"),
        ("train", "new", {"val_frac": Percentage("", 0.01)}, "val_frac", "0 to 90"),
        ("train", "new", {"chat_template": "absent.jinja"}, "chat_template", "No such file"),
        ("prune", "new", {"vocab_size": "16384"}, "vocab_size", "from 257 to 400"),
    ],
)
def test_a_bad_field_is_named_before_any_job(verb, name, options, field, message, picked, mine):
    with pytest.raises(tok.TokError, match=message) as refusal:
        recipes.training(verb, picked, name, options, mine if verb == "prune" else None, None)
    assert refusal.value.option == field


def test_a_second_press_or_retry_is_the_same_job(picked, supervise, monkeypatch):
    make, runs, run = partial(recipes.training, "train", picked, "new", {}, None, None), [], jobs.run
    monkeypatch.setattr(jobs, "run", lambda job: runs.append(job.id) or run(job))
    first, second = (submit.start("train", {"name": ["new"], "job": [str(press)]}, make) for press in range(2))
    first.cancel()
    supervise(first)
    submit.retry(first.id), submit.retry(first.id)
    assert (second.id, runs) == (first.id, [first.id] * 2)


def test_what_a_running_job_uses_stays(picked, mine, supervise):
    job = start(recipes.exporting(picked, mine, str(saved.fresh_export_folder("out")), {}))
    for kind, name in (("exports", "out"), ("tokenizers", "mine"), ("corpora", "texts")):
        with pytest.raises(tok.TokError, match="cancel it first"):
            rename_and_delete.delete(kind, name)
        rename_and_delete.rename(kind, name, name)
    job.cancel()
    supervise(job)
    rename_and_delete.delete("exports", "out")
    rename_and_delete.rename("tokenizers", "mine", "other")
    assert supervise(submit.retry(job.id)).result(0)["tokenizer"] == "other"
    rename_and_delete.rename("exports", "out", "kept")
    assert saved.fresh_export_folder("out") == store.default_export_path("out-2")
    jobs.get(job.id).delete()
    with pytest.raises(tok.TokError, match="has been deleted"):
        job.cancel()


def test_an_export_says_what_became_of_its_files(picked, mine, run, tmp_path):
    job = run(recipes.exporting(picked, mine, str(out := tmp_path / "out"), {}))
    manifest, stamp = to_record(tok.Manifest, job.result(0), "It"), freshness.stamp(str(out))
    fault, shard = partial(freshness.export_fault, out, manifest, job.ended), out / manifest.files[0].path
    os.utime(shard, (job.ended + 5, job.ended + 5))
    assert fault() is None
    shard.write_bytes(bytes(shard.stat().st_size))
    os.utime(shard, (job.ended + 5, job.ended + 5))
    assert manifest.files[0].path in fault()
    shard.unlink()
    assert "has lost" in fault()
    tok.export("texts", "bytes", out, force=True)
    assert "a later export" in fault()
    assert not freshness.is_work_of(job)
    assert freshness.stamp(str(out)) != stamp


def test_the_steps_before_a_failure_keep_their_result(picked, mine, run, tmp_path):
    (path := tmp_path / "second.txt").write_text("More text.")
    saved.add_corpus("second", tok.Corpus(path), {})
    recipe = recipes.training("extend", picked, "more", {"add": "5"}, mine, refs.pin("corpora", "second"))
    path.unlink()
    job = run(recipe)
    assert (job.state, job.finished_steps, refs.current_name(job.made)) == ("failed", 1, "more")
