"""Each job beside the fastest tools that do it. Where both sides give a result, they must give the same one."""

import hashlib
import json
import os
import sys
from pathlib import Path

import numpy as np

from benchmarks import corpora
from benchmarks.timing import CORPUS, HERE, WORK, afresh, by_turns, peer, process, require, row, saved, tok
from tok.pretokens.patterns import NAMED

OUT = WORK / "out"
_END_OF_TEXT = 50256


def train_arguments(pattern: str, corpus: Path = CORPUS) -> list[object]:
    return ["train", corpus, "--pattern", pattern, "--val-frac", 0, "-o", WORK / "trained", "--force"]


def training(rounds: int) -> None:
    jobs = {"tok": tok(*train_arguments("gpt2")), "gigabpe": peer("train_gigabpe", corpora.as_plain_text())}
    runs = by_turns(jobs, rounds)
    row("train 32,768, GPT-2 pattern", runs["tok"], "gigabpe", runs["gigabpe"])


def patterns(rounds: int) -> None:
    runs = by_turns({name: tok(*train_arguments(name)) for name in NAMED}, rounds)
    for name in sorted(NAMED.keys() - {"gpt2"}):
        row(f"train 32,768, {name} pattern", runs[name], "Tok, GPT-2 pattern", runs["gpt2"])


def slower_trainers(rounds: int) -> None:
    """These peers would take minutes on the whole corpus."""
    tenth = corpora.a_tenth_without_secrets()
    jobs = {
        "gigatoken": peer("train_gigatoken", tenth),
        "rustbpe": peer("train_rustbpe", tenth, NAMED["gpt2"]),
        "tokenizers 0.23": peer("train_tokenizers", tenth, WORK / "0.23.json"),
    }
    runs = by_turns({**jobs, "tok": tok(*train_arguments("gpt2", tenth), "--max-piece-bytes", 0)}, rounds)
    for name in jobs:
        row("train 32,768 on a tenth of the corpus", runs["tok"], name, runs[name])
    paths = WORK / "trained" / "tokenizer.json", WORK / "0.23.json"
    ours, theirs = (json.loads(path.read_bytes())["model"] for path in paths)
    require(ours["merges"] == theirs["merges"], "the merges of tokenizers 0.23")


def choosing(rounds: int) -> None:
    choose = tok("choose", CORPUS, "--model-params", "124M", "-o", WORK / "chosen", "--force")
    runs = by_turns({"choose": choose, "train": tok(*train_arguments("o200k"))}, rounds)
    row("choose for 124M parameters", runs["choose"], "Tok, one training", runs["train"])


def exporting(rounds: int) -> None:
    _export_beside_peers("export `raw` with GPT-2", CORPUS, rounds)


def short_documents(rounds: int) -> None:
    job = f"export `raw` with GPT-2, in documents of {corpora.SHORT_CHARACTERS} characters"
    _export_beside_peers(job, corpora.in_short_documents(), rounds)


def _export_beside_peers(job: str, corpus: Path, rounds: int) -> None:
    file = saved("GPT-2", "gpt2") / "tokenizer.json"
    ids = {name: WORK / f"{name}.bin" for name in ("gigatoken", "snaptokens", "tokenizers")}
    ours = ["export", corpus, "-t", "gpt2", "-o", OUT, "--force"]
    jobs = {
        name: afresh(ids[name], peer(f"export_{name}", corpus, file, ids[name])) for name in ("gigatoken", "snaptokens")
    }
    peer("export_snaptokens", os.devnull, file, os.devnull)()  # which fills its cache of the tokenizer
    runs = by_turns({"tok": afresh(OUT, tok(*ours)), **jobs}, rounds)
    library = process(sys.executable, HERE / "peer_jobs.py", "export_tokenizers", corpus, file, ids["tokenizers"])
    runs["tokenizers 1.x"] = library()
    for name in (*jobs, "tokenizers 1.x"):
        row(job, runs["tok"], name, runs[name])

    tok(*ours, "--val-frac", 0)()
    digest = _digest_of_ids(OUT / "shards" / "corpus_train_000000.bin")
    for name, path in ids.items():
        require(_digest_of_ids(path) == digest, f"the ids of {name}")


def _digest_of_ids(path: Path) -> bytes:
    """Hash GPT-2's ids but for its separator, in chunks, since a child's peak memory starts from its parent's."""
    hasher = hashlib.sha256()
    with path.open("rb") as file:
        while len(ids := np.fromfile(file, "<u2", 1 << 20)):
            hasher.update(ids[ids != _END_OF_TEXT].data)
    return hasher.digest()


def comparing(rounds: int) -> None:
    name = "cl100k_base"
    tok("encode", "-t", name, "--text", "cached")()
    jobs = {"tok": tok("compare", CORPUS, "-t", name, "--json"), "peer": peer("count_tiktoken", CORPUS, name)}
    runs = by_turns(jobs, rounds)
    row(f"compare with {name}", runs["tok"], "tiktoken", runs["peer"])
    require(json.loads(runs["tok"].output)["results"][0]["tokens"] == int(runs["peer"].output), "tiktoken's count")
    sizes = ",".join(str(250 * step) for step in range(2, 202))
    runs = by_turns(
        {
            "sweep": tok("sweep", CORPUS, "-t", "gpt2", "--sizes", sizes),
            "compare": tok("compare", CORPUS, "-t", "gpt2"),
        },
        rounds,
    )
    row("sweep 200 sizes of GPT-2", runs["sweep"], "Tok, one compare", runs["compare"])


def starting(rounds: int) -> None:
    empty = "import click\n@click.command()\ndef empty(): pass\nempty()"
    runs = by_turns({"tok": tok("--help"), "peer": process(sys.executable, "-c", empty, "--help")}, rounds + 14)
    row("`tok --help`", runs["tok"]._replace(megabytes=0), "an empty Click program", runs["peer"]._replace(megabytes=0))
