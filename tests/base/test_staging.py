"""Tok replaces only what Tok wrote, and a kill leaves the old result or the new one."""

import itertools
import json
import os
import shutil
import threading

import pytest

import tok
from tests import helpers
from tests.helpers import DOCUMENTS, cli
from tok.workspace import store


def contents(folder):
    """Hidden files and empty folders too."""
    return {str(path.relative_to(folder)): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.fixture
def raw(tmp_path):
    (folder := tmp_path / "raw").mkdir()
    for name, text in helpers.LANGUAGES.items():
        (folder / f"{name}.txt").write_text(text, encoding="utf-8")
    return folder


@pytest.fixture
def model(tmp_path, tiny):
    """A folder as transformers saves it."""
    (folder := tmp_path / "model").mkdir()
    (folder / "tokenizer.json").write_bytes(tiny.files()["tokenizer.json"])
    (folder / "tokenizer_config.json").write_text('{"eos_token": "<|endoftext|>"}')
    (folder / "special_tokens_map.json").write_text("{}")
    (folder / "chat_template.jinja").write_text("{{ messages }}")
    (folder / "model.safetensors").write_text("weights")
    return folder


WRITERS = {
    "save": lambda folder, raw: tok.load("bytes").save(folder, force=True),
    "convert": lambda folder, raw: tok.convert("bytes", folder, force=True),
    "export": lambda folder, raw: tok.export(raw, "bytes", folder, force=True),
    "prepare": lambda folder, raw: tok.prepare(raw, folder, vocab_size=260, train_tokenizer=True),
}


@pytest.mark.parametrize("exported_there", [False, True])
@pytest.mark.parametrize("writer", WRITERS)
def test_force_leaves_a_models_folder_alone(writer, exported_there, model, raw):
    if exported_there:  # the manifest then lists the model's files, which does not make them Tok's
        tok.prepare(raw, model)
    before = contents(model)
    with pytest.raises(tok.TokError, match=r"did not write.*tokenizer\.json.*special_tokens_map\.json, chat_template"):
        WRITERS[writer](model, raw)
    assert contents(model) == before


def test_an_export_into_a_models_folder_keeps_its_files(model, raw):
    before = contents(model)
    for force in (False, True):
        tok.export(raw, model, model, force=force)
        assert before.items() <= contents(model).items()
        assert tok.verify(model).ok


@pytest.mark.parametrize("name", ["tokenizer.model", "vocab.json", "merges.txt", "manifest.json", "training.json"])
def test_prepare_keeps_the_users_files(name, raw, tmp_path):
    (out := tmp_path / "out").mkdir()
    (out / name).write_text("{}")
    with pytest.raises(tok.TokError, match=f"did not write.*{name}"):
        tok.prepare(raw, out, vocab_size=260)
    assert contents(out) == {name: b"{}"}


def test_prepare_keeps_another_export(raw, tiny, tmp_path):
    tok.export(raw, tiny, out := tmp_path / "out", format="megatron")
    before = contents(out)
    with pytest.raises(tok.TokError, match="holds an export"):
        tok.prepare(raw, out)
    assert contents(out) == before


def test_what_the_user_added_or_edited_stays(tiny, raw, tmp_path):
    tok.export(raw, tiny, out := tmp_path / "out")
    (out / "shards" / "cache").mkdir()
    added = dict.fromkeys(["shards/.notes", "shards/cache/index.npy", "README.md"], b"mine")
    for name, data in added.items():
        (out / name).write_bytes(data)
    tok.export(raw, tiny.at_size(300), out, format="npy", force=True)
    assert added.items() <= contents(out).items()
    assert (tok.verify(out).ok, list(out.glob("shards/*.bin"))) == (True, [])
    (out / "tokenizer_config.json").write_text('{"chat_template": "a day of work"}')
    with pytest.raises(tok.TokError, match=r"edited since: tokenizer_config\.json"):
        tiny.save(out, force=True)


@pytest.mark.parametrize("suffix", [".csv", ".json", ".html"])
def test_a_report_replaces_only_a_report(suffix, corpus_file, tmp_path):
    compare = ["compare", corpus_file, "-t", "bytes", "--force", "--report", path := tmp_path / f"a{suffix}"]
    assert [cli(*compare)[0], cli(*compare)[0]] == [0, 0]
    path.write_text("text\nmine")
    assert "did not write" in cli(*compare)[1]
    assert path.read_text() == "text\nmine"


@pytest.mark.parametrize("out", ["pl", ".", "pl/deeper"])
def test_a_result_inside_its_corpus_hides_no_text_and_adds_none(out, tmp_path):
    (tmp_path / "pl").mkdir()
    (tmp_path / "pl" / "a.txt").write_text("zażółć")
    (tmp_path / "b.txt").write_text("fox")
    trained = tok.train(tmp_path, 257, val_frac=0)
    trained.save(tmp_path / out)
    assert helpers.read(tmp_path) == ["fox", "zażółć"]
    tok.export(tmp_path, trained, tmp_path / out, format="datatrove")
    assert helpers.read(tmp_path) == helpers.read(f"{tmp_path}/**") == ["fox", "zażółć"]


def killed_at(step, arguments):
    """Runs a command in a fork that dies just before its `step`th change to a folder. False if it got through."""
    if not (child := os.fork()):
        steps = itertools.count()

        def deadly(function):
            return lambda *given, **named: os._exit(9) if next(steps) == step else function(*given, **named)

        for name in ("rename", "replace", "unlink", "rmdir"):
            setattr(os, name, deadly(getattr(os, name)))
        try:
            os._exit(cli(*arguments)[0])
        finally:
            os._exit(1)  # after a traceback
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert status in (0, 9)
    return status == 9


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("replaces", [False, True])
@pytest.mark.parametrize("verb", ["train", "convert", "export"])
@pytest.mark.slow
def test_a_kill_at_any_step_leaves_one_whole_result_and_the_command_finishes(verb, replaces, tiny, tmp_path):
    corpus, out, start = helpers.write_jsonl(tmp_path / "a.jsonl", DOCUMENTS[:20]), tmp_path / "out", tmp_path / "start"
    saved = tiny.at_size(280).save(tmp_path / "saved")
    arguments = {
        "train": ["train", corpus, "--vocab-size", 270, "--threads", 1],
        "convert": ["convert", saved, "--to", "tiktoken"],
        "export": ["export", corpus, "-t", saved, "--format", "datatrove", "--threads", 1],
    }[verb] + ["-o", out, *["--force"] * replaces]
    start.mkdir()
    if replaces:
        tok.export(corpus, "bytes", start) if verb == "export" else tok.load("bytes").save(start)

    def result():
        assert verb != "export" or tok.verify(out).ok or not (out / "shards").exists()
        try:
            return tok.load(out).files()
        except tok.TokError:
            return None

    old = shutil.copytree(start, out) and result()
    assert cli(*arguments)[0] == 0
    new, finished = result(), contents(out)
    for step in itertools.count():
        shutil.rmtree(out)
        shutil.copytree(start, out)
        if not killed_at(step, arguments):
            break
        assert step % 2 or result() in (old, new)  # and without a reader in between
        assert (cli(*arguments)[0], contents(out)) == (0, finished), step
    assert step > 3


def test_a_journal_cannot_reach_outside_its_folder(tiny, tmp_path):
    (precious := tmp_path / "precious").write_text("mine")
    (journal := tiny.save(tmp_path / "shared") / ".tok-placing").joinpath("files").mkdir(parents=True)
    (journal / "stale.json").write_text(json.dumps(["../precious"]))
    with pytest.raises(tok.TokError, match="outside the folder"):
        tok.load(tmp_path / "shared")
    assert precious.exists()


def test_two_unnamed_trainings_at_once_give_two_results(corpus_file, monkeypatch):
    from tok.api import train as training
    from tok.cli import command_line

    both_started, train = threading.Barrier(2), training.run
    monkeypatch.setattr(training, "run", lambda request: (both_started.wait(), train(request))[1])
    commands = [["train", str(corpus_file), "--vocab-size", size] for size in ("270", "280")]
    threads = [
        threading.Thread(target=command_line(), args=[words], kwargs={"standalone_mode": False}) for words in commands
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert sorted(tok.load(name).vocab_size for name in store.names("tokenizers")) == [270, 280]
