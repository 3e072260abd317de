"""Encoding the parts of a chat export."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tok.base.errors import TokError, listed
from tok.base.messages import Wording, opt
from tok.base.units import counted
from tok.chat.encoder import Labelled, conversation_of
from tok.chat.screening import faults_of, note_unused_fields
from tok.corpus.split.corpus_stats import CorpusStats
from tok.corpus.split.rules import SIDES
from tok.pipeline.documents import NO_LABEL, TOO_LONG, Batch, Diagnostics, Document, Skip, Totals
from tok.shards.cutting import Shard
from tok.shards.export.encode_text import LOST, NORMALISED, EncodedBatch, Marks, StoringTask
from tok.shards.export.layout import ChatLayout
from tok.shards.export.packing import DTYPE, FIRST, LEARNED, ChatTotals, bare, learned
from tok.shards.runs import Array, EncodedDocuments
from tok.tokenizer.fast.bulk_encoder import Encoded

_QUOTES, _TRUNCATED, _LEFT_OUT, _TRIMMED = "quotes a special", "truncated", "not all printed", "trimmed by the template"
# The warning for each flaw, given how many conversations have it.
FLAWS: dict[str, Callable[[int], str]] = {
    _QUOTES: lambda count: Wording(
        f"Special tokens in a message stay plain text in {counted(count, 'conversation')} "
        f"({opt('allow_special', True)} gives their ids)"
    ),
    _TRUNCATED: lambda count: Wording(
        f"{opt('too_long', 'truncate')} cut the end off {counted(count, 'conversation')}"
    ),
    _LEFT_OUT: lambda count: (
        f"The template leaves out a message, a call, a tool or reasoning of {counted(count, 'conversation')}"
    ),
    _TRIMMED: lambda count: (
        f"The template drops some text, such as earlier turns' reasoning, of {counted(count, 'conversation')}"
    ),
}


@dataclass
class ChatPartEncoder(StoringTask):
    chat: ChatLayout
    marks: Marks
    skips_faults: bool

    def work(self, batch: Batch) -> EncodedBatch:
        result = EncodedBatch({}, batch.skipped, Diagnostics(), set(), CorpusStats.of(batch), {})
        for side in SIDES:
            rows = [(document, self._row(document, result)) for document in batch.side(side).values()]
            documents, kept = [each for each, row in rows if len(row)], [row for _, row in rows if len(row)]
            ids, lengths = np.concatenate([np.zeros(0, DTYPE), *kept]), np.array(list(map(len, kept)), np.int64)
            for document, change in self.chat.encoder.changes(documents, Encoded(bare(ids), lengths)):
                result.flaws.add(Skip(NORMALISED if change.only_normalised else LOST, document.place, str(change)))
            result.sides[side] = EncodedDocuments(ids, lengths), Totals.of(documents, len(ids))
            result.written[side] = documents
        return result

    def _labelled(self, document: Document, result: EncodedBatch) -> Labelled | None:
        with faults_of(document, result.skipped, skips_faults=self.skips_faults):
            labelled = self.chat.encoder.labelled(conversation_of(document))
            note_unused_fields([self.chat.encoder.template], document, result.skipped)
            return labelled
        return None

    def _row(self, document: Document, result: EncodedBatch) -> Array:
        """Empty for one that is skipped."""
        options, place, nothing = self.chat.options, document.place, np.zeros(0, DTYPE)
        if (labelled := self._labelled(document, result)) is None:
            return nothing
        row = self._marked(np.array(labelled.ids, DTYPE) | labelled.learned * LEARNED)
        length, is_long = f"{len(row):,} tokens", len(row) > (options.seq_len or len(row))
        if is_long and options.too_long == "stop":
            raise TokError(
                f"{place}: the conversation has {length}, and {opt('seq_len')} is {options.seq_len:,}. "
                f"Raise it, or use {opt('too_long', 'skip')} or {opt('too_long', 'truncate')}."
            )
        if is_long and options.too_long == "skip":
            result.skipped.add(Skip(TOO_LONG, place, length))
            return nothing
        row = row[: options.seq_len]
        row[:1] = bare(row[:1]) | FIRST  # nothing comes before it to learn it from
        if not learned(row).any():
            result.skipped.add(Skip(NO_LABEL, place, f"cut from {length}" if is_long else ""))
            return nothing
        flaws = {
            _QUOTES: labelled.quoted,
            _TRUNCATED: length if is_long else None,
            _LEFT_OUT: listed(labelled.omissions.lost, 3),
            _TRIMMED: listed(labelled.omissions.trimmed, 3),
        }
        for flaw, detail in flaws.items():
            if detail:
                result.flaws.add(Skip(flaw, place, detail))
        return row

    def _marked(self, row: Array) -> Array:
        """With --bos and --eos, unless the template has already put them there."""
        before = () if tuple(bare(row[:1])) == self.marks.before else self.marks.before
        after = () if tuple(bare(row[-1:])) == self.marks.after else self.marks.after
        return np.concatenate([np.array(before, DTYPE), row, np.array(after, DTYPE)])


def count(chat: ChatLayout, shards: list[Shard], totals: dict[str, Totals]) -> dict[str, ChatTotals]:
    """It also adds any padding to `totals`, whose tokens are those of the files."""
    counted, packed_to = {}, chat.options.seq_len if chat.options.pack else None
    for side in SIDES:
        own = [shard for shard in shards if shard.split == side]
        sequences = sum(len(shard.lengths()) for shard in own)
        fill = totals[side].tokens / (sequences * packed_to) if packed_to and sequences else None
        counted[side] = ChatTotals(sequences, sum(int(learned(ids).sum()) for each in own for ids in each.ids()), fill)
        totals[side].tokens = sum(shard.tokens for shard in own)
    return counted
