"""The commands in Choose's report, after its corpus and a tokenizer have been renamed."""

import hashlib
import shlex
from itertools import pairwise
from pathlib import Path

import pytest

import tok
from tests import helpers
from tok.app.jobs import freshness, recipes, submit
from tok.app.library import rename_and_delete
from tok.app.logic import saved
from tok.base.files import to_record
from tok.choosing.commands import Commands
from tok.options.choosing import ChoiceOptions
from tok.options.reading import ReadingOptions
from tok.options.split import SplitOptions
from tok.requests.training import ChooseRequest
from tok.workspace import jobs, refs


def after_renaming(reading, tiny, tmp_path):
    """Return the words of a choice's command, once its own tokenizer and its second corpus have other names."""
    folder = str(helpers.write_phrases(tmp_path / "text"))
    saved.add_corpus("exam", tok.Corpus(folder), {})
    saved.add_tokenizer("mine", tiny)
    names = {"tokenizers": [refs.pin("tokenizers", "mine")], "eval": refs.pin("corpora", "exam")}
    job = jobs.new("choose", "", [ChooseRequest.from_words({"corpus": [folder], "model_params": "1M", **names})])
    options = ChoiceOptions(model_params="1M", eval="exam")
    command = Commands([folder], reading, SplitOptions()).choose(["mine", "bytes"], options)
    choice = tok.Choice([], "", [], [], None, {"sources": [folder]}, None, "", "", command, None, [])
    rename_and_delete.rename("corpora", "exam", "test")
    rename_and_delete.rename("tokenizers", "mine", "other")
    return shlex.split(freshness.with_current_names(choice, job).command)


def values_of(flag, words):
    return [value for word, value in pairwise(words) if word == flag]


def test_the_second_corpus_is_followed_through_a_rename(tiny, tmp_path):
    words = after_renaming(ReadingOptions(), tiny, tmp_path)
    assert values_of("--eval", words) == ["test"]
    assert values_of("-t", words) == ["other", "bytes"]


def test_a_value_that_looks_like_a_flag_is_left_alone(tiny, tmp_path):
    words = after_renaming(ReadingOptions(separator="-t"), tiny, tmp_path)
    assert words[3:9] == ["--separator", "-t", "-t", "other", "-t", "bytes"]


@pytest.mark.slow
def test_the_reports_commands_work_after_a_rename_and_check_what_they_train(supervise, tiny, tmp_path, monkeypatch):
    monkeypatch.setattr("tok.api.choose._WELL_KNOWN", ("bytes",))
    monkeypatch.chdir(tmp_path)
    folder = helpers.write_phrases(tmp_path / "text")
    saved.add_corpus("upload", tok.Corpus(folder), {path.name: path.read_bytes() for path in folder.iterdir()})
    saved.add_tokenizer("mine", tiny)
    recipe = recipes.choosing(
        helpers.picked("upload"), "best", [refs.pin("tokenizers", "mine")], {"model_params": "1M"}
    )
    job = supervise(submit.start("choose", {}, lambda: recipe))
    rename_and_delete.rename("corpora", "upload", "texts")
    rename_and_delete.rename("tokenizers", "mine", "other")

    choice = freshness.with_current_names(to_record(tok.Choice, job.result(), "The result"), job)
    choosing, _, training, check, *_ = map(shlex.split, choice.commands().splitlines())
    assert Path(choosing[2]).is_dir()
    assert choosing[choosing.index("-t") + 1] == "other"
    helpers.run(*training[1:])
    sha256, path = check[1].split("  ")
    assert hashlib.sha256(Path(path).read_bytes()).hexdigest() == sha256
