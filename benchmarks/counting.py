"""Counting one small file, where starting is all of the work."""

import json

from benchmarks.timing import HERE, by_turns, process, require, row, tok

_FILE = HERE.parent / "README.md"


def counting(rounds: int) -> None:
    for model in ("gpt-4o", "gpt-4"):  # the first has ttok's default vocabulary
        jobs = {
            "tok": tok("count", _FILE, "-t", model, "--json"),
            "ttok": process(HERE.parent / ".venv-peers" / "bin" / "ttok", "--input", _FILE, "--model", model),
        }
        by_turns(jobs, 1)  # each fetches the vocabulary once
        runs = by_turns(jobs, 5 * rounds)
        require(json.loads(runs["tok"].output)["results"][0]["tokens"] == int(runs["ttok"].output), "ttok's count")
        row(f"count one small file for {model}", runs["tok"], "ttok", runs["ttok"])
