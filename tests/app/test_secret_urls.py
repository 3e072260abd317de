"""A URL's password or signature fetches the corpus, and goes nowhere else."""

import json
import os
import subprocess
import sys

import psutil
import pytest

import tok
from tests import helpers
from tests.app.test_pages import again, drawn, field, no_scripts, words  # noqa: F401
from tests.corpus.test_downloads import site  # noqa: F401
from tests.release.conftest import stored  # noqa: F401
from tok.analysis.compare.result import Comparison
from tok.app.jobs import freshness, recipes, submit
from tok.app.logic import saved
from tok.base.files import to_record
from tok.base.redaction import shown, without_secret
from tok.workspace import jobs, refs

RELEASE = "first"
TARGET = "/d.jsonl?sig=A/SECRET"
OLD_URL = "https://ann:SECRET@host.example/a b.jsonl?X-Amz-Signature=SECRET"


@pytest.fixture
def server(request):
    return request.getfixturevalue("site")


@pytest.fixture
def url(server):
    return server.url.replace("//", "//ann:SECRET@") + TARGET


def all_text(page):
    return words(page) + " ".join(each.value for each in page.code)


def holders(folder):
    return [path for path in folder.rglob("*") if path.is_file() and b"SECRET" in path.read_bytes()]


@pytest.mark.parametrize(
    ("location", "expected"),
    [
        ("http://ann:PW@host/d.jsonl?download=true", "http://host/d.jsonl?download=true"),
        ("http://ann:P@W@host:81/d", "http://host:81/d"),
        ("http://ann:P/W?x#y@host/d", "http://host/d"),
        ("ftp://ann:/PW@[::1]:21/d", "ftp://[::1]:21/d"),
        ("zip://*.txt::https://ann:PW@host/z.zip?sig=PW", "zip://*.txt::https://host/z.zip?…"),
        *((f"https://host/d{end}", "https://host/d?…") for end in ("?s=PW", "?PW", "?dl=1&k=7", "#key=PW", "?…")),
        ("https://host:81/d?user=a@b&sig=PW", "https://host:81/d?…"),
        *((same, same) for same in ("hf://datasets/a/b@main/c", "https://host:81/@a/b", "s3://b/part-?.txt", "/a?b=c")),
    ],
)
def test_what_is_shown_of_a_location(location, expected):
    assert shown(location) == expected


def test_a_printed_corpus_holds_no_secret():
    assert repr(tok.Corpus(OLD_URL)) == "Corpus('https://host.example/a b.jsonl?…')"


@pytest.mark.parametrize("end", ["?download=true", "?sig=A/SECRET", "#SECRET"])
def test_a_proposed_name_is_the_files(server, end):
    page = drawn("library", "from tok.app.widgets import corpus_form\ncorpus_form.add_corpus()")
    typed = f"{server.url.replace('//', '//ann:SECRET@')}/d.jsonl{end}"
    page = again(field(page, "File, folder, glob or URL").set_value(typed))
    assert field(page, "Name").value == "d"
    assert "SECRET" not in words(page)


def test_a_tokenizer_is_named_after_the_file_at_its_url(url, home):
    helpers.run("train", url, "--vocab-size", 300)
    assert [path.name for path in (home / "tokenizers").iterdir()] == ["d-bpe"]
    assert not holders(home)


def test_a_job_and_its_retry_fetch_the_url_that_no_page_shows(server, url, supervise, home):
    saved.add_corpus("remote", tok.Corpus(url), {})
    ref = refs.pin("corpora", "remote")
    picked = recipes.PickedCorpus(ref, saved.corpus(ref), None)
    job = submit.start("compare", {}, lambda: recipes.comparing(picked, ["bytes"], "bytes", {}))
    server.set(head=False, refusals=[404])
    assert supervise(job).state == "failed"
    failed = all_text(drawn("compare", job=job.id))
    assert f"tok compare '{server.url}/d.jsonl?…'" in failed

    server.set(headers={"ETag": '"1"'})
    job = supervise(submit.retry(job.id))
    assert job.state == "done", job.error
    assert set(server.seen) == {(TARGET, "Basic YW5uOlNFQ1JFVA==")}
    assert freshness.measured_plan(to_record(Comparison, job.result(), "it"), ref).corpus.locations == [url]
    opening = f"from tok.app.widgets import corpus_form\ncorpus_form.open_corpus({ref!r})"
    pages = [drawn("compare", job=job.id), drawn("library", opening), drawn("library", shelf="Corpora")]
    assert "SECRET" not in failed + "".join(map(all_text, pages))
    assert f"{server.url}/d.jsonl?…" in all_text(pages[-1])
    modes = {path.name: path.stat().st_mode & 0o777 for path in holders(home)}
    assert modes == {"corpus.json": 0o600, "job.json": 0o600}
    with pytest.raises(tok.TokError):
        saved.downloadable("corpora", "remote")


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="only its owner sees a command line there")
@pytest.mark.parametrize("started_by", ["the app", "a shell"])
def test_the_process_list_holds_no_secret(server, url, started_by):
    class Watching(list):
        def append(self, request):
            children = [each for each in psutil.Process().children(True) if each.status() != psutil.STATUS_ZOMBIE]
            super().append((*request, str([each.cmdline() for each in children])))

    server.seen = Watching()
    if started_by == "the app":
        job = jobs.run(jobs.new("count", "Counting", [helpers.request("count", url, "-t", "bytes")]))
        helpers.wait_for(lambda: not jobs.get(job.id).is_active)
        assert jobs.get(job.id).state == "done"
    else:
        subprocess.run(helpers.command("count", url, "-t", "bytes"), check=True)
    assert server.seen
    for target, login, processes in server.seen:
        assert (target, login) == (TARGET, "Basic YW5uOlNFQ1JFVA==")
        assert "d.jsonl" in processes
        assert "SECRET" not in processes


