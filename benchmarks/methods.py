"""SuperBPE and skipping repeated lines beside plain training, and parity-aware BPE beside tokenizers 0.23."""

import json

import orjson

from benchmarks.timing import CORPUS, WORK, Job, by_turns, peer, row, tok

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


def parity(rounds: int) -> None:
    corpus, size = WORK / "groups.jsonl", 0
    with CORPUS.open("rb") as lines, corpus.open("wb") as out:
        while size < _PARITY_BYTES:
            out.write(line := next(lines))
            size += len(orjson.loads(line)["text"].encode())
    job = _train(corpus, "--method", "parity", "--pattern", "gpt2", "--val-frac", 0)
    ours, theirs = by_turns({"tok": job}, rounds)["tok"], peer("train_parity", corpus)()
    row("train parity-aware BPE of 32,768 on 25 MB in 8 groups", ours, "tokenizers 0.23", theirs)
