"""Ten times the corpus, and single huge documents."""

import random
import sys
from pathlib import Path

import orjson

from benchmarks.timing import CORPUS, WORK, by_turns, process, row, tok

READ = "import sys, tok, tok.corpus.plan as p; print(sum(1 for _ in p.make_plan(tok.Corpus(sys.argv[1])).documents()))"
COPIES = 10
_LETTERS = "abcdefghijklmnopqrstuvwxyz"


def copies(path: Path, *, new_words: bool) -> Path:
    """With `new_words`, each copy has its letters swapped in its own way."""
    with path.open("wb") as out:
        for copy in range(COPIES):
            swapped = "".join(random.Random(copy).sample(_LETTERS, 26)) if new_words and copy else _LETTERS
            table = bytes.maketrans(_LETTERS.encode(), swapped.encode())
            with CORPUS.open("rb") as lines:
                for line in lines:
                    out.write(_swapped(line, table) if new_words else line)
    return path


def _swapped(line: bytes, table: bytes) -> bytes:
    text = orjson.loads(line)["text"].encode().translate(table).decode()
    return orjson.dumps({"text": text}) + b"\n"


def tenfold(_: int) -> None:
    large, out = copies(WORK / "tenfold.jsonl", new_words=False), ["-o", WORK / "out", "--force"]
    jobs = {
        "read": lambda corpus: process(sys.executable, "-c", READ, corpus),
        "export": lambda corpus: tok("export", corpus, "-t", "gpt2", *out),
        "export, shuffled": lambda corpus: tok("export", corpus, "-t", "gpt2", "--shuffle", *out),
        "compare": lambda corpus: tok("compare", corpus, "-t", "gpt2"),
    }
    for name, job in jobs.items():
        runs = by_turns({"once": job(CORPUS), "tenfold": job(large)}, 1)
        row(f"{name}, ten times the corpus", runs["tenfold"], "once", runs["once"])
    trained = ["-o", WORK / "trained", "--force"]
    once = tok("train", CORPUS, *trained)()
    row("train, ten times the corpus", tok("train", large, *trained)(), "once", once)
    copies(large, new_words=True)
    row("train, ten times, new words in each", tok("train", large, *trained)(), "once", once)
    row("the same with `--max-memory 700M`", tok("train", large, *trained, "--max-memory", "700M")(), "once", once)
    large.unlink()


def huge(_: int) -> None:
    document, chromosome, out = WORK / "document.txt", WORK / "chromosome.fa", ["-o", WORK / "out", "--force"]
    with document.open("wb") as file:
        while file.tell() < 200_000_000:
            with CORPUS.open("rb") as lines:
                file.writelines(orjson.loads(line)["text"].encode() for line in lines if file.tell() < 200_000_000)
    row("export one 200 MB document", tok("export", document, "-t", "gpt2", "--val-frac", 0, *out)())
    dice, bases = random.Random(0), bytes.maketrans(bytes(range(256)), b"ACGT" * 64)
    with chromosome.open("wb") as file:
        file.write(b">chromosome\n")
        file.writelines(dice.randbytes(80).translate(bases) + b"\n" for _ in range(250_000_000 // 80))
    windows = [chromosome, "--window", "10k"]
    train = tok("train", *windows, "--vocab-size", 4096, "--max-memory", "800M", "-o", WORK / "trained", "--force")
    row("train on a 250 MB chromosome, `--window 10k --max-memory 800M`", train())
    row("export it", tok("export", *windows, "-t", WORK / "trained", *out)())
    document.unlink()
    chromosome.unlink()
