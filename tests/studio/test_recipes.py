"""The commands behind the app's buttons."""

import pytest

import tok
from tests import helpers
from tok.studio import estimates, library, recipes


@pytest.fixture
def picked(corpus_file):
    corpus = tok.Corpus(corpus_file)
    return recipes.PickedCorpus("docs", corpus, estimates.survey(corpus))


def run(recipe):
    return [helpers.run_json(*command) for command in recipe.commands]


def test_later_jobs_hold_out_what_training_did(picked, tmp_path):
    options = {"vocab_size": 400, "val_frac": 0.3, "seed": 7}
    [trained] = run(recipes.training("train", picked, "mine", options, None, None))
    [compared] = run(recipes.comparing(picked, ["bytes", "mine"], "mine", {"on": "val"}))
    [swept] = run(recipes.sizes_of_existing(picked, "mine", []))
    exported, _ = run(recipes.exporting(picked, "mine", str(tmp_path / "out"), {"val_frac": None}))
    assert compared["baseline"] == "mine"
    assert compared["results"][1]["tokens"] == swept["sizes"][-1]["tokens"] == trained["val"]["tokens"] > 0
    assert exported["splits"]["val"]["bytes"] == trained["val"]["bytes"]


def test_a_tokenizer_that_saw_everything_has_no_held_out_text(picked):
    library.add_tokenizer("greedy", tok.train(picked.corpus, 300, val_frac=0))
    assert (picked.has_trained("greedy"), picked.own_split("greedy")) == (True, None)
    assert run(recipes.sizes_of_existing(picked, "greedy", []))[0]["on"] == "all"


def test_a_taken_name_is_refused_before_the_job(picked, tiny):
    library.add_tokenizer("mine", tiny)
    with pytest.raises(tok.TokError, match="is taken"):
        recipes.training("train", picked, "mine", {}, None, None)
