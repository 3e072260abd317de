"""Stand-ins for what an example supposes that its reader has, such as `data/` or a tokenizer called `mine`."""

import functools
import random
import shutil
import subprocess
from pathlib import Path

import numpy as np

import tok
from tests import helpers, models
from tok.app.logic import saved
from tok.base.paths import PARALLEL_SAMPLE

CHAT = {"messages": [{"role": "user", "content": "Name a colour."}, {"role": "assistant", "content": "Blue."}]}


@functools.cache
def _tokenizer(vocab_size=900):
    return tok.train(helpers.DOCUMENTS, vocab_size, val_frac=0)


def _documents(language, count):
    """Return different documents, made of a language's words in a random order."""
    dice, words = random.Random(0), helpers.LANGUAGES[language].split()
    return [" ".join(dice.choices(words, k=50)) for _ in range(count)]


def _write_groups(folder, count=450, **languages):
    folder.mkdir()
    for group, language in languages.items():
        helpers.write_jsonl(folder / f"{group}.jsonl", _documents(language, count))


def _write_texts(folder):
    folder.mkdir()
    for language, text in helpers.LANGUAGES.items():
        (folder / f"{language}.txt").write_text(text, encoding="utf-8")


def _write_model(folder):
    gpt2 = helpers.real("gpt2")
    gpt2.save(folder)
    models.write_model(folder, gpt2.vocab_size)


def _write_data_set(folder):
    """The datasets library reads a folder in place of the Hub's data set of the same name."""
    folder.mkdir()
    helpers.write_jsonl(folder / "train.jsonl", _documents("eng_Latn", 200))


def _stage_a_change(_):
    Path("notes.txt").write_text("A new line.\n")
    subprocess.run("git init -q && git add --intent-to-add notes.txt", shell=True, check=True)


# Each is keyed by the word that names it in a command, and is given that word as a path.
STAND_INS = {
    ".": lambda path: _write_texts(path / "notes"),
    "data/": lambda path: _write_groups(path, web="eng_Latn", code="deu_Latn", pl="pol_Latn"),
    "english/": lambda path: _write_groups(path, en="eng_Latn"),
    "polish/": lambda path: _write_groups(path, pl="pol_Latn"),
    "hindi/": lambda path: _write_groups(path, hi="hin_Deva"),
    "languages/": lambda path: _write_groups(path, 20, **{language: language for language in helpers.LANGUAGES}),
    "translations/": lambda path: shutil.copytree(PARALLEL_SAMPLE, path),
    "flores200_dataset/": lambda path: shutil.copytree(PARALLEL_SAMPLE, path),
    "raw/": _write_texts,
    "roneneldan/TinyStories": _write_data_set,
    "data.jsonl": lambda path: helpers.write_jsonl(path, helpers.DOCUMENTS),
    "test.jsonl": lambda path: helpers.write_jsonl(path, _documents("eng_Latn", 1)),
    "chats.jsonl": lambda path: helpers.write_jsonl(path, [CHAT] * 20),
    "story.txt": lambda path: path.write_text("Once upon a time.\n"),
    "terms.txt": lambda path: path.write_text("acetylcholine\nbenzodiazepine\n"),
    "git": _stage_a_change,
    "mine": lambda path: saved.add_tokenizer(path.name, _tokenizer()),
    "tokenizer/": lambda path: _tokenizer().save(path),
    "converted/": lambda path: _tokenizer().save(path),
    "runs/1/": lambda path: _tokenizer().save(path),
    "runs/2/": lambda path: _tokenizer(800).save(path),
    "my-model/": _write_model,
    "tokenizer.model": lambda path: shutil.copy(helpers.packaged("mistral_common", "data/tokenizer.model.v1"), path),
    "original/tokenizer.model": lambda path: shutil.copy(helpers.llama3_file(), path),
    "vocab.txt": lambda path: shutil.copy(helpers.llama3_file(), path),
    "out/": lambda path: tok.export([*helpers.DOCUMENTS, "All rights reserved"], _tokenizer(), path, val_frac=0),
    "train.bin": lambda path: np.array([50256, 15496, 11, 995], np.uint16).tofile(path),
}


def write_stand_ins(words):
    """Write, in the current folder, a stand-in for each thing that a command reads."""
    inputs = [word for before, word in zip(["", *words], words, strict=False) if before not in ("-o", "--out-dir")]
    for name in dict.fromkeys(word.rpartition("=")[2] for word in inputs):
        if name in STAND_INS:
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            STAND_INS[name](Path(name))
