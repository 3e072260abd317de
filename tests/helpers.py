"""Texts, and ways to reach real tokenizers and the command line."""

import base64
import functools
import importlib.util
import json
import os
import random
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import psutil
import pytest
from click.testing import CliRunner
from hypothesis import strategies

import tok
from tok.api.corpora import as_corpus
from tok.app.jobs import recipes
from tok.app.logic import corpus_overview, saved
from tok.base.paths import PARALLEL_SAMPLE
from tok.cli import command_line
from tok.cli.parameters import build_request
from tok.corpus.plan import make_plan
from tok.pipeline.diagnostics import Place
from tok.pipeline.documents import Document, Documents
from tok.requests.by_verb import REQUESTS
from tok.tokenizer.comparison.texts import AWKWARD
from tok.tokenizer.published import reserved
from tok.workspace import refs

LANGUAGES = {path.stem: path.read_text(encoding="utf-8") for path in sorted(PARALLEL_SAMPLE.iterdir())}
DOCUMENTS = [line for text in LANGUAGES.values() for line in text.splitlines()]
VARIED = [*AWKWARD, *LANGUAGES.values(), "x<|endoftext|>y", " " * 300 + "x"]

TRICKY = " \n\r\t\xa0\u2028'/!.-sStTlLvVeErRdDmMſaAǅʰ中\u0301\u0903१12½🦊\x00\x1c\x85"
texts = strategies.text(strategies.sampled_from(TRICKY), max_size=30) | strategies.text(max_size=30)

HUB_TOKENIZERS = [
    "openai-community/gpt2",
    "FacebookAI/roberta-base",
    "EleutherAI/pythia-70m",
    "HuggingFaceTB/SmolLM2-135M-Instruct",
    "google-bert/bert-base-uncased",
    "sentence-transformers/all-MiniLM-L6-v2",
    "FacebookAI/xlm-roberta-base",
    "google-t5/t5-small",
]

SIGNS_OF_NO_CONNECTION = (
    "cannot be reached",
    "Cannot download",
    "Unset HF_HUB_OFFLINE",
    "too many requests",
    "down or overloaded",
)
# A mirror of the Hub refuses a repository that it lacks just as it refuses a wrong name. Only these may be refused.
OFTEN_NOT_MIRRORED = {
    "NousResearch/Meta-Llama-3-8B-Instruct",
    "Qwen/Qwen2.5-0.5B-Instruct",
    "Qwen/Qwen3-0.6B",
    "deepseek-ai/DeepSeek-V3",
    "microsoft/phi-4",
}

skips_published = False  # they are large, and most must be fetched


def _needs_published():
    if skips_published:
        pytest.skip("needs a published tokenizer")


def is_out_of_reach(name, message):
    """Whether an error says nothing against the name. A wrong name must fail its test, and not skip it."""
    if any(sign in message for sign in SIGNS_OF_NO_CONNECTION):
        return True
    return reserved.MODELS.get(name, name) in OFTEN_NOT_MIRRORED and "gated or blocked" in message


@functools.cache
def _load_or_explain(name):
    try:
        return tok.load(name)
    except tok.TokError as error:
        if is_out_of_reach(name, str(error)):
            return str(error)
        raise


def real(name):
    """A published tokenizer, or a skip where it is out of reach."""
    if name != "bytes":
        _needs_published()
    if isinstance(found := _load_or_explain(name), str):
        pytest.skip(found)
    return found


def hub_file(repository, name):
    from huggingface_hub import hf_hub_download

    real(repository)
    return Path(hf_hub_download(repository, name))


def packaged(package, path):
    _needs_published()
    return Path(importlib.util.find_spec(package).submodule_search_locations[0], path)


def llama3_file():
    return packaged("llama_models", "llama3/tokenizer.model")


@functools.cache
def llama3():
    return tok.load(llama3_file(), preset="llama3")


def count(tokenizer, texts):
    return sum(map(len, tokenizer.encode_batch(texts)))


def write_ranks(path, *tokens):
    tokens = [*(bytes([byte]) for byte in range(256)), *tokens]
    path.write_bytes(b"".join(b"%s %d\n" % (base64.b64encode(token), rank) for rank, token in enumerate(tokens)))
    return path


def read_ranks(path):
    return {base64.b64decode(line.split()[0]): int(line.split()[1]) for line in path.read_bytes().splitlines()}