@pytest.mark.parametrize(
    "arguments",
    [
        *(["count", f"http://ann:SECRET{sign}x@127.0.0.1:9/d", "-t", "bytes"] for sign in "/?#["),
        ["encode", "-t", OLD_URL, "--text", "a"],
        ["encode", "-t", "bytes", OLD_URL],
        ["inspect", OLD_URL],
        ["export", "sample", "-t", "bytes", "-o", OLD_URL],
    ],
)
def test_an_error_quotes_no_secret(arguments, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    message = helpers.run(*arguments, ok=False).stderr.decode()
    assert "127.0.0.1:9/d" in message or "host.example/a b.jsonl" in message
    assert "SECRET" not in message
    assert not os.listdir()  # noqa: PTH208


def test_parallel_text_at_a_url_is_recorded_without_its_secret(server, url, tmp_path):
    rows = [{"text": text, "language": name} for name, text in helpers.LANGUAGES.items()]
    server.body = "".join(json.dumps(row) + "\n" for row in rows).encode()
    made = tok.train(tok.Corpus(rows * 3, group_column="language"), 300, method="parity", dev=url, val_frac=0)
    assert made.training["settings"]["dev"] == f"{server.url}/d.jsonl?…"
    assert not holders(made.save(tmp_path))


@pytest.fixture
def signed(request):
    """What the first release would have stored, had its corpus been at a signed URL."""
    root = request.getfixturevalue("stored")
    for path in (root / "tok" / "tokenizers" / "first" / "training.json", root / "exports" / "raw" / "manifest.json"):
        record = json.loads(path.read_text())
        record["corpus"]["sources"] = [OLD_URL]
        record["skipped"] = {"counts": {"empty": 1}, "examples": {"empty": [f"{OLD_URL}, line 3"]}}
        path.write_text(json.dumps(record))
    return root


@pytest.mark.parametrize("verb", ["export", "convert", "extend", "cut"])
def test_what_is_made_from_an_old_tokenizer_leaves_its_signature_out(signed, verb, corpus_file, tmp_path):
    arguments = {
        "export": ["export", corpus_file, "-t", "first"],
        "convert": ["convert", "first"],
        "extend": ["extend", "first", corpus_file, "--add", 5],
        "cut": ["convert", "first@280"],
    }
    done = helpers.run(*arguments[verb], "-o", tmp_path / "out", "--json")
    assert "https://host.example/a b.jsonl?…" in (tmp_path / "out" / "training.json").read_text(encoding="utf-8")
    assert not holders(tmp_path / "out")
    assert b"SECRET" not in done.stdout + done.stderr


def test_old_records_and_logs_are_read_without_their_secrets(signed):
    job = jobs.new("count", "Counting", [helpers.request("count", OLD_URL, "-t", "bytes")])
    job.state, job.error = "failed", f"Cannot open {OLD_URL}: 404"
    job.save()
    (job.folder / "log.txt").write_text(job.error)
    job.path("result", 0).write_text(json.dumps({"corpus": {"sources": [OLD_URL]}}))
    job = jobs.get(job.id)
    assert job.error == job.log() == "Cannot open https://host.example/a b.jsonl?…: 404"
    read = (
        job.result(),
        job.shown,
        saved.tokenizer_record("first"),
        vars(saved.read_manifest(signed / "exports" / "raw")),
    )
    assert "SECRET" not in repr(read)


@pytest.mark.parametrize("chain", ["simplecache::", "zip://a.txt::"])
def test_a_chained_url_loses_its_password_too(chain):
    assert without_secret(f"{chain}https://ann:PW@host/a.zip") == f"{chain}https://host/a.zip"
