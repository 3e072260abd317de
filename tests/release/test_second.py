"""What the second release stored opens whole."""

import json
import shlex

import pyarrow.parquet
import pytest

import tok
from tests import helpers
from tok.analysis.measure import evaluator
from tok.analysis.sweep.size_reader import SizeReader
from tok.app.library import rename_and_delete
from tok.app.library.descriptions import describe
from tok.base.files import to_record
from tok.shards.instructions import instructions
from tok.shards.manifest import read_manifest
from tok.workspace import jobs, refs, store

RELEASE = "second"
ROWS = [line for name in ("eng_Latn", "pol_Latn", "deu_Latn") for line in helpers.LANGUAGES[name].splitlines()]
EXPORTS = ["tok/shards/mix", "tok/shards/chats", "exports/olmo-chats", "exports/by-group"]
RESULTS = {
    "check": tok.Health,
    "choose": tok.Choice,
    "compare": tok.Comparison,
    "count": tok.Count,
    "export": tok.Manifest,
    "sweep": tok.Sweep,
    "verify": tok.Verification,
}


@pytest.mark.parametrize(("name", "method"), [("plain", "bpe"), ("super", "superbpe"), ("parity", "parity")])
def test_a_tokenizer_gives_the_counts_that_it_recorded(name, method, stored):
    tokenizer = tok.load(name)
    record = json.loads((stored / "tok" / "tokenizers" / name / "training.json").read_text())
    assert record.items() <= tokenizer.training.items()
    assert (tokenizer.vocab_size, record["settings"]["method"]) == (record["vocab_size"], method)
    assert helpers.count(tokenizer, ROWS) == record["train"]["tokens"] + record["val"]["tokens"]
    assert tok.compare("uploaded", name, on="val").results[0].tokens == record["val"]["tokens"]
    assert tokenizer.decode(tokenizer.at_size(300).encode(ROWS[0])) == ROWS[0]


def test_the_library_lists_everything(stored):
    helpers.write_phrases(stored / "phrases")
    names = {kind: sorted(store.names(kind)) for kind in ("corpora", "tokenizers", "exports")}
    assert names == {
        "corpora": ["chats", "phrases", "uploaded"],
        "tokenizers": ["chatml", "chosen", "parity", "plain", "super"],
        "exports": ["chats", "mix"],
    }
    assert all(describe(kind, name)[1] for kind in names for name in names[kind])
    assert helpers.read("uploaded") == ROWS


def test_jobs_and_their_results(stored):
    assert [job.state for job in jobs.every()] == ["done"] * 12
    results = {
        request.verb: to_record(RESULTS[request.verb], job.result(step), "The result")
        for job in jobs.every()
        for step, request in enumerate(job.requests)
        if request.verb != "train"
    }
    assert results.keys() == RESULTS.keys()
    choice = results["choose"]
    assert [each.sha256 for each in choice.candidates if each.tokenizer == choice.choice] == [tok.load("chosen").sha256]
    plain = tok.load("plain")
    assert SizeReader(results["sweep"], plain).histogram(320).sum() == plain.training["train"]["tokens"]


def test_every_measurement_opens(stored):
    measurements = [evaluator.stored(path.stem) for path in (stored / "tok" / "measurements").iterdir()]
    assert len(measurements) == 5
    assert all(each.groups for each in measurements)


def test_its_jobs_follow_renames_and_run_again(stored):
    rename_and_delete.rename("tokenizers", "plain", "renamed")
    job = jobs.newest("sizes")
    assert sorted(map(refs.label, job.references)) == ["renamed", "uploaded"]
    rows = [row | {"min_tokens": None} for row in job.result()["sizes"]]  # a key that came later
    assert helpers.run_json(*shlex.split(job.shown)[1:])["sizes"] == rows


@pytest.mark.parametrize("name", EXPORTS)
def test_exports_verify_and_decode(name, stored):
    folder = stored / name
    manifest = read_manifest(folder)
    assert tok.verify(folder).ok
    assert any(row in tok.inspect(folder, doc=0).document.text for row in ROWS)
    assert tok.inspect(folder).tokens == sum(totals.tokens for totals in manifest.splits.values())
    assert str(folder) in instructions(manifest, folder).configuration


def test_a_mix_keeps_its_groups(stored):
    manifest = read_manifest(stored / "tok" / "shards" / "mix")
    shares = {row["group"]: row["tokens"] / manifest.splits["train"].tokens for row in manifest.group_rows()}
    assert manifest.is_mixed
    assert shares == pytest.approx({"eng_Latn": 0.7, "pol_Latn": 0.3}, abs=0.02)


def test_chats_are_exported_again_with_the_same_ids_and_labels(stored):
    folder = stored / "tok" / "shards" / "chats"

    def rows():
        columns = ["input_ids", "labels", "seq_lengths"]
        return [
            pyarrow.parquet.read_table(path, columns=columns).to_pylist() for path in sorted(folder.glob("shards/*"))
        ]

    before = rows()
    assert tok.inspect(folder).learned_tokens == 265 + 51
    tok.export("chats", "chatml", folder, chat=True, format="parquet", seq_len=400, pack=True, val_frac=0.2, force=True)
    assert rows() == before
