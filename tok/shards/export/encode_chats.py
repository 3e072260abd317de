"""The stages that turn conversations into ids and a loss mask."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from tok.base.errors import TokError, listed
from tok.base.messages import opt
from tok.chat.encoder import ChatEncoder, conversation_of
from tok.chat.screening import note_unused_fields
from tok.pipeline.batch import Batch
from tok.pipeline.diagnostics import NO_LABEL, TOO_LONG, Diagnostics
from tok.pipeline.documents import Document
from tok.pipeline.tokens import Tokens
from tok.shards.export import flaws
from tok.shards.export.encode_text import flag_changes
from tok.shards.export.layout import Separators

_NO_TOKENS = Tokens(np.zeros(0, np.int32), np.zeros(0, np.int64), np.zeros(0, bool))


@dataclass(frozen=True)
class EncodeChats:
    """Renders each conversation with the chat template, encodes it, and finds the tokens with loss."""

    encoder: ChatEncoder
    separators: Separators
    holds_gil = True

    def __call__(self, batch: Batch) -> Batch:
        batch, results = batch.map(partial(self._encode, batch.report.skipped))
        flag_changes(batch, self.encoder.changes(batch.documents))
        for row, (_, details) in enumerate(results):
            for flaw, detail in details.items():
                batch.flag(row, flaw, detail)
        return batch.with_tokens(Tokens.concatenated([_NO_TOKENS, *(tokens for tokens, _ in results)]))

    def _encode(self, diagnostics: Diagnostics, document: Document) -> tuple[Tokens, dict[str, str]]:
        """Return a conversation's tokens, and the details of each flaw that it has."""
        labelled = self.encoder.labelled(conversation_of(document))
        note_unused_fields([self.encoder.template], document, diagnostics)
        details = {
            flaws.QUOTES_SPECIAL: labelled.quoted,
            flaws.LEFT_OUT: listed(labelled.omissions.lost, 3),
            flaws.TRIMMED: listed(labelled.omissions.trimmed, 3),
        }
        tokens = self._with_separators(labelled.ids, labelled.loss_mask)
        return tokens, {flaw: detail for flaw, detail in details.items() if detail}

    def _with_separators(self, ids: list[int], loss_mask: np.ndarray) -> Tokens:
        """Add what --bos and --eos ask for, unless the template has already put it there."""
        before = () if tuple(ids[:1]) == self.separators.before else self.separators.before
        after = () if tuple(ids[-1:]) == self.separators.after else self.separators.after
        loss_mask = np.concatenate([np.zeros(len(before), bool), loss_mask, np.zeros(len(after), bool)])
        loss_mask[:1] = False  # nothing comes before the first token to predict it from
        return Tokens(np.array([*before, *ids, *after], np.int32), np.array([len(loss_mask)]), loss_mask)


@dataclass(frozen=True)
class LimitLength:
    """Applies --too-long to each conversation of more than `seq_len` tokens."""

    seq_len: int
    too_long: str

    def __call__(self, batch: Batch) -> Batch:
        lengths = batch.tokens.lengths
        is_long = lengths > self.seq_len
        if not is_long.any():
            return batch
        if self.too_long == "stop":
            row = int(is_long.argmax())
            raise TokError(
                f"{batch.documents.place(row)}: the conversation has {lengths[row]:,} tokens, and {opt('seq_len')} is "
                f"{self.seq_len:,}. Raise it, or use {opt('too_long', 'skip')} or {opt('too_long', 'truncate')}."
            )
        if self.too_long == "skip":
            return batch.without(is_long, TOO_LONG, lambda row: f"{lengths[row]:,} tokens")
        for row in np.flatnonzero(is_long).tolist():
            batch.flag(row, flaws.TRUNCATED, f"{lengths[row]:,} tokens")
        batch = batch.with_tokens(batch.tokens.truncated(self.seq_len))
        return batch.without(is_long & _has_no_loss(batch), NO_LABEL, lambda row: f"cut from {lengths[row]:,} tokens")


def drop_without_loss(batch: Batch) -> Batch:
    return batch.without(_has_no_loss(batch), NO_LABEL)


def _has_no_loss(batch: Batch) -> np.ndarray:
    return batch.tokens.count_in_each("loss_mask") == 0
