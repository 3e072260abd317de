"""Other cuts of the benchmark corpus. Each is written once, and again when the corpus is newer."""

import multiprocessing
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path

import orjson

from benchmarks.timing import CORPUS, WORK
from tok.base.files import replacing

SHORT_CHARACTERS = 200


def _derived(name: str, convert: Callable[[Iterable[bytes]], Iterable[bytes]]) -> Path:
    path = WORK / name

    def write() -> None:
        with CORPUS.open("rb") as lines, replacing(path) as out:
            out.writelines(convert(lines))

    if not path.exists() or path.stat().st_mtime < CORPUS.stat().st_mtime:
        # It runs apart, since the peak memory of each timed job starts from that of this process.
        writer = multiprocessing.get_context("fork").Process(target=write)
        writer.start()
        writer.join()
    return path


def _texts(lines: Iterable[bytes]) -> Iterator[str]:
    return (orjson.loads(line)["text"] for line in lines)


def in_short_documents() -> Path:
    def cut(lines: Iterable[bytes]) -> Iterator[bytes]:
        for text in _texts(lines):
            for start in range(0, len(text), SHORT_CHARACTERS):
                yield orjson.dumps({"text": text[start : start + SHORT_CHARACTERS]}) + b"\n"

    return _derived("short.jsonl", cut)


def as_plain_text() -> Path:
    return _derived("corpus.txt", lambda lines: (f"{text}\n".encode() for text in _texts(lines)))


def a_tenth_without_secrets() -> Path:
    """Tok leaves secrets out of training and its peers do not, so only here can their merges be the same."""

    def is_harmless(line: bytes) -> bool:
        from tok.kernels.packing import packed
        from tok.secrets.scan import find_secrets

        return not len(find_secrets(packed([orjson.loads(line)["text"].encode()])).starts)

    return _derived("tenth.jsonl", lambda lines: filter(is_harmless, islice(lines, 0, None, 10)))
