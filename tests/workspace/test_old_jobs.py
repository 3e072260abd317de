"""Jobs that stored their command lines, as format versions 1 and 2 did, open with the same requests."""

import json
import shlex
from pathlib import Path

import pytest

from tests import helpers
from tok.workspace import jobs

SAMPLES = sorted(Path(__file__).parents[1].glob("release/*/data/tok/jobs/*/job.json"))


def opened(home, **content):
    usual = {"id": "1a", "kind": "compare", "title": "Old", "context": {}, "created": 1.0, "state": "failed"}
    content = usual | {"version": 2} | content
    (folder := home / "jobs" / content["id"]).mkdir(parents=True)
    (folder / "job.json").write_text(json.dumps(content))
    return jobs.get(content["id"])


def retried(job):
    jobs.run(job)
    helpers.wait_for(lambda: not jobs.get(job.id).is_active)
    return jobs.get(job.id)


def test_a_stored_command_becomes_the_request_that_the_command_line_makes_of_it(home):
    versions = set()
    for path in SAMPLES:
        old = json.loads(path.read_text())
        versions.add(old["version"])
        expected = [(words[0], helpers.request(*words).stored()) for words in old["commands"]]
        job = opened(home, **old)
        assert (job.context.corpus, job.context.view) == (old["context"].get("corpus"), old["context"].get("view"))
        assert job.base_tokenizer == old["context"].get("source")
        job.save()
        for each in (job, jobs.get(job.id)):
            assert [(request.verb, request.stored()) for request in each.requests] == expected
            assert each == job
    assert versions == {1, 2}


def test_a_value_that_looks_like_a_flag_stays_a_value_and_the_later_flag_wins(home):
    words = ["train", "a", "b", "--separator", "--name", "--max-bytes", "5M", "--special", "-t", "--max-bytes", "7"]
    [request] = opened(home, commands=[words]).requests
    assert request.stored() == {"corpus": ["a", "b"], "separator": "--name", "max_bytes": 7, "special": ("-t",)}


@pytest.mark.parametrize(
    "refused",
    [["--token-budget", "lots"], ["--encoding", "klingon"], ["--on", "val", "--parallel", "en"], ["--role", "bot"]],
)
def test_a_job_opens_with_values_that_are_refused(refused, home):
    words = ["compare", "sample", "-t", "bytes", *refused]
    job = opened(home, commands=[words], version=1, error="As it was.")
    job.save()
    job = jobs.get(job.id)
    assert (job.state, job.error) == ("failed", "As it was.")
    assert sorted(shlex.split(job.shown)[1:]) == sorted(words)


@pytest.mark.slow
def test_a_retry_goes_on_at_its_step_or_names_the_bad_value(home, corpus_file):
    count = ["count", str(corpus_file), "-t", "bytes"]
    job = retried(opened(home, commands=[["verify", "absent"], count], step=1))
    assert (job.state, job.result()["results"][0]["tokens"]) == (
        "done",
        len("".join(helpers.read(corpus_file)).encode()),
    )
    job = retried(opened(home, id="1b", commands=[[*count, "--limit", "lots"]], version=1))
    assert job.error.startswith("--limit cannot be read")


@pytest.mark.parametrize(
    "content",
    [
        {"commands": [["dance"]]},
        {"commands": [[]]},
        {"commands": [["verify", "a", "--loudly"]]},
        {"commands": [["verify", "a"]], "context": None},
        {"version": 3},
        {"version": 3, "requests": [{"verb": "verify", "values": {"directory": 7}}]},
        {"version": 3, "requests": [{"verb": "verify", "values": {"directory": "a", "loudly": True}}]},
    ],
)
def test_a_job_whose_requests_cannot_be_read_is_listed_as_damaged(content, home):
    job = opened(home, **content)
    assert (job.state, job.shown, job.references, job.made) == ("damaged", "", [], None)
    assert "is damaged" in job.error
