"""The same text, stored in other ways."""

import json
import shutil
import sys
from itertools import islice

import orjson

from benchmarks.scaling import READ
from benchmarks.timing import CORPUS, WORK, by_turns, process, require, row, tok

STORED = WORK / "layouts"
_COMPRESSED_FILES, _SMALL_FILES, _SMALL_CHARACTERS = 64, 100_000, 1400
_BARE_LOOP = """import os, sys
count = 0
for folder, _, names in os.walk(sys.argv[1]):
    for name in names:
        with open(os.path.join(folder, name), encoding="utf-8") as file:
            count += bool(file.read())
print(count)"""


def layouts(rounds: int) -> None:
    process(sys.executable, "-m", "benchmarks.layouts")()  # a child's peak memory starts from its parent's
    corpora = {"JSON Lines": CORPUS, "64 `.jsonl.zst` files": STORED / "zst", "Parquet": STORED / "corpus.parquet"}
    outs = {name: STORED / f"out-{number}" for number, name in enumerate(corpora)}
    options = ["-t", "gpt2", "--split-by", "hash", "--force"]  # each file is a group, which would change the split
    runs = by_turns({name: tok("export", corpora[name], "-o", outs[name], *options) for name in corpora}, rounds)
    files = {name: json.loads((out / "manifest.json").read_bytes())["files"] for name, out in outs.items()}
    for name in list(corpora)[1:]:
        require(files[name] == files["JSON Lines"], f"the shards from {name}")
        row(f"export from {name}", runs[name], "from plain JSON Lines", runs["JSON Lines"])
    programs = {"tok": READ, "bare": _BARE_LOOP}
    process(sys.executable, "-c", _BARE_LOOP, STORED / "small")()  # or whichever goes first pays for a cold cache
    runs = by_turns(
        {name: process(sys.executable, "-c", programs[name], STORED / "small") for name in programs}, rounds
    )
    require(runs["tok"].output == runs["bare"].output, "the count of small files")
    row(f"read {_SMALL_FILES:,} small files", runs["tok"], "a bare Python loop", runs["bare"])
    shutil.rmtree(STORED)


def _store() -> None:
    import pyarrow
    import pyarrow.parquet as parquet

    shutil.rmtree(STORED, ignore_errors=True)
    (STORED / "zst").mkdir(parents=True)
    lines = CORPUS.read_bytes().splitlines(keepends=True)
    for number in range(_COMPRESSED_FILES):
        some = lines[number * len(lines) // _COMPRESSED_FILES : (number + 1) * len(lines) // _COMPRESSED_FILES]
        (STORED / "zst" / f"{number:02d}.jsonl.zst").write_bytes(pyarrow.compress(b"".join(some), "zstd", asbytes=True))
    records = list(map(orjson.loads, lines))
    parquet.write_table(pyarrow.Table.from_pylist(records), STORED / "corpus.parquet", row_group_size=1000)
    texts = (record["text"] for record in records)
    pieces = (text[at : at + _SMALL_CHARACTERS] for text in texts for at in range(0, len(text), _SMALL_CHARACTERS))
    for number, piece in enumerate(islice((piece for piece in pieces if "\0" not in piece), _SMALL_FILES)):
        (folder := STORED / "small" / str(number // 1000)).mkdir(parents=True, exist_ok=True)
        (folder / f"{number}.txt").write_bytes(piece.encode())


if __name__ == "__main__":
    _store()
