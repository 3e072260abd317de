"""Tokenizers that need more than a pattern and merges, beside the plainest one."""

import importlib.util
import json
from pathlib import Path

from benchmarks.speed import OUT
from benchmarks.timing import CORPUS, WORK, Job, afresh, by_turns, peer, require, row, saved, tok

MODERNBERT = "answerdotai/ModernBERT-base"


def _packaged(package: str, path: str) -> Path:
    found = importlib.util.find_spec(package)
    return Path(str(found and found.origin)).parent / path


def _export(tokenizer: object, *flags: object) -> Job:
    return afresh(OUT, tok("export", CORPUS, "-t", tokenizer, "-o", OUT, *flags))


def _byte_level() -> dict[str, Path]:
    tekken = _packaged("mistral_common", "data/tekken_240911.json")
    sources = {"GPT-2": "gpt2", "Pythia": "pythia", "ModernBERT": MODERNBERT, "SmolLM2": "smollm2", "tekken": tekken}
    return {name: saved(name, source) for name, source in sources.items()}


def other_tokenizers(rounds: int) -> None:
    folders = _byte_level()
    jobs = {name: _export(folder) for name, folder in folders.items()}
    jobs["GPT-2 and `--allow-special`"] = _export(folders["GPT-2"], "--allow-special")
    jobs["Mistral's SentencePiece BPE"] = _export(_packaged("mistral_common", "data/tokenizer.model.v1"))
    gigatoken = peer("export_gigatoken", CORPUS, folders["Pythia"] / "tokenizer.json", WORK / "peer.bin")
    runs = by_turns({**jobs, "gigatoken": gigatoken}, rounds)
    row("export `raw` with Pythia", runs["Pythia"], "gigatoken", runs["gigatoken"])
    for name in list(jobs)[1:]:
        row(f"export with {name}", runs[name], "Tok with GPT-2", runs["GPT-2"])


def ten_tokenizers(rounds: int) -> None:
    llama3 = saved("llama3", _packaged("llama_models", "llama3/tokenizer.model"), "--preset", "llama3")
    llama4 = saved("llama4", _packaged("llama_models", "llama4/tokenizer.model"), "--pattern", "o200k")
    others = [saved(name, name) for name in ("roberta-base", "cl100k_base", "o200k_base")]
    flags = [part for folder in (*_byte_level().values(), llama3, llama4, *others) for part in ("-t", folder)]
    jobs = {
        "ten": tok("compare", CORPUS, *flags, "--json"),
        "one": tok("compare", CORPUS, "-t", "o200k_base"),
        "peer": peer("count_tiktoken", CORPUS, "o200k_base"),
    }
    runs = by_turns(jobs, rounds)
    row("compare with o200k_base", runs["one"], "tiktoken", runs["peer"])
    row("compare ten byte-level tokenizers", runs["ten"], "tiktoken with o200k alone", runs["peer"])
    require(json.loads(runs["ten"].output)["results"][-1]["tokens"] == int(runs["peer"].output), "tiktoken's count")
