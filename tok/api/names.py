"""What a CORPUS or a TOKENIZER argument stands for."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from difflib import get_close_matches
from itertools import count
from pathlib import Path

from tok.base import placement
from tok.base.arguments import checked
from tok.base.errors import TokError
from tok.base.paths import permitted
from tok.base.units import quantity
from tok.corpus.corpus import Corpus, Location
from tok.corpus.sample import PARALLEL_SAMPLE, sample_folder
from tok.tokenizer import folders
from tok.tokenizer.formats.loading import MAIN_FILES, Hints, load_path
from tok.tokenizer.published import hub, reserved
from tok.tokenizer.tokenizer import Tokenizer
from tok.workspace import jobs, store

CorpusLike = Corpus | Location | Iterable[str]
TokenizerLike = Tokenizer | Location

_CUT = re.compile(r"(.+)@(-?\d[\w.]*)")
SAMPLES = {"sample": sample_folder, "parallel-sample": lambda: PARALLEL_SAMPLE}


@checked
def load(
    tokenizer: TokenizerLike,
    *,
    preset: str | None = None,
    pattern: str | None = None,
    special: Mapping[str, int] | None = None,
) -> Tokenizer:
    """Open a reserved name, a file or folder, a name in the workspace, or OWNER/NAME on the Hub, in that order.

    `TOKENIZER@N` cuts a BPE to N entries. `preset`, `pattern` and `special` say what a rank file does not.
    """
    if isinstance(tokenizer, Tokenizer):
        return tokenizer
    if not (name := os.fspath(tokenizer)):
        raise TokError(f"A tokenizer is a name, a path or a Tokenizer, not {tokenizer!r}.")
    hints = Hints(preset, pattern, dict(special or {}))
    if isinstance(tokenizer, str) and name in reserved.NAMES:
        hints.refuse_for(name)
        return reserved.load_known(name)
    if exists(name) and not (store.has("tokenizers", name) and _is_unrelated_folder(permitted(name))):
        return load_path(permitted(name), name, hints)
    if store.has("tokenizers", name):
        return load_path(store.folder("tokenizers", name), name, hints)
    if cut := _CUT.fullmatch(name):
        return load(cut[1], preset=preset, pattern=pattern, special=special).at_size(quantity(cut[2]))
    if hub.HUB_ID.fullmatch(name) and Path(name).name not in MAIN_FILES:
        return hub.load_hub(name, hints)
    advice = "Give a path, a saved name, a name such as gpt2, or OWNER/NAME on the Hub."
    if close := get_close_matches(name, [*reserved.NAMES, *store.names("tokenizers")], 1):
        advice = f"Did you mean {close[0]}?"
    raise TokError(f"There is no tokenizer {name!r}. {advice}")


def with_size_spelled_out(name: str) -> str:
    """`gpt2@1k` as `gpt2@1000`."""
    with suppress(TokError):
        if cut := _CUT.fullmatch(name):
            return f"{cut[1]}@{quantity(cut[2])}"
    return name


def exists(location: str) -> bool:
    return os.path.exists(permitted(location))  # noqa: PTH110 (Path.exists raises on a name that is too long)


def _is_unrelated_folder(path: Path) -> bool:
    return path.is_dir() and not any((path / name).exists() for name in MAIN_FILES)


def as_corpus(corpus: CorpusLike) -> Corpus:
    """With names replaced by what they stand for. An existing path comes first, and given options beat saved ones."""
    corpus = corpus if isinstance(corpus, Corpus) else Corpus(corpus)
    if not corpus.locations:
        return corpus
    locations, saved_options = [], []
    for location in corpus.locations:
        is_name = (location in SAMPLES or store.has("corpora", location)) and not exists(location)
        saved = saved_corpus(location) if is_name else store.SavedCorpus([location])
        locations += saved.sources
        saved_options.append(saved.options)
    if any(options != saved_options[0] for options in saved_options):
        raise TokError("A saved corpus with reading options of its own cannot be combined with other sources.")
    return Corpus(*locations, **{**saved_options[0], **corpus.options.changed()})


def saved_corpus(name: str) -> store.SavedCorpus:
    return store.SavedCorpus([str(SAMPLES[name]())]) if name in SAMPLES else store.corpus(name)


def check_name(kind: store.Kind, name: str) -> Path:
    if name in {"tokenizers": reserved.NAMES, "corpora": SAMPLES, "exports": ()}[kind]:
        raise TokError(f"{name!r} is a reserved name. Choose another, such as {name}-mine.")
    return store.folder(kind, name)


def _numbered_names(wanted: str) -> Iterator[str]:
    """`wanted` as a valid name, then with a number."""
    stem = re.sub(r"[^\w.+-]+", "-", wanted).strip(".-")[:30] or "untitled"
    candidates = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    return (name for name in candidates if name not in (*reserved.NAMES, *SAMPLES))


def free_name(kind: store.Kind, wanted: str) -> str:
    """One that neither a saved thing has, nor a running job is about to give."""
    promised = {job.context.get("name") for job in jobs.every() if job.is_active} if kind == "tokenizers" else ()
    return next(name for name in _numbered_names(wanted) if not store.has(kind, name) and name not in promised)


class Destination:
    """Where a new tokenizer goes, checked before the work that makes it. By default, the first free name."""

    def __init__(self, output_dir: Location | None, name: str | None, suggestion: str, *, force: bool) -> None:
        if output_dir is not None and name is not None:
            raise TokError("Give either -o for a folder or --name for the workspace, not both.")
        folder = check_name("tokenizers", name) if name else output_dir
        self._folder = None if folder is None else folders.check_free(folder, force=force)
        self._suggestion, self._force = suggestion, force

    def write(self, files: Mapping[str, bytes]) -> Path:
        if self._folder:
            return folders.write(self._folder, files, force=self._force)
        names = _numbered_names(self._suggestion)
        while True:  # only writing claims a name: another training may be about to take the same
            folder = store.folder("tokenizers", name := next(names))
            if not store.has("tokenizers", name) or placement.was_interrupted(folder):
                with suppress(placement.Occupied):
                    return folders.write(folder, files, force=False)


def short_name(location: str) -> str:
    """A word for a path, a glob or a Hub id, to build names from."""
    words = [part for part in re.split(r"[/\\]", location) if part not in ("", ".", "..", store.UPLOADS, *MAIN_FILES)]
    word = next((word for word in reversed(words) if not re.search(r"[*?\[]", word)), "corpus")
    return re.sub(r"(\.[A-Za-z]\w*)+$", "", word) or word
