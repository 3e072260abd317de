"""Tokenizers that need more than a pattern and merges, beside the plainest one."""

import importlib.util
from pathlib import Path

from benchmarks.speed import OUT
from benchmarks.timing import CORPUS, WORK, Job, by_turns, peer, row, tok

MODERNBERT = "answerdotai/ModernBERT-base"


def _packaged(package: str, path: str) -> Path:
    found = importlib.util.find_spec(package)
    return Path(str(found and found.origin)).parent / path


def _saved(name: str, source: object, *flags: object) -> Path:
    """In a folder, so that no run waits for the Hub or converts ranks."""
    tok("convert", source, "-o", WORK / name, "--force", *flags)()
    return WORK / name


def _export(tokenizer: object, *flags: object) -> Job:
    return tok("export", CORPUS, "-t", tokenizer, "-o", OUT, "--force", *flags)


def _byte_level() -> dict[str, Path]:
    tekken = _packaged("mistral_common", "data/tekken_240911.json")
    sources = {"GPT-2": "gpt2", "Pythia": "pythia", "ModernBERT": MODERNBERT, "SmolLM2": "smollm2", "tekken": tekken}
    return {name: _saved(name, source) for name, source in sources.items()}


def other_tokenizers(rounds: int) -> None:
    folders = _byte_level()
    jobs = {name: _export(folder) for name, folder in folders.items()}
    jobs["GPT-2 and `--allow-special`"] = _export(folders["GPT-2"], "--allow-special")
    jobs["Mistral's SentencePiece BPE"] = _export(_packaged("mistral_common", "data/tokenizer.model.v1"))
    gigatoken = peer("export_gigatoken", CORPUS, folders["Pythia"] / "tokenizer.json", WORK / "peer.bin")
    runs = by_turns({**jobs, "gigatoken": gigatoken}, rounds + 4)
    row("export `raw` with Pythia", runs["Pythia"], "gigatoken", runs["gigatoken"])
    for name in list(jobs)[1:]:
        row(f"export with {name}", runs[name], "Tok with GPT-2", runs["GPT-2"])


def ten_tokenizers(rounds: int) -> None:
    llama3 = _saved("llama3", _packaged("llama_models", "llama3/tokenizer.model"), "--preset", "llama3")
    llama4 = _saved("llama4", _packaged("llama_models", "llama4/tokenizer.model"), "--pattern", "o200k")
    others = [_saved(name, name) for name in ("roberta-base", "cl100k_base", "o200k_base")]
    flags = [part for folder in (*_byte_level().values(), llama3, llama4, *others) for part in ("-t", folder)]
    jobs = {"tok": tok("compare", CORPUS, *flags), "peer": peer("count_tiktoken", CORPUS, "o200k_base")}
    runs = by_turns(jobs, rounds)
    row("compare ten byte-level tokenizers", runs["tok"], "tiktoken with o200k alone", runs["peer"])
