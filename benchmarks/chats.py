"""Exporting conversations with their loss masks, beside transformers, which makes no masks."""

import hashlib
import random
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import orjson
import psutil

from benchmarks.timing import CORPUS, HERE, WORK, Job, Run, by_turns, process, require, row, tok
from tok.base.files import remove

CONVERSATIONS = 20_000
_CHATS, _TOKENIZER, _OUT = WORK / "chats.jsonl", WORK / "smollm2", WORK / "out"


def _texts(corpus: Path, rng: random.Random) -> Iterator[str]:
    """Cut the start of each document into messages of 20 to 630 characters, with whatever whitespace they have."""
    with corpus.open("rb") as lines:
        for line in lines:
            text, start = orjson.loads(line)["text"][:4000], 0
            while message := text[start : start + rng.randint(20, 630)]:
                start += len(message)
                if message.strip():  # Tok would leave out a conversation that has no answer to learn.
                    yield message


def write_chats(corpus: Path, path: Path) -> None:
    """Write conversations of 2 to 6 messages. Those with an odd number open with a system message."""
    rng = random.Random(0)
    texts = _texts(corpus, rng)
    with path.open("wb") as out:
        for _ in range(CONVERSATIONS):
            exchanges, has_system = divmod(rng.randint(2, 6), 2)
            roles = ["system"] * has_system + ["user", "assistant"] * exchanges
            messages = [{"role": role, "content": next(texts)} for role in roles]
            out.write(orjson.dumps({"messages": messages}) + b"\n")


def _export() -> Run:
    remove(_OUT)
    return tok("export", _CHATS, "--chat", "-t", _TOKENIZER, "--format", "olmo", "--val-frac", 0, "-o", _OUT)()


def chats(rounds: int) -> None:
    write_chats(CORPUS, _CHATS)
    tok("convert", "smollm2", "-o", _TOKENIZER, "--force")()
    peer = process(HERE.parent / ".venv-oracle" / "bin" / "python", HERE / "chats_peer.py", _CHATS, _TOKENIZER)
    runs = by_turns({"tok": _export, "peer": peer}, rounds)
    ours = runs["tok"]._replace(megabytes=_megabytes_of_all_processes(_export))
    row("export 20,000 chats with masks, SmolLM2", ours, "transformers, without masks", runs["peer"])

    digest = hashlib.sha256()
    for path in sorted((_OUT / "shards").glob("*[0-9].npy")):  # OLMo's files hold bare ids, despite their names.
        digest.update(path.read_bytes())
    require(digest.hexdigest() == runs["peer"].output.decode().strip(), "transformers' ids")


def _megabytes_of_all_processes(job: Job) -> float:
    """Run a job again, and sample the memory of all its processes. A page that they share counts once (PSS)."""
    peak = 0
    with ThreadPoolExecutor(1) as pool:
        run = pool.submit(job)
        while not run.done():
            with suppress(psutil.NoSuchProcess):
                processes = psutil.Process().children(recursive=True)
                peak = max(peak, sum(each.memory_full_info().pss for each in processes))
            time.sleep(0.02)
    run.result()
    return peak / 1e6
