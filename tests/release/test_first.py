"""What the first release stored opens whole."""

import json
import shlex

import pytest

import tok
from tests import helpers
from tok.analysis.sweep.size_reader import SizeReader
from tok.app.library import rename_and_delete
from tok.app.library.descriptions import describe
from tok.app.logic import saved
from tok.base.files import to_record
from tok.shards.instructions import instructions
from tok.workspace import jobs, refs, store

RELEASE = "first"
ROWS = [line for name in ("eng_Latn", "pol_Latn") for line in helpers.LANGUAGES[name].splitlines()]
SIZES = {"first": 300, "by-tail": 270, "extended": 305, "pruned": 280, "ranks": 300, "cut": 280}
FORMATS = ["raw", "nanogpt", "llmc", "megatron", "datatrove", "npy", "olmo", "parquet"]
RESULTS = {"compare": tok.Comparison, "sweep": tok.Sweep, "export": tok.Manifest, "inspect": tok.Inspection}


def test_corpora_and_tokenizers(stored):
    assert [(row.data.decode(), row.group[:3]) for row in helpers.rows("uploaded")] == [
        (text, "eng" if number < 24 else "pol") for number, text in enumerate(ROWS)
    ]
    assert helpers.read("by-path") == [helpers.LANGUAGES["deu_Latn"], helpers.LANGUAGES["spa_Latn"]]
    assert {name: tok.load(name).vocab_size for name in store.names("tokenizers")} == SIZES
    for name in SIZES:
        record = json.loads((stored / "tok" / "tokenizers" / name / "training.json").read_text())
        assert record.items() <= tok.load(name).training.items()
    counts = tok.load("first").training
    for name in ("first", "ranks"):
        assert sum(map(len, tok.load(name).encode_batch(ROWS))) == counts["train"]["tokens"] + counts["val"]["tokens"]
    for kind in ("corpora", "tokenizers", "exports"):
        assert {describe(kind, name)[1] for name in store.names(kind)} == {True}


def test_jobs_and_their_results(stored):
    failed, *done = jobs.every()
    assert (failed.state, failed.error[:31], [job.state for job in done]) == (
        "failed",
        "There is no tokenizer 'absent'.",
        ["done"] * 8,
    )
    results = {
        request.verb: to_record(RESULTS[request.verb], job.result(step), "The result")
        for job in done
        for step, request in enumerate(job.requests)
        if request.verb in RESULTS
    }
    assert results.keys() == RESULTS.keys()
    sweep = results["sweep"]
    assert SizeReader(sweep, tok.load("first")).histogram(300).sum() == tok.load("first").training["train"]["tokens"]


@pytest.mark.parametrize("format", FORMATS)
def test_exports_open_and_are_made_again_byte_for_byte(format, stored):
    folder = stored / "exports" / format
    manifest = to_record(tok.Manifest, json.loads((folder / "manifest.json").read_text()), "The manifest")
    assert tok.verify(folder).ok
    assert tok.inspect(folder, doc=0).document.text in "".join(ROWS)
    assert str(folder) in instructions(manifest, folder).configuration
    options = {"val_frac": 0.3, "split_by": manifest.split.by, "shuffle": manifest.settings["shuffle"]}
    again = tok.export(tok.Corpus("uploaded", max_docs=12), "bytes", folder, format=format, force=True, **options)
    assert again.splits == manifest.splits
    assert again.files == manifest.files or format == "parquet"  # which holds the version of its writer
    assert tok.verify(folder).ok


def test_training_gives_the_same_tokenizers(stored):
    first = tok.train("uploaded", 300, val_frac=0.2, split_by="hash")
    extended = tok.extend(first, "by-path", 5, val_frac=0.01, split_by="tail")
    pruned = tok.prune(first, "uploaded", 280, val_frac=0.2, split_by="hash")
    for name, made in {"first": first, "extended": extended, "pruned": pruned, "cut": first.at_size(280)}.items():
        assert made.sha256 == tok.load(name).sha256
        made.save(stored / "tok" / "tokenizers" / name, force=True)


def test_prepare_runs_again_over_its_own_output(stored):
    before = helpers.shard_bytes(stored / "prepared")
    tok.prepare(stored / "texts", stored / "prepared", vocab_size=260, train_tokenizer=True)
    assert helpers.shard_bytes(stored / "prepared") == before


def test_its_tokenizers_are_measured_on_what_was_held_out_from_them(stored):
    rename_and_delete.rename("corpora", "uploaded", "renamed")
    for corpus, name in (("renamed", "first"), ("by-path", "by-tail")):
        assert tok.sweep(corpus, name, on="val").sizes[-1].tokens == tok.load(name).training["val"]["tokens"]
        assert tok.compare(corpus, name).results[0].trained_on_corpus
    assert not tok.compare("by-path", "first").results[0].trained_on_corpus


def test_its_jobs_follow_renames_and_inherit_nothing(stored):
    store.rename("tokenizers", "extended", "renamed before")
    tok.load("cut").save(stored / "tok" / "tokenizers" / "by-tail", force=True)
    rename_and_delete.rename("tokenizers", "first", "second")
    rename_and_delete.rename("corpora", "uploaded", "moved")
    saved.add_tokenizer("first", tok.load("cut"))
    labels = [sorted(map(refs.label, job.references)) for job in reversed(list(jobs.every()))]
    both = ["moved", "second"]
    assert labels == [
        *(both, ["by-path", "by-tail (gone)"], ["by-path", "moved", "renamed before", "second"]),
        *(both, both, both, both, [], ["absent (gone)", "moved"]),
    ]
    job = jobs.newest("sizes")
    assert helpers.run_json(*shlex.split(job.shown)[1:])["sizes"][-1]["tokens"] == job.result()["sizes"][-1]["tokens"]
