"""The commands in Choose's report, after its corpus and a tokenizer have been renamed."""

import hashlib
import shlex
from pathlib import Path

import pytest

import tok
from tests import helpers
from tok.app.jobs import freshness, recipes, submit
from tok.app.library import rename_and_delete
from tok.app.logic import saved
from tok.base.files import to_record
from tok.workspace import refs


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
