"""A mix, against a shuffled export and against itself at ten times the corpus."""

from pathlib import Path

from benchmarks.scaling import COPIES, copies
from benchmarks.timing import CORPUS, WORK, Job, by_turns, row, tok

_TOKENS = 65_000_000  # about as many as the corpus has, so that both jobs write as much


def _export(corpus: Path, *options: object) -> Job:
    return tok("export", corpus, "--group-column", "group", "-t", "gpt2", "-o", WORK / "out", "--force", *options)


def _mix(corpus: Path, tokens: int) -> Job:
    return _export(corpus, "--mix-temperature", 2, "--tokens", tokens)


def mixing(rounds: int) -> None:
    runs = by_turns({"mix": _mix(CORPUS, _TOKENS), "shuffled": _export(CORPUS, "--shuffle")}, rounds)
    row("export a mix of 65M tokens", runs["mix"], "shuffled", runs["shuffled"])
    large = copies(WORK / "tenfold.jsonl", new_words=False)
    row("export a mix, ten times the corpus and the tokens", _mix(large, COPIES * _TOKENS)(), "once", runs["mix"])
    large.unlink()
