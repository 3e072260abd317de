"""A number past a stated limit is refused before any work."""

import pytest

from tests import helpers
from tok.base.threads import thread_count


@pytest.mark.parametrize(
    ("command", "limit"),
    [
        ("count --threads 1000", "--threads has a limit of 512"),
        ("export -o out --threads 1000", "--threads has a limit of 512"),
        ("count --seq-len 2B", "--seq-len has a limit of 16,777,216"),
        ("compare --seq-len 2B", "--seq-len has a limit of 16,777,216"),
        ("export -o out --chat --format olmo --pack --seq-len 2B", "--seq-len has a limit of 16,777,216"),
    ],
)
def test_the_refusal_states_the_limit(command, limit, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert limit in helpers.run(*command.split(), "parallel-sample", "-t", "bytes", ok=False).stderr.decode()
    assert not (tmp_path / "out").exists()


def test_only_a_few_threads_are_started_for_each_core():
    cores = thread_count(None)
    assert [thread_count(asked) for asked in (1, 4 * cores, 4 * cores + 1)] == [1, 4 * cores, 4 * cores]
