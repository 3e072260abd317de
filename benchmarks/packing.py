"""Packing text by best fit, against the same export without it."""

from benchmarks.timing import CORPUS, WORK, by_turns, row, tok


def packing(rounds: int) -> None:
    export = "export", CORPUS, "-t", "gpt2", "--format", "arrow", "-o", WORK / "out", "--force"
    runs = by_turns({"packed": tok(*export, "--seq-len", 2048, "--pack"), "unpacked": tok(*export)}, rounds)
    row("export packed into sequences of 2,048 tokens", runs["packed"], "unpacked", runs["unpacked"])