def edited(tokenizer, path, edit):
    spec = json.loads(tokenizer.backend.data)
    edit(spec)
    path.write_text(json.dumps(spec))
    return path


def codes(tokenizer):
    return {finding.code: finding.severity for finding in tok.check(tokenizer).findings}


def picked(name):
    """A saved corpus, as the app's picker gives it."""
    ref = refs.pin("corpora", name)
    return recipes.PickedCorpus(ref, saved.corpus(ref), corpus_overview.overview(saved.corpus(ref)))


def as_documents(texts):
    encoded = [text.encode() if isinstance(text, str) else text for text in texts]
    return Documents.of([Document(data, "", Place("")) for data in encoded])


def write_jsonl(path, documents):
    rows = (document if isinstance(document, dict) else {"text": document} for document in documents)
    path.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows), encoding="utf-8")
    return path


def rows(*sources, **options):
    return list(make_plan(as_corpus(tok.Corpus(*sources, **options))).documents())


def read(*sources, **options):
    return [document.data.decode() for document in rows(*sources, **options)]


def raw_documents(folder, tokenizer, split="train"):
    """The documents of a raw export, read with NumPy alone."""
    manifest = json.loads((folder / "manifest.json").read_text())
    paths = sorted((folder / "shards").glob(f"*_{split}_*.bin"))
    ids = np.concatenate([np.fromfile(path, manifest["dtype"]) for path in paths])
    starts = np.flatnonzero(ids == manifest["boundary_id"])
    assert starts[0] == 0
    return [tokenizer.decode(document[1:]) for document in np.split(ids, starts[1:])]


def shard_bytes(folder):
    return {
        str(path.relative_to(folder)): path.read_bytes() for path in (folder / "shards").rglob("*") if path.is_file()
    }


def command(*arguments):
    return [sys.executable, "-m", "tok", *map(str, arguments)]


def request(verb, *arguments):
    """The request that a command line stands for."""
    parsed = command_line().commands[verb].make_context(verb, list(map(str, arguments))).params
    return build_request(REQUESTS[verb], parsed)


def _invoke(arguments):
    restored = {"RAYON_NUM_THREADS": None}  # --threads sets it
    return CliRunner().invoke(command_line(), list(map(str, arguments)), env=restored, catch_exceptions=False)


def cli(*arguments):
    """A command's exit status and all that it printed, without a new process."""
    result = _invoke(arguments)
    return result.exit_code, result.output


def run(*arguments, ok=True, **process):
    """A command, which must end as expected. It gets a process of its own only for `input`, `env` and the like."""
    if process:
        done = subprocess.run(command(*arguments), capture_output=True, timeout=300, **{"input": b"", **process})
    else:
        result = _invoke(arguments)
        done = subprocess.CompletedProcess(arguments, result.exit_code, result.stdout_bytes, result.stderr_bytes)
    assert b"Traceback" not in done.stderr, done.stderr.decode()
    assert (done.returncode == 0) == ok, done.stderr.decode()
    return done


def run_json(*arguments, **options):
    return json.loads(run(*arguments, "--json", **options).stdout)


def wait_for(condition, seconds=120):
    start = time.monotonic()
    while not (value := condition()):
        waited = time.monotonic() - start
        assert waited < seconds, "waited in vain"
        time.sleep(min(0.005 + waited / 50, 0.1))
    return value


@contextmanager
def running(command, **options):
    """A server's process, which is killed at the end, with those that it started."""
    with subprocess.Popen(list(map(str, command)), **options) as process:
        try:
            yield process
        finally:
            with suppress(psutil.NoSuchProcess):
                for child in psutil.Process(process.pid).children():
                    child.kill()
            process.kill()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def environment(**changes):
    return {**os.environ, **{name: str(value) for name, value in changes.items()}}


def write_phrases(folder):
    """Two made-up languages, with just enough text to choose a tokenizer on."""
    dice = random.Random(0)
    folder.mkdir()
    for name, letters, documents in (("en", "etaoinshr", 900), ("pl", "ąęższcwyk", 300)):
        words = ["".join(dice.choices(letters, k=dice.randint(2, 7))) for _ in range(300)]
        phrases = [" ".join(dice.choices(words, k=3)) for _ in range(200)]
        write_jsonl(folder / f"{name}.jsonl", [" ".join(dice.choices(phrases, k=20)) for _ in range(documents)])
    return folder
