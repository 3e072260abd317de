"""A conversation's ids, as transformers' `apply_chat_template` gives them, and the ones that carry loss."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple, cast

import numpy as np

from tok.base.errors import TokError
from tok.base.files import digest
from tok.base.messages import opt, quoted
from tok.chat.batch_masks import BatchMasker
from tok.chat.checking import Omissions
from tok.chat.loss import Mask
from tok.chat.rendered import RenderedChat, quotes_of, render_chat, trace_chat
from tok.chat.template import ChatTemplate
from tok.chat.tracing import Tracing
from tok.pipeline.columns import starts_of
from tok.pipeline.conversation import Conversation, Span
from tok.pipeline.documents import Document, Documents
from tok.tokenizer.backends.text_changes import Change
from tok.tokenizer.fast.bulk_encoder import BulkEncoder, Encoded
from tok.tokenizer.fast.lazy_encoder import SMALL_BYTES, LazyEncoder
from tok.tokenizer.offsets.spans import Positions, locate
from tok.tokenizer.tokenizer import Tokenizer
from tok.tokenizer.tokenizer_json.engine import Ids


class Labelled(NamedTuple):
    text: str
    ids: list[int]
    loss_mask: Mask
    chars: Positions  # of each token
    quoted: str | None  # the first special token whose string is in a message
    omissions: Omissions


@dataclass
class ChatEncoder:
    """Encodes conversations. It can stand in for a `BulkEncoder`, over documents that `ScreenChats` has rendered."""

    tokenizer: Tokenizer
    template: ChatTemplate
    allow_special: bool = False
    corpus_bytes: int = sys.maxsize  # A small corpus does not repay loading the kernels.
    may_lose_text = True

    @property
    def fingerprint(self) -> str:
        return digest(self.tokenizer.sha256, self.template.fingerprint, self.allow_special)

    @cached_property
    def masker(self) -> BatchMasker:
        return BatchMasker(self.tokenizer.backend)

    @cached_property
    def _for_rendered_text(self) -> LazyEncoder:
        return LazyEncoder(self.tokenizer.backend, True, self.corpus_bytes)

    @cached_property
    def _for_plain_text(self) -> BulkEncoder:
        return BulkEncoder(self.tokenizer.backend)

    def labelled(self, conversation: Conversation) -> Labelled:
        """Trace one conversation in full, and encode it with the tokenizer's library."""
        chat = trace_chat(self.template, conversation, allow_special=self.allow_special, with_loss=True)
        ids = self._ids(chat.text, chat.quotes)
        chars = locate(self.tokenizer.backend, chat.text, ids).chars
        return Labelled(chat.text, ids, chat.loss.mask(*chars.T), chars, chat.first_quote, chat.omissions)

    def ids(self, tracing: Tracing) -> list[int]:
        return self._ids(tracing.text, [] if self.allow_special else quotes_of(tracing))

    def render(self, conversation: Conversation) -> RenderedChat:
        return render_chat(self.template, conversation, allow_special=self.allow_special, with_loss=True)

    def encode(self, documents: Documents) -> Encoded:
        conversations = () if documents.conversations is None else documents.conversations
        chats = [conversation.rendered[self.template.fingerprint] for conversation in conversations]
        return self.encode_rendered(documents, chats)

    def check(self, document: Document) -> None:
        self.encode_alone(cast(Any, document.conversation).rendered[self.template.fingerprint])

    def encode_rendered(self, documents: Documents, chats: Sequence[RenderedChat]) -> Encoded:
        """Encode the rendered text of each document. Those that quote no special token are encoded all at once."""
        if not chats:
            return Encoded.of([])
        encoded = self._for_rendered_text.encode(_with_texts(documents, [chat.text.encode() for chat in chats]))
        if not (quoting_rows := [row for row, chat in enumerate(chats) if chat.quotes]):
            return encoded
        rows = encoded.rows()
        for row in quoting_rows:
            try:
                rows[row] = self.encode_alone(chats[row])
            except TokError as error:
                raise TokError(f"{documents.place(row)}: {quoted(error)}") from None
        return Encoded.of(rows)

    def encode_alone(self, chat: RenderedChat) -> Ids:
        """Encode one rendered conversation with the tokenizer's library."""
        return np.array(self._ids(chat.text, chat.quotes), np.int32)

    def changes(self, documents: Documents, encoded: Encoded | None = None) -> Iterator[tuple[int, Change]]:
        """Yield the rows whose text does not decode to itself, with how each changes.

        Only the messages' own text is tried, since decoders put spaces around a template's special tokens.
        """
        if documents.total_bytes > SMALL_BYTES:
            encoder = self._for_plain_text
        else:  # A few rows do not repay the memory of a second fast encoder.
            encoder = BulkEncoder(self.tokenizer.backend, compiled=False)
        if len(documents) and encoder.may_lose_text:
            yield from encoder.changes(documents, encoder.encode(documents))

    def _ids(self, text: str, quotes: Sequence[Span]) -> list[int]:
        """Encode a rendered text with special tokens matched, except in `quotes`, where a message spells one."""
        bounds = [0, *(edge for span in quotes for edge in span), len(text)]
        pieces = [text[start:end] for start, end in pairwise(bounds)]
        ids = self.tokenizer.encode(pieces[0], allow_special=True)
        for index, piece in enumerate(pieces[1:]):  # quoted strings and what follows them, by turns
            ids += self._continued(piece, allow_special=index % 2 == 1)
        return ids

    def _continued(self, text: str, *, allow_special: bool) -> list[int]:
        """Encode the middle of a text. It follows a line end here, or SentencePiece would put a space before it."""
        lead = self.tokenizer.encode("\n")
        ids = self.tokenizer.encode(f"\n{text}", allow_special=allow_special)
        if ids[: len(lead)] == lead:
            return ids[len(lead) :]
        return self.tokenizer.encode(text, allow_special=allow_special)


def _with_texts(documents: Documents, texts: list[bytes]) -> Documents:
    sizes = np.fromiter(map(len, texts), np.int64, len(texts))
    data = np.frombuffer(b"".join(texts), np.uint8)
    return replace(documents, data=data, starts=starts_of(sizes), sizes=sizes, is_packed=False)


def conversation_of(document: Document) -> Conversation:
    if document.conversation is None:
        raise TokError(f"This is plain text, and {opt('chat', True)} takes only conversations.")
    return document.conversation
