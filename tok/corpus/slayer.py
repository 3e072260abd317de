"""The reading and splitting rules of the Slayer preparation script, which `tok prepare` follows."""

import random
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tok.base import progress
from tok.base.errors import TokError
from tok.base.files import digest
from tok.base.messages import opt
from tok.base.paths import permitted
from tok.base.redaction import printable
from tok.base.units import counted
from tok.corpus.corpus import Corpus
from tok.corpus.parts import Part
from tok.corpus.plan import Plan
from tok.corpus.readers.plain import CR_AS_LF, with_lf
from tok.corpus.readers.records import FileReading, Row
from tok.corpus.sources.listing import File
from tok.corpus.sources.storage import opened
from tok.corpus.sources.streams import OnRead
from tok.corpus.split.rules import Split
from tok.options.reading import ReadingOptions
from tok.pipeline.diagnostics import Diagnostics, Place, note
from tok.pipeline.documents import Documents

_FILES_A_PART = 256


@dataclass(frozen=True)
class SplitByFile(Split):
    """Holds out whole files. Each file's group is the name of its split."""

    by: str = "file"

    def cuts(self, documents: Documents) -> NDArray[np.int64]:
        is_held_out = documents.groups.is_in({"val"})
        return np.where(is_held_out, 0, documents.sizes)


@dataclass(frozen=True)
class StrippedFiles:
    """A source that yields each file as one document, without the white space at its ends."""

    files: tuple[File, ...]

    def rows(self, options: ReadingOptions, on_read: OnRead, compiled: bool) -> Iterator[Row]:
        for file in self.files:
            reading = FileReading(printable(file.path), file.group, options)
            reading.check_size(file.size or 0)
            with opened(file) as stream:
                data = stream.read()
            text = data.decode(errors="replace")
            if "\ufffd" in text and (replaced := text.count("\ufffd") - data.count("\ufffd".encode())):
                progress.warn(
                    f"{reading.file} is not valid UTF-8: U+FFFD replaces {counted(replaced, 'bad sequence')}."
                )
            on_read(file.size or 0)
            if returns := text.count("\r"):
                yield note(CR_AS_LF, Place(reading.file), returns)
            yield reading.document(with_lf(text).strip(), Place(reading.file))


def plan_by_file(folder: Path, split: SplitByFile) -> Plan:
    if not folder.is_dir():
        raise TokError(f"{opt('raw_dir', str(folder))} is not a folder.")
    paths = sorted(permitted(path) for path in folder.rglob("*.txt") if path.is_file())
    if len(paths) < 2:
        raise TokError(f"{folder} has {len(paths)} *.txt files, and it takes two: one to train on and one to hold out.")
    random.Random(split.seed).shuffle(paths)
    held_out = set(paths[: max(1, int(len(paths) * split.val_frac))])
    files = [
        File(str(path), path.stat().st_size, str(path.stat().st_mtime_ns), "val" if path in held_out else "train")
        for path in sorted(paths)
    ]
    chunks = [tuple(files[first : first + _FILES_A_PART]) for first in range(0, len(files), _FILES_A_PART)]
    parts = [
        Part(StrippedFiles(chunk), ReadingOptions(), sum(file.size or 0 for file in chunk), index)
        for index, chunk in enumerate(chunks)
    ]
    return Plan(Corpus(folder), files, parts, Diagnostics(), digest("slayer", files))
