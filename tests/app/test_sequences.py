"""Whatever is done in whatever order, every stored job opens on the right things or says which is gone."""

import contextlib
import itertools
import random
from pathlib import Path

import pytest

import tok
from tests import helpers
from tok.app.jobs import freshness, recipes, submit
from tok.app.library import rename_and_delete
from tok.app.logic import saved
from tok.base.files import to_record
from tok.workspace import jobs, refs, store

NAMES = ("a", "b", "c")  # few, and the same for corpora and tokenizers, so that names are reused


class NothingToPick(Exception):
    """A step has nothing to act on."""


class Play:
    """Knows each thing by its content, which is unique, and so needs no references to tell what is right."""

    def __init__(self, seed, supervise):
        self.random, self.supervise, self.numbers = random.Random(seed), supervise, itertools.count(1)
        self.contents = {"corpora": {}, "tokenizers": {}}  # by name
        self.uses, self.last_export = {}, {}

    def pick(self, things):
        if not things:
            raise NothingToPick
        return self.random.choice(things)

    def any(self, kind):
        name = self.pick(sorted(self.contents[kind]))
        return refs.pin(kind, name), self.contents[kind][name]

    def start(self, make, **used):
        job = submit.start("page", {"press": [str(next(self.numbers))]}, make)
        self.uses[job.id] = used
        return job

    def add(self):
        name, text = self.random.choice(NAMES), f"corpus {next(self.numbers)} " + helpers.LANGUAGES["eng_Latn"]
        saved.add_corpus(name, tok.Corpus("unused"), {"a.txt": text.encode()})
        self.contents["corpora"][name] = text

    def train(self):
        (corpus, text), size, name = self.any("corpora"), 257 + next(self.numbers), self.random.choice(NAMES)
        options = {"vocab_size": size, "min_frequency": 1}
        self.start(lambda: recipes.training("train", helpers.picked(corpus), name, options, None, None), corpus=text)

    def compare(self):
        (corpus, text), (ref, size) = self.any("corpora"), self.any("tokenizers")
        recipe = recipes.comparing(helpers.picked(corpus), ["bytes", ref], ref, {})
        self.start(lambda: recipe, corpus=text, tokenizer=size)

    def export(self):
        (corpus, text), (ref, size) = self.any("corpora"), self.any("tokenizers")
        folder = str(store.default_export_path(self.random.choice(NAMES)))
        options = {"force": True, "prefix": f"p{next(self.numbers)}"}
        self.start(lambda: recipes.exporting(helpers.picked(corpus), ref, folder, options), corpus=text, tokenizer=size)

    def rename(self):
        kind, new = self.random.choice([*self.contents, "exports"]), self.random.choice(NAMES)
        rename_and_delete.rename(kind, old := self.pick(sorted(store.names(kind))), new)
        if kind != "exports":
            self.contents[kind][new] = self.contents[kind].pop(old)

    def delete(self):
        name = self.pick(sorted(store.names(kind := self.random.choice([*self.contents, "exports"]))))
        folder = saved.export_folder(name) if kind == "exports" else None
        rename_and_delete.delete(kind, name)
        self.contents.get(kind, {}).pop(name, None)
        self.last_export.pop(folder, None)

    def cancel(self):
        (job := self.pick([job for job in jobs.every() if job.is_active])).cancel()
        assert self.supervise(job).state == "cancelled"

    def retry(self):
        submit.retry(self.pick([job for job in jobs.every() if job.state in ("cancelled", "failed")]).id)

    def finish(self):
        job = self.supervise(self.pick([job for job in jobs.every() if job.is_active]))
        if job.state == "done" and job.kind == "train":
            self.uses[job.id]["tokenizer"] = size = job.result()["vocab_size"]
            self.contents["tokenizers"][Path(job.result()["path"]).name] = size
        elif job.state == "done" and job.kind == "export":
            self.last_export[job.requests[0].folder] = job.id
        else:
            assert job.state == "done" or "already holds a tokenizer" in job.error

    def check(self, job):
        used = self.uses[job.id]
        held = {"corpus": job.corpus, "tokenizer": job.new_tokenizer or job.references[-1]}
        for what, kind in (("corpus", "corpora"), ("tokenizer", "tokenizers")):
            if what not in used:
                continue
            if name := next((name for name, has in self.contents[kind].items() if has == used[what]), None):
                assert refs.current_name(held[what]) == name
            else:
                assert f"The {what} {refs.first_name(held[what])} is gone" in refs.what_became_of(held[what])
        if job.state == "done" and job.kind == "compare":
            _, own = job.result()["results"]
            assert (own["vocab_size"], own["bytes"]) == (used["tokenizer"], len(used["corpus"].encode()))
        if job.state == "done" and job.kind == "export":
            manifest, folder = to_record(tok.Manifest, job.result(0), "It"), job.requests[0].folder
            assert manifest.vocab_size == used["tokenizer"]
            assert (freshness.export_fault(folder, manifest, job.ended) is None) == (
                self.last_export.get(folder) == job.id
            )
            assert saved.export_name(folder) or folder not in self.last_export


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.slow
def test_random_sequences(seed, supervise):
    play, done = Play(seed, supervise), set()
    steps = [
        "add",
        "train",
        "compare",
        "export",
        "rename",
        "rename",
        "delete",
        "cancel",
        "retry",
        "retry",
        *["finish"] * 4,
    ]
    opening = ["add", "train", "cancel", "retry", "finish", "compare", "finish", "export", "finish"]
    for step in (*opening, *play.random.choices(steps, k=70)):
        with contextlib.suppress(tok.TokError, NothingToPick):
            getattr(play, step)()
            done.add(step)
        for job in jobs.every():
            play.check(job)
    assert done == set(steps)
