"""The interface of a shard format. By default a shard is bare little-endian ids, each document after a separator."""

import json
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tok.base.errors import TokError
from tok.base.limits import UINT16_VOCAB_SIZE
from tok.base.messages import Wording, opt
from tok.base.units import counted
from tok.options.exporting import ShardOptions
from tok.pipeline.columns import Array
from tok.pipeline.documents import Totals
from tok.shards.cutting import Shard
from tok.shards.manifest import SHARDS_FOLDER, ShardFile
from tok.tokenizer.tokenizer import Tokenizer

Chunk = bytes | memoryview
Files = Iterable[tuple[str, Iterable[Chunk]]]
ShardSizes = dict[str, dict[Path, int]]  # each split's shards, with their tokens

DEFAULT_SHARD_TOKENS = 100_000_000
UNCUT = 1 << 62  # a shard size that no split reaches


@dataclass(frozen=True)
class ExportInfo:
    """What a format needs to know of an export, to name its files and to tell the trainer how to read them."""

    folder: Path
    options: ShardOptions
    dtype: np.dtype
    vocab_size: int
    boundary_id: int
    totals: dict[str, Totals]
    open_tokenizer: Callable[[], Tokenizer]  # called only on demand, since it takes up to a second
    group_folder: str = ""  # where each group has shards of its own
    longest: int = 0  # the tokens of the longest conversation, where the manifest records them

    @cached_property
    def tokenizer(self) -> Tokenizer:
        return self.open_tokenizer()

    @property
    def prefix(self) -> str:
        return self.options.prefix

    @property
    def shards(self) -> Path:
        return self.folder / SHARDS_FOLDER / self.group_folder

    @property
    def sequence_length(self) -> int:
        """A length that holds every conversation."""
        return self.options.seq_len or self.longest

    @property
    def padded_size(self) -> int:
        """The vocabulary size, rounded up to a multiple of 128."""
        return math.ceil(self.vocab_size / 128) * 128

    @property
    def is_gpt2(self) -> bool:
        """Whether the ids are GPT-2's. The size alone does not tell, since people copy it to suit GPT-2's trainers."""
        return self.vocab_size == 50257 and self.tokenizer.backend.vocab.get("Ġgazed") == 50255

    @property
    def has_tokenizer_json(self) -> bool:
        """Whether there is a tokenizer.json, the only kind of file that every version of transformers opens."""
        return not self.tokenizer.backend.why_no_json

    @property
    def has_gaps(self) -> bool:
        """Whether some ids are unused. Trainers size the model by `len(tokenizer)`, which is then too small."""
        return len(self.tokenizer.backend.vocab) < self.vocab_size


class StoredShard(NamedTuple):
    """A shard on disk, opened for reading. It holds no file open, and can be pickled for another process."""

    format: str
    dtype: np.dtype
    tokens: int
    ids: Callable[[int, int], Array]
    lengths: Array | None = None  # where the format records its documents
    loss_mask: Callable[[int, int], Array] | None = None  # where it says which tokens carry loss
    seq_lengths: Callable[[int], Array] | None = None  # where a row is packed: the lengths of the documents in it


class Trainer(ABC):
    """A program that reads an export, and what it has to be told."""

    trainer: str  # its name
    blends = False  # it reads the shards of several groups by weight

    def trainer_of(self, export: ExportInfo) -> str:
        """Return the name of the trainer that the lines for this export are written for."""
        return self.trainer

    @abstractmethod
    def configuration(self, export: ExportInfo, written: ShardSizes) -> str:
        """Return the lines to paste into the trainer's command or configuration."""

    def edits(self, export: ExportInfo, written: ShardSizes) -> list[str]:
        """Return sentences on what has to change in the trainer for this export."""
        return []


