import json
import subprocess
import sys

import pytest

import tok
from tests import helpers
from tests.helpers import DOCUMENTS, run, run_json


def test_the_main_job(corpus_file, tmp_path, home):
    trained = run_json("train", corpus_file, "--vocab-size", 600, "--name", "mine")
    assert (trained["path"], trained["vocab_size"]) == (str(home / "tokenizers" / "mine"), 600)
    tokens = trained["train"]["tokens"] + trained["val"]["tokens"]

    results = run_json("compare", corpus_file, "-t", "mine", "-t", "bytes", "--report", tmp_path / "r.html")["results"]
    assert [(result["tokenizer"], result["lossless"]) for result in results] == [("mine", True), ("bytes", True)]
    assert results[0]["groups"]["docs"]["tokens"] == results[0]["tokens"] == tokens
    assert results[0]["sha256"] in (tmp_path / "r.html").read_text()
    assert run_json("sweep", corpus_file, "-t", "mine", "--sizes", "300,600")["sizes"][1]["tokens"] == tokens

    manifest = run_json("export", corpus_file, "-t", "mine", "-o", tmp_path / "out")
    assert manifest == json.loads((tmp_path / "out" / "manifest.json").read_text())
    assert manifest["splits"]["train"]["tokens"] == trained["train"]["tokens"] + trained["train"]["documents"]
    assert run_json("verify", tmp_path / "out")["ok"]
    assert run_json("inspect", tmp_path / "out")["documents"] == len(DOCUMENTS)
    (tmp_path / "out" / manifest["files"][0]["path"]).unlink()
    assert run_json("verify", tmp_path / "out", ok=False)["problems"] == ["shards/corpus_train_000000.bin is missing."]


def test_adapting_and_converting(tiny, corpus_file, tmp_path):
    folder = tiny.save(tmp_path / "tiny")
    assert run_json("extend", f"{folder}@500", corpus_file, "--add", 20, "--name", "more")["vocab_size"] == 520
    assert b"tokens after" in run("prune", "more", corpus_file, "--vocab-size", 300, "--name", "less").stdout
    assert (
        run_json("convert", "less", "--to", "tiktoken", "--rename", "<|endoftext|>=<e>", "-o", tmp_path / "r")[
            "vocab_size"
        ]
        == 300
    )
    assert run("encode", "-t", tmp_path / "r", "--text", "<e>", "--allow-special").stdout == b"0\n"
    assert {"code", "severity", "message", "ids", "advice"} == run_json("check", "less")["findings"][0].keys()


def test_encode_and_decode_pipe_exactly(tiny, tmp_path):
    folder, data = tiny.save(tmp_path), "\ufeffa\r\n🦊 ".encode()
    assert run("decode", "-t", folder, input=run("encode", "-t", folder, input=data).stdout).stdout == data
    assert run("decode", "-t", "bytes", 240, 159).stdout == b"\xf0\x9f"
    assert run_json("encode", "-t", "bytes", "--text", "ż")["tokens"][1] == {
        "id": 188,
        "bytes": [1, 2],
        "chars": [0, 1],
    }


@pytest.mark.slow
def test_standard_input_is_a_corpus(corpus_file):
    results = run_json(
        "compare", "-", "--read-as", "jsonl", "-t", "bytes", "-t", "bytes", input=corpus_file.read_bytes()
    )["results"]
    assert [result["documents"] for result in results] == [288, 288]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["train", "nowhere"], "nowhere"),
        (["train", "sample", "--name", "gpt2"], "reserved"),
        (["train", "sample", "--name", "a@b"], "cannot be a name"),
        (["train", "sample", "--vocab-size", "lots"], "not a whole number"),
        (["decode", "-t", "bytes", "x"], "not a token id"),
        (["encode", "-t", "bytes", "absent.txt"], "absent.txt"),
        (["app", "--host", "0.0.0.0"], "--data-root"),
    ],
)
def test_bad_input_gets_one_line(arguments, message, monkeypatch):
    monkeypatch.setattr("tok.cli.commands.app._free_port", lambda *_: pytest.fail("the app was about to listen"))
    done = run(*arguments, ok=False)
    assert done.stdout == b""
    assert message in done.stderr.decode().splitlines()[-1]


@pytest.mark.parametrize(("arguments", "shown"), [([], "Make a tokenizer:"), (["export"], "Reading:")])
def test_help_and_import_load_nothing_heavy(arguments, shown):
    script = """import sys, tok.cli
try: tok.cli.main()
finally: print("loaded", {"numba", "numpy", "streamlit"} & {*sys.modules})"""
    printed = subprocess.check_output([sys.executable, "-c", script, *arguments, "--help"], text=True)
    assert shown in printed
    assert printed.endswith("loaded set()\n")


@pytest.mark.slow
def test_a_command_imports_nothing_of_the_others(tmp_path):
    (file := tmp_path / "page.txt").write_text("A page of text.")
    script = """import sys, tok.cli
try: tok.cli.main()
finally: print(*sys.modules)"""
    loaded = subprocess.check_output([sys.executable, "-c", script, "count", file, "-t", "bytes"], text=True).split()
    assert [name for name in loaded if name.startswith("tok.cli.commands.")] == ["tok.cli.commands.count"]
    assert not {"tok.requests.training", "tok.workspace.jobs", "regex"}.intersection(loaded)


@pytest.mark.slow
def test_likely_slips_are_pointed_out(tiny, corpus_file, tmp_path):
    def said(*arguments, **options):
        return helpers.run(*arguments, **options).stderr.decode()

    (corpus := tmp_path / "corpus").mkdir()
    (corpus / "docs.jsonl").write_bytes(corpus_file.read_bytes())
    train = ["train", corpus, "--vocab-size", 300, "--eos-token", "</s>", "-o", out := corpus / "out", "--force"]
    assert "Export again" not in said(*train)
    exported = said("export", corpus, "-t", out, "-o", out, "--eos")
    assert "EOS is </s>" in exported
    assert "Skipped file of an export or a tokenizer: 3" in exported
    assert "Export again" in said(*train)
    assert "the folder above it" in said("verify", out / "shards", ok=False)
    assert "--text" in said("encode", "-t", out, "hello world", ok=False)
    assert "--read-as jsonl" in said("compare", "-", "-t", out, input=b'{"body": "one"}\n{"body": "two"}\n')
    [*_, caveat] = tok.sweep(corpus_file, tiny, model_params=10**3, width=128).advice.limits
    assert "share of rare tokens is overstated" in caveat


def test_count_says_which_files_it_did_not_count_whole(tmp_path):
    (folder := tmp_path / "code").mkdir()
    (folder / "a.py").write_text("pass")
    (folder / "en.json").write_text('[{"text": "Text", "save": "Save"}, {"text": "More"}]')
    notes = tok.count(folder, "bytes").skipped.first_noted
    assert [place for note, place in notes.items() if "text alone" in note] == [str(folder / "en.json")]
