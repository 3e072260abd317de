"""Unigram, SentencePiece's BPE and WordPiece, each beside its usual trainer."""

import json
import sys
from importlib.resources import files
from itertools import islice
from pathlib import Path

from benchmarks.timing import CORPUS, HERE, PEERS_BIN, WORK, Job, by_turns, process, require, row, tok
from tok.pretokens.patterns import NAMED

_TRAINED = WORK / "trained"
_SIZE = 32768
# To split as Tok does, sentencepiece is given each pre-token as a sentence. That is slow, so it gets less text.
_SMALL_SIZE = 8192
_MODEL_TYPES = {"unigram": "unigram", "sentencepiece": "bpe"}


def families(rounds: int) -> None:
    third = _every(3, 0)
    for method in (*_MODEL_TYPES, "wordpiece"):
        ours = by_turns({"tok": _train(third, method, _SIZE)}, rounds)["tok"]
        if method == "wordpiece":
            name, theirs = "tokenizers 0.23", _wordpiece(third, _SIZE)()
        else:
            name, theirs = "sentencepiece", _sentencepiece("time_sentencepiece", third, _MODEL_TYPES[method], _SIZE)()
        change = _held_out_change(method)
        require(change <= 0.01, f"at most 1% more held-out tokens than {name}")
        job = f"train `{method}` of 32,768 on a third of the corpus; {change:+.1%} held-out tokens at 8,192"
        row(job, ours, name, theirs)


def extending(rounds: int) -> None:
    """The usual recipe starts by training a second tokenizer. tests/oracle/test_adapting.py compares the gains."""
    third = _every(3, 0)
    theirs = _sentencepiece("time_sentencepiece", third, "bpe", _SMALL_SIZE)()
    mistral = files("mistral_common") / "data/tokenizer.model.v1"
    job = tok("extend", mistral, third, "--add", 2000, "-o", _TRAINED, "--force", "--json")
    ours = by_turns({"tok": job}, rounds)["tok"]
    change = json.loads(ours.output)["effect"]["change"]
    title = f"extend Mistral's `.model` by 2,000 on a third of the corpus: {change:+.1%} held-out tokens"
    row(title, ours, "sentencepiece, training a second BPE", theirs)


def _held_out_change(method: str) -> float:
    """Return the relative change in held-out tokens from the peer's, where both split by one pattern."""
    sample, held_out = _every(30, 0), _every(150, 7)
    _train(sample, method, _SMALL_SIZE, "--pattern", "o200k")()
    ours = json.loads(tok("compare", held_out, "-t", _TRAINED, "--json")().output)["results"][0]["tokens"]
    if method == "wordpiece":
        peer = _wordpiece(sample, _SMALL_SIZE, held_out)
    else:
        model_type = _MODEL_TYPES[method]
        peer = _sentencepiece("count_sentencepiece", sample, held_out, model_type, _SMALL_SIZE, NAMED["o200k"])
    return ours / int(peer().output) - 1


def _every(step: int, first: int) -> Path:
    path = WORK / f"every-{step}.jsonl"
    with CORPUS.open("rb") as lines, path.open("wb") as out:
        out.writelines(islice(lines, first, None, step))
    return path


def _train(corpus: Path, method: str, size: int, *options: str) -> Job:
    settings = ["--method", method, "--vocab-size", size, "--val-frac", 0, *options]
    return tok("train", corpus, *settings, "-o", _TRAINED, "--force")


def _sentencepiece(*arguments: object) -> Job:
    return process(sys.executable, HERE / "peer_trainers.py", *arguments)


def _wordpiece(corpus: Path, size: int, *held_out: Path) -> Job:
    """The peer takes its pre-tokenizer from the WordPiece that Tok has just trained."""
    like = _TRAINED / "tokenizer.json"
    return process(PEERS_BIN / "python", HERE / "peer_trainers.py", "train_wordpiece", corpus, size, like, *held_out)
