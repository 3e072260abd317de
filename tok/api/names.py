"""The names that new things get in the workspace, and where a new tokenizer is saved."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from itertools import count
from pathlib import Path

from tok.api.corpora import SAMPLES
from tok.base import staging
from tok.base.errors import TokError
from tok.base.redaction import without_login_or_query
from tok.options.tokenizer_files import SavingOptions
from tok.tokenizer import saving
from tok.tokenizer.io.loading import MAIN_FILES
from tok.tokenizer.published import reserved
from tok.tokenizer.tokenizer import Tokenizer
from tok.workspace import jobs, refs, store


def check_name(kind: store.Kind, name: str) -> Path:
    """Refuse a name that is reserved or not valid, and return the folder that it would have."""
    reserved_names = {"tokenizers": reserved.NAMES, "corpora": SAMPLES, "exports": ()}[kind]
    if name in reserved_names:
        raise TokError(f"{name!r} is a reserved name. Choose another, such as {name}-mine.")
    return store.folder(kind, name)


def numbered_names(wanted: str) -> Iterator[str]:
    """Yield `wanted` as a valid name, and then the same with -2, -3 and so on."""
    stem = re.sub(r"[^\w.+-]+", "-", wanted).strip(".-")[:30] or "untitled"
    for number in count(1):
        name = stem if number == 1 else f"{stem}-{number}"
        if name not in reserved.NAMES and name not in SAMPLES:
            yield name


def free_name(kind: store.Kind, wanted: str) -> str:
    """Return a name that nothing in the workspace has, and that no running job is about to give."""
    promised = promised_names() if kind == "tokenizers" else ()
    return next(name for name in numbered_names(wanted) if not store.has(kind, name) and name not in promised)


def promised_names() -> set[str]:
    """Return the names of the tokenizers that running jobs have yet to save."""
    training = (job for job in jobs.every() if job.is_active and job.step == 0)
    return {refs.first_name(job.new_tokenizer) for job in training if job.new_tokenizer}


def short_name(location: str) -> str:
    """Return one word for a path, a glob, a URL or a Hub id, to build a name from."""
    says_nothing = ("", ".", "..", store.UPLOADS, *MAIN_FILES)
    parts = re.split(r"[/\\]", without_login_or_query(location))
    words = [part for part in parts if part not in says_nothing and not re.search(r"[*?\[]", part)]
    word = words[-1] if words else "corpus"
    without_extensions = re.sub(r"(\.[A-Za-z]\w*)+$", "", word)
    return without_extensions or word


class Destination:
    """Where a new tokenizer will be saved. It is checked before the work that makes the tokenizer.

    With neither a folder nor a name, that is the workspace, under a free name made of the source and the suffix.
    """

    def __init__(self, options: SavingOptions, source: str, suffix: str = "") -> None:
        folder = check_name("tokenizers", options.name) if options.name else options.output_dir
        self._folder = None if folder is None else saving.check_free(folder, force=options.force)
        self._force = options.force
        self._suggestion = short_name(source) + suffix

    def write(self, files: Mapping[str, bytes]) -> Path:
        return self._place(lambda folder, force: saving.write(folder, files, force=force))

    def save(self, tokenizer: Tokenizer) -> Path:
        """Save a tokenizer, with its model if it has one."""
        return self._place(lambda folder, force: tokenizer.save(folder, force=force))

    def _place(self, write: Callable[[Path, bool], Path]) -> Path:
        if self._folder:
            return write(self._folder, self._force)
        names = numbered_names(self._suggestion)
        while True:  # only writing claims a name, since another training may be about to take the same one
            name = next(names)
            folder = store.folder("tokenizers", name)
            if not store.has("tokenizers", name) or staging.was_interrupted(folder):
                with suppress(staging.FolderInUse):
                    return write(folder, False)
