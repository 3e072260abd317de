"""Counting one small file, where starting is all of the work, and the corpus with a Unigram and a WordPiece."""

import json
import sys

from benchmarks.timing import CORPUS, HERE, PEERS_BIN, WORK, Run, by_turns, process, require, row, tok

_FILE = HERE.parent / "README.md"


def counting(rounds: int) -> None:
    _small_file(rounds)
    _whole_corpus("BERT", "bert-base-uncased", rounds)
    _whole_corpus("XLM-R", "xlm-roberta-base", 1)  # The peer takes half a minute.


def _tokens(run: Run) -> int:
    return json.loads(run.output)["results"][0]["tokens"]


def _whole_corpus(name: str, source: str, rounds: int) -> None:
    folder = WORK / name
    tok("convert", source, "-o", folder, "--force")()
    jobs = {
        "count": tok("count", CORPUS, "-t", folder, "--allow-special", "--json"),  # The peer finds special tokens too.
        "compare": tok("compare", CORPUS, "-t", folder),
        "peer": process(sys.executable, HERE / "peer_count.py", CORPUS, folder / "tokenizer.json"),
    }
    runs = by_turns(jobs, rounds)
    require(_tokens(runs["count"]) == int(runs["peer"].output), "tokenizers' count")
    row(f"count with {name}", runs["count"], "tokenizers 1.x", runs["peer"])
    row(f"compare with {name}, which also decodes", runs["compare"], "tokenizers 1.x counting", runs["peer"])


def _small_file(rounds: int) -> None:
    for model in ("gpt-4o", "gpt-4"):  # the first has ttok's default vocabulary
        jobs = {
            "tok": tok("count", _FILE, "-t", model, "--json"),
            "ttok": process(PEERS_BIN / "ttok", "--input", _FILE, "--model", model),
        }
        by_turns(jobs, 1)  # each fetches the vocabulary once
        runs = by_turns(jobs, 5 * rounds)
        require(_tokens(runs["tok"]) == int(runs["ttok"].output), "ttok's count")
        row(f"count one small file for {model}", runs["tok"], "ttok", runs["ttok"])