class Format(Trainer):
    """The files that one trainer reads. To add a format, subclass this and list it in `FORMATS`."""

    name: str
    summary: str
    separator_after = False  # whether the document separator follows each document, or precedes it
    whole_documents = False  # whether a shard must end where a document does
    evens_last_shards = False  # for a loader that needs a whole batch from every shard
    holds_bare_ids = True  # its first file is `header` and then the ids
    packs = False  # it can hold sequences of several documents
    pads = False  # such sequences are padded to their full length, and a mask says where
    wide_dtype = "<u4"
    reads_wide_ids = True
    eos_advice: str | None = None  # for a trainer that takes EOS for the separator: how to give it another {id}

    def dtype(self, vocab_size: int) -> np.dtype:
        return np.dtype("<u2" if vocab_size <= UINT16_VOCAB_SIZE else self.wide_dtype)

    def check(self, prefix: str, shard_tokens: int | None, dtype: np.dtype) -> None:
        """Refuse what the trainer could not read."""

    def tokenizer_warnings(self, tokenizer: Tokenizer) -> list[str]:
        """Return the warnings that follow from the tokenizer alone, and so can be given before any work starts."""
        return []

    def header(self, tokens: int, dtype: np.dtype) -> bytes:
        return b""

    def shard_size(self, shard_tokens: int | None) -> int:
        """Return the tokens per shard, as far as that is known before the total is."""
        return shard_tokens or DEFAULT_SHARD_TOKENS

    def cuts(self, tokens: int, shard_tokens: int | None) -> Sequence[int]:
        """Return the positions at which a split of so many tokens is cut into shards."""
        size = self.shard_size(shard_tokens)
        cuts = range(size, tokens, size)
        if self.evens_last_shards and 0 < len(cuts) < 1_000_000 and 2 * (tokens - cuts[-1]) < size:
            return [*cuts[:-1], (cuts[-1] - size + tokens + 1) // 2]  # a short last shard shares with its neighbour
        return cuts

    @abstractmethod
    def files(self, shard: Shard, export: ExportInfo) -> Files:
        """Return the names and contents of a shard's files: first the file of ids, then any indexes."""

    def shared_files(self, export: ExportInfo, shards: list[ShardFile]) -> dict[str, bytes]:
        """Return, by name, the files that belong to these written shards as a whole."""
        return {}

    def warnings(self, export: ExportInfo, shards: list[Shard]) -> list[str]:
        return []

    def other_trainers(self, export: ExportInfo) -> list[Trainer]:
        """Return the trainers that read these files too, each with lines of its own."""
        return []

    def open(self, path: Path, dtype: np.dtype | None) -> StoredShard | None:
        """Open a shard, if the file or those beside it show it to be of this format. Otherwise return None."""
        return None


def id_chunks(shard: Shard) -> Iterator[Chunk]:
    return (ids.data for ids in shard.ids())


def numbered_name(shard: Shard, export: ExportInfo, extension: str) -> str:
    return f"{export.prefix}_{shard.split}_{shard.index:06d}.{extension}"


def yaml_string(value: str | Path) -> str:
    return json.dumps(str(value), ensure_ascii=False)  # YAML would read an emoji's escape as two broken characters


def no_validation_warning(export: ExportInfo, consequence: str) -> list[str]:
    if export.totals["val"].tokens:
        return []
    return [Wording(f"Nothing is held out, {consequence}. Set {opt('val_frac')}.")]


def small_shard_warning(shards: list[Shard], needed: int, what: str) -> list[str]:
    smallest = min(shards, key=lambda shard: shard.tokens)
    if smallest.tokens > needed:
        return []
    return [f"A {smallest.split} shard holds only {counted(smallest.tokens, 'token')}, and {what}."]


def open_ids(format: str, path: Path, dtype: np.dtype, header: int = 0, lengths: Array | None = None) -> StoredShard:
    """Open a file of ids that follow a header of so many bytes, and check its size against `lengths`."""
    tokens, rest = divmod(path.stat().st_size - header, dtype.itemsize)
    if rest or tokens < 0:
        raise TokError(
            f"{path} does not hold a whole number of {dtype.name} ids: it is cut short, or its ids are of another type."
        )
    if lengths is not None and (lengths.sum() != tokens or (lengths < 0).any()):
        raise TokError(f"{path} holds {tokens:,} ids, but its index describes {lengths.sum():,}.")
    return StoredShard(format, dtype, tokens, partial(_mapped, path, dtype, header), lengths)


def _mapped(path: Path, dtype: np.dtype, header: int, start: int, end: int) -> Array:
    """Map just one range of a file, so that open files and mapped pages do not pile up over many shards."""
    if start == end:
        return np.zeros(0, dtype)
    return np.asarray(np.memmap(str(path), dtype, "r", header + start * dtype.itemsize, end - start))


def narrowing_advice(tokenizer: Tokenizer) -> str:
    """Say how to get a tokenizer whose ids fit 16 bits. A cut is advised only where `at_size` would make it."""
    backend = tokenizer.backend
    can_be_cut = backend.has_merges and not backend.shared_ids
    if can_be_cut and backend.bpe.smallest_size <= UINT16_VOCAB_SIZE:
        return f"Cut it with TOKENIZER@{min(backend.bpe.largest_size, UINT16_VOCAB_SIZE)}."
    return f"{tokenizer.name} cannot be cut to 65,536 tokens, so choose or train a tokenizer that has no more."
