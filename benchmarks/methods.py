"""SuperBPE, repeated lines, the bound and min-tokens beside plain training, and parity beside tokenizers 0.23."""

import json
from itertools import islice

import orjson

from benchmarks.timing import CORPUS, WORK, Job, by_turns, peer, require, row, tok

_PARITY_BYTES = 25_000_000


def _train(*arguments: object) -> Job:
    return tok("train", *arguments, "--group-column", "group", "-o", WORK / "trained", "--force", "--json")


def superbpe(rounds: int) -> None:
    runs = by_turns({method: _train(CORPUS, "--method", method) for method in ("superbpe", "bpe")}, rounds)
    ours, plain = (json.loads(run.output)["val"]["tokens"] for run in runs.values())
    job = f"train SuperBPE of 32,768: {1 - ours / plain:.1%} fewer held-out tokens"
    row(job, runs["superbpe"], "Tok, plain BPE", runs["bpe"])


def repeated_lines(rounds: int) -> None:
    runs = by_turns({"once": _train(CORPUS, "--skip-repeated-lines"), "all": _train(CORPUS)}, rounds)
    skipped = json.loads(runs["once"].output)["repeated_lines"]["lines"]
    row(f"train BPE of 32,768, skipping {skipped:,} repeated lines", runs["once"], "Tok, counting all", runs["all"])


def bound(rounds: int) -> None:
    """Time the bound, and show how close BPE and min-tokens come to it, and how they do on other documents."""
    tenth, unseen = WORK / "tenth.jsonl", WORK / "unseen.jsonl"
    for path, first in (tenth, 0), (unseen, 5):
        with CORPUS.open("rb") as lines, path.open("wb") as out:
            out.writelines(islice(lines, first, None, 10))
    options = "--vocab-size", 8192, "--val-frac", 0, "--force", "--json"
    trained = {
        name: tok("train", tenth, "--method", name, "-o", WORK / name, *options)() for name in ("bpe", "min-tokens")
    }
    job = tok("sweep", tenth, "-t", WORK / "bpe", "--sizes", 8192, "--bound", "--json")
    runs = by_turns({"bound": job, "plain": _train(CORPUS)}, rounds)
    fewest = json.loads(runs["bound"].output)["sizes"][0]["min_tokens"]
    above = {name: json.loads(run.output)["train"]["tokens"] / fewest - 1 for name, run in trained.items()}
    require(min(above.values()) >= 0, "a tokenizer needs fewer tokens than the bound")
    title = f"the bound at 8,192 on a tenth of the corpus: BPE is {above['bpe']:.1%} above it"
    row(title, runs["bound"], "Tok, training on all of it", runs["plain"])

    compared = tok("compare", unseen, "-t", WORK / "bpe", "-t", WORK / "min-tokens", "--json")()
    plain, ours = (each["tokens"] for each in json.loads(compared.output)["results"])
    gains = f"{above['min-tokens']:.1%} above the bound, {1 - ours / plain:.1%} fewer held-out tokens"
    row(f"train min-tokens on that tenth: {gains}", trained["min-tokens"], "Tok, plain BPE", trained["bpe"])


def parity(rounds: int) -> None:
    corpus, size = WORK / "groups.jsonl", 0
    with CORPUS.open("rb") as lines, corpus.open("wb") as out:
        while size < _PARITY_BYTES:
            out.write(line := next(lines))
            size += len(orjson.loads(line)["text"].encode())
    job = _train(corpus, "--method", "parity", "--pattern", "gpt2", "--val-frac", 0)
    ours, theirs = by_turns({"tok": job}, rounds)["tok"], peer("train_parity", corpus)()
    row("train parity-aware BPE of 32,768 on 25 MB in 8 groups", ours, "tokenizers 0.23", theirs)
