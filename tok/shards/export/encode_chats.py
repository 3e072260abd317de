"""The stages that turn conversations into ids and a loss mask."""

from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import numpy as np

from tok.base.errors import TokError, listed
from tok.base.messages import opt
from tok.chat.encoder import ChatEncoder, conversation_of
from tok.chat.rendered import RenderedChat
from tok.chat.screening import note_unused_fields
from tok.pipeline.batch import Batch
from tok.pipeline.columns import starts_of
from tok.pipeline.diagnostics import NO_LABEL, TOO_LONG, Diagnostics
from tok.pipeline.documents import Document
from tok.pipeline.tokens import Tokens
from tok.shards.export import flaws
from tok.shards.export.encode_text import flag_changes
from tok.shards.export.layout import Separators
from tok.tokenizer.fast.bulk_encoder import Encoded
from tok.tokenizer.tokenizer_json.engine import Ids


@dataclass(frozen=True)
class EncodeChats:
    """Renders each conversation with the chat template, encodes it, and finds the tokens with loss."""

    encoder: ChatEncoder
    separators: Separators
    holds_gil = True

    def __call__(self, batch: Batch) -> Batch:
        batch, chats = batch.map(partial(self._render, batch.report.skipped))
        batch, chats, encoded = self._encode(batch, chats)
        loss_mask, changed_rows = self.encoder.masker.masks(chats, encoded)
        changes = self.encoder.changes(batch.documents.take(np.array(changed_rows, np.int64)))
        flag_changes(batch, ((changed_rows[index], change) for index, change in changes))
        for row, chat in enumerate(chats):
            if chat.first_quote:
                batch.flag(row, flaws.QUOTES_SPECIAL, chat.first_quote)
            if chat.omissions.lost:
                batch.flag(row, flaws.LEFT_OUT, listed(chat.omissions.lost, 3))
            if chat.omissions.trimmed:
                batch.flag(row, flaws.TRIMMED, listed(chat.omissions.trimmed, 3))

        tokens = Tokens(encoded.ids, encoded.lengths, loss_mask)
        tokens = _with_separator(tokens, self.separators.before, at_end=False)
        tokens = _with_separator(tokens, self.separators.after, at_end=True)
        first_tokens = starts_of(tokens.lengths)[tokens.lengths > 0]
        tokens.columns()["loss_mask"][first_tokens] = False  # nothing comes before them to predict them from
        return batch.with_tokens(tokens)

    def _render(self, diagnostics: Diagnostics, document: Document) -> RenderedChat:
        chat = self.encoder.render(conversation_of(document))
        note_unused_fields([self.encoder.template], document, diagnostics)
        return chat

    def _encode(self, batch: Batch, chats: list[RenderedChat]) -> tuple[Batch, list[RenderedChat], Encoded]:
        """Return the rows that could be encoded, their conversations and their ids."""
        with suppress(TokError):
            return batch, chats, self.encoder.encode_rendered(batch.documents, chats)

        # They are encoded again one at a time, so that --on-error decides about each row at fault.
        in_order = iter(chats)

        def encode_next(_: Document) -> tuple[RenderedChat, Ids]:
            chat = next(in_order)
            return chat, self.encoder.encode_alone(chat)

        batch, results = batch.map(encode_next)
        return batch, [chat for chat, _ in results], Encoded.of([ids for _, ids in results])


def _with_separator(tokens: Tokens, separator: tuple[int, ...], *, at_end: bool) -> Tokens:
    """Add the one id that --bos or --eos asks for, unless the template has already put it there."""
    if not separator:
        return tokens
    [token_id] = separator
    edges = np.cumsum(tokens.lengths) if at_end else starts_of(tokens.lengths)
    has_tokens = tokens.lengths > 0
    lacks_it = ~has_tokens
    lacks_it[has_tokens] = tokens.ids[edges[has_tokens] - at_end] != token_id
    ids = np.insert(tokens.ids, edges[lacks_it], token_id)
    loss_mask = np.insert(tokens.columns()["loss_mask"], edges[lacks_it], False)
    return Tokens(ids, tokens.lengths + lacks_it, loss_mask)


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
