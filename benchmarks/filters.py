"""What counting duplicates, removing them and decontaminating add to an export, in time and in memory."""

import random
import sys
from pathlib import Path

import orjson

from benchmarks.scaling import COPIES, copies
from benchmarks.timing import CORPUS, WORK, Job, by_turns, process, require, row, tok

_BENCHMARK_BYTES = 5_000_000
_QUOTED_SHARE = 0.001
_LONGEST_WORD = 6  # in a script without spaces, a longer one would be a quotation by itself
_SHORT_DOCUMENTS = 1_000_000

# No option turns the counting off, so this command takes it out.
_WITHOUT_COUNTING = """
import runpy
from tok.shards.export.filters.filtering import Filtering, Filters
Filters.start = lambda self, corpus, groups, work: Filtering(corpus.parts, [], None)
runpy.run_module("tok", run_name="__main__")
"""
_OPTIONS = "-t", "gpt2", "-o", WORK / "out", "--force", "--json"


def _export(corpus: Path, *options: object) -> Job:
    return tok("export", corpus, *_OPTIONS, *options)


def _export_without_counting(corpus: Path) -> Job:
    return process(sys.executable, "-c", _WITHOUT_COUNTING, "export", corpus, *_OPTIONS)


def write_benchmark(path: Path) -> Path:
    """Write items of 60 words from all through the corpus. A few are true quotations, and the others are shuffled.

    Few documents must match, or the export would gain time by what it need not encode.
    """
    dice = random.Random(0)
    with path.open("wb") as out:
        while out.tell() < _BENCHMARK_BYTES:
            with CORPUS.open("rb") as lines:
                for line in (line for line in lines if out.tell() < _BENCHMARK_BYTES):
                    words = orjson.loads(line)["text"].split()
                    start = dice.randrange(len(words) + 1)
                    item = words[start : start + 60]
                    if dice.random() > _QUOTED_SHARE:
                        item = [word[:_LONGEST_WORD] for word in dice.sample(item, len(item))]
                    out.write(orjson.dumps({"question": " ".join(item[:45]), "answer": " ".join(item[45:])}) + b"\n")
    return path


def _write_short_documents(path: Path, count: int) -> Path:
    """A tenth of them are duplicates."""
    with path.open("wb") as out:
        out.writelines(b'{"text":"This is document %d."}\n' % (number % (count * 9 // 10)) for number in range(count))
    return path


def filters(rounds: int) -> None:
    benchmark = write_benchmark(WORK / "benchmark.jsonl")
    jobs = {
        "uncounted": _export_without_counting(CORPUS),
        "plain": _export(CORPUS),
        "dedup": _export(CORPUS, "--dedup"),
        "decontaminate": _export(CORPUS, "--decontaminate", benchmark),
    }
    runs = by_turns(jobs, rounds + 1)
    counted, removed = (orjson.loads(runs[name].output)["duplicates"] for name in ("plain", "dedup"))
    require(counted == removed, "the number of duplicates")
    row("export, which counts duplicates", runs["plain"], "with the counting taken out", runs["uncounted"])
    row("export with `--dedup`", runs["dedup"], "plain", runs["plain"])
    row("export with `--decontaminate`, against 5 MB", runs["decontaminate"], "plain", runs["plain"])

    both = "--dedup", "--decontaminate", benchmark
    large = copies(WORK / "tenfold.jsonl", new_words=True)
    row("export with both, ten times the corpus", _export(large, *both)(), "once", _export(CORPUS, *both)())
    once = _export(_write_short_documents(large, _SHORT_DOCUMENTS), "--dedup")()
    tenfold = _export(_write_short_documents(large, COPIES * _SHORT_DOCUMENTS), "--dedup")()
    require(orjson.loads(tenfold.output)["duplicates"] == _SHORT_DOCUMENTS, "the number of duplicates")
    row("export 10M short documents with `--dedup`", tenfold, "1M", once)
    large.unlink()
