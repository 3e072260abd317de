"""Each job beside the fastest tools that do it. Where both sides give a result, they must give the same one."""

import json
import sys
from pathlib import Path

import numpy as np
import orjson

from benchmarks.timing import CORPUS, WORK, by_turns, peer, process, require, row, tok
from tok.api.load import load
from tok.kernels.packing import packed
from tok.pretokens.patterns import NAMED
from tok.secrets.scan import find_secrets

OUT = WORK / "out"


def train_arguments(pattern: str, corpus: Path = CORPUS) -> list[object]:
    return ["train", corpus, "--pattern", pattern, "--val-frac", 0, "-o", WORK / "trained", "--force"]


def training(rounds: int) -> None:
    text = WORK / "corpus.txt"  # gigabpe reads only plain text
    with CORPUS.open("rb") as lines, text.open("w", encoding="utf-8") as out:
        out.writelines(orjson.loads(line)["text"] + "\n" for line in lines)
    jobs = {"gigabpe": peer("train_gigabpe", text), "gigatoken": peer("train_gigatoken", CORPUS)}
    runs = by_turns({**{name: tok(*train_arguments(name)) for name in NAMED}, **jobs}, rounds)
    slow = {
        "rustbpe": peer("train_rustbpe", CORPUS, NAMED["gpt2"]),
        "tokenizers 0.23": peer("train_tokenizers", CORPUS, WORK / "0.23.json"),
    }
    runs |= by_turns(slow, 1)
    for name in (*jobs, *slow):
        row("train 32,768, GPT-2 pattern", runs["gpt2"], name, runs[name])
    for name in sorted(NAMED.keys() - {"gpt2"}):
        row(f"train 32,768, {name} pattern", runs[name], "Tok, GPT-2 pattern", runs["gpt2"])
    _require_the_same_merges()


def _require_the_same_merges() -> None:
    """On the documents that hold no secret, since Tok leaves secrets out and tokenizers does not."""
    harmless = WORK / "harmless.jsonl"
    with CORPUS.open("rb") as lines, harmless.open("wb") as out:
        for line in lines:
            if not len(find_secrets(packed([orjson.loads(line)["text"].encode()])).starts):
                out.write(line)
    peer("train_tokenizers", harmless, WORK / "0.23.json")()
    tok(*train_arguments("gpt2", harmless), "--max-piece-bytes", 0)()
    paths = WORK / "trained" / "tokenizer.json", WORK / "0.23.json"
    ours, theirs = (json.loads(path.read_bytes())["model"] for path in paths)
    require(ours["merges"] == theirs["merges"], "the merges of tokenizers 0.23")


def choosing(rounds: int) -> None:
    choose = tok("choose", CORPUS, "--model-params", "124M", "-o", WORK / "chosen", "--force")
    runs = by_turns({"choose": choose, "train": tok(*train_arguments("o200k"))}, rounds)
    row("choose for 124M parameters", runs["choose"], "Tok, one training", runs["train"])


def exporting(rounds: int) -> None:
    gpt2 = load("gpt2").save(WORK / "gpt2", force=True)
    ours = tok("export", CORPUS, "-t", "gpt2", "-o", OUT, "--force")
    runs = by_turns(
        {"tok": ours, "peer": peer("export_gigatoken", CORPUS, gpt2 / "tokenizer.json", WORK / "peer.bin")}, rounds + 4
    )
    row("export `raw` with GPT-2", runs["tok"], "gigatoken", runs["peer"])
    tok("export", CORPUS, "-t", "gpt2", "-o", OUT, "--force", "--val-frac", 0)()
    check = process(sys.executable, "-c", "import benchmarks.speed as speed; speed.compare_ids()")
    require(check().output == b"True\n", "gigatoken's ids")


def compare_ids() -> None:
    """In a process of its own: a child's peak memory starts from its parent's."""
    ids = np.fromfile(OUT / "shards" / "corpus_train_000000.bin", "<u2")
    print(np.array_equal(ids[ids != 50256], np.fromfile(WORK / "peer.bin", "<u2")))


def comparing(rounds: int) -> None:
    for name in ("cl100k_base", "o200k_base"):
        tok("encode", "-t", name, "--text", "cached")()
        runs = by_turns(
            {"tok": tok("compare", CORPUS, "-t", name, "--json"), "peer": peer("count_tiktoken", CORPUS, name)}, rounds
        )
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
