"""Counting and removing exact duplicates: documents that repeat an earlier one.

To count them, the pass that encodes also hashes. To remove them, a pass ahead of it does, so that every part can still
be encoded alone. A stream can be read only once, but is read in order, and so loses its duplicates as it is read.
"""

import operator
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from tok.base import progress
from tok.base.files import digest, remove, write_file
from tok.corpus.conversations.roles import usual_role
from tok.corpus.split.rules import NO_SPLIT
from tok.corpus.split_corpus import SplitCorpus
from tok.kernels.jit import Words
from tok.pipeline.batch import Batch
from tok.pipeline.columns import starts_of
from tok.pipeline.conversation import Conversation
from tok.pipeline.executor import OnRead, Readable
from tok.pipeline.stages import Pipeline, Reduce
from tok.shards.export.filters.hash_files import HashFiles, WriteHashes
from tok.shards.export.filters.hashing import add_to_table, hashes_of, table_shape

DUPLICATE = "duplicate of an earlier document"
HASH_FOLDERS = "hashes-*"


@dataclass(frozen=True)
class HashDocuments:
    """Gives a batch its documents' hashes. It must see the batch as it was read."""

    groups: tuple[str, ...] | None  # those that are exported, or None for all; a copy in any other does not count
    holds_gil: bool  # as it does for conversations

    def __call__(self, batch: Batch) -> Batch:
        documents = batch.documents
        if documents.conversations is not None:
            documents = documents.with_texts([_identity(conversation) for conversation in documents.conversations])
        hashes = hashes_of(documents)
        hashes[~documents.groups.is_in(self.groups)] = 0
        return replace(batch, hashes=hashes)


def _identity(conversation: Conversation | None) -> bytes:
    """Spell all that bears on a conversation's ids and loss, in the same way whatever form its row had."""
    if conversation is None:  # a later stage refuses the row
        return b""
    shape: list[object] = [conversation.tools, conversation.variables]
    texts = []
    for message in conversation.messages:
        role, text = usual_role(message.role) or message.role, message.content or ""
        train = message.train if role == "assistant" else bool(message.train)
        shape += [role, len(text), train]
        if message.reasoning or message.tool_calls or message.masked or message.fields:
            shape += [message.reasoning, message.tool_calls, message.masked, message.fields]
        texts.append(text)
    return "".join([repr(shape), *texts]).encode(errors="surrogatepass")


@dataclass(frozen=True)
class Duplicates:
    """Finds the duplicates of a corpus, with files that outlast an interruption."""

    corpus: SplitCorpus
    hash_documents: HashDocuments
    files: HashFiles

    @staticmethod
    def open(corpus: SplitCorpus, groups: tuple[str, ...] | None, work: Path) -> "Duplicates":
        """Keep the hashes that an earlier attempt left in `work`, if they are of the same documents."""
        folder = work / HASH_FOLDERS.replace("*", digest(corpus.fingerprint, corpus.plan.keeps_conversations, groups))
        for earlier in work.glob(HASH_FOLDERS):
            if earlier != folder or corpus.fingerprint is None:
                remove(earlier)
        folder.mkdir(exist_ok=True)
        return Duplicates(corpus, HashDocuments(groups, corpus.plan.keeps_conversations), HashFiles(folder))

    def count(self) -> int:
        """Return how many documents repeat an earlier one."""
        return sum(map(len, self.files.repeats(self._hashed_parts())))

    def dropping_stage(self) -> "DropDuplicates":
        parts = self._hashed_parts()
        counts = np.array([self.files.count(part) for part in parts])
        bits = np.zeros(1 + counts.sum() // 8, np.uint8)
        for numbers in self.files.repeats(parts):
            np.add.at(bits, numbers // 8, (1 << numbers % 8).astype(np.uint8))
        path = self.files.folder / "repeats.bits"
        write_file(path, bits.data)
        return DropDuplicates(path, tuple(starts_of(counts).tolist()))

    def stream_without_duplicates(self) -> Readable:
        [stream] = self.corpus.parts
        return _DeduplicatedStream(stream, self.hash_documents, self.files.folder)

    def _hashed_parts(self) -> list[int]:
        """Hash the parts that have no file yet, and return the indices of all."""
        if missing := [part for part in self.corpus.parts if not self.files.has(part.index)]:
            pipeline = Pipeline([self.hash_documents], WriteHashes(self.files, Reduce(len, operator.add)))
            list(replace(self.corpus, split=NO_SPLIT).run(pipeline, "Looking for duplicates", missing))
        progress.report("Comparing the documents' hashes")
        return [part.index for part in self.corpus.parts]


@dataclass(frozen=True)
class DropDuplicates:
    path: Path  # of a file with one bit for each document of the corpus, which is set for a duplicate
    earlier_documents: tuple[int, ...]  # for each part, those of all parts before it

    def __call__(self, batch: Batch) -> Batch:
        if not len(batch):
            return batch
        numbers = self.earlier_documents[batch.part] + batch.positions
        first_byte, last_byte = numbers[0] // 8, numbers[-1] // 8
        stored = np.fromfile(self.path, np.uint8, last_byte + 1 - first_byte, offset=first_byte)
        is_duplicate = np.unpackbits(stored, bitorder="little")[numbers - 8 * first_byte]
        return batch.without(is_duplicate.astype(bool), DUPLICATE)


@dataclass(frozen=True)
class _DeduplicatedStream:
    stream: Readable
    hash_documents: HashDocuments
    folder: Path
    index = size = 0
    is_portable = False

    def batches(self, batch_bytes: int, on_read: OnRead, *, compiled: bool) -> Iterator[Batch]:
        seen = _GrowingSet(self.folder)
        for batch in self.stream.batches(batch_bytes, on_read, compiled=compiled):
            hashes = self.hash_documents(batch).hashes
            assert hashes is not None
            yield batch.without(seen.add(hashes), DUPLICATE)


class _GrowingSet:
    """A set of hashes in a mapped file, so that the system can take its memory back."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._count = 0
        self._table = np.zeros(table_shape(0), np.uint64)

    def add(self, hashes: Words) -> np.ndarray:
        """Add the hashes in order, and return for each whether the set already had it."""
        shape = table_shape(self._count + len(hashes))
        if shape[0] > len(self._table):
            with tempfile.TemporaryFile(dir=self._folder) as file:
                larger = np.memmap(file, np.uint64, "w+", shape=shape)
            add_to_table(larger, self._table)
            self._table = larger
        is_repeat = add_to_table(self._table, hashes)
        self._count += int(np.count_nonzero(~is_repeat))
        return is_repeat
