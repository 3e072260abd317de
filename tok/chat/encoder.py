"""A conversation's ids, as transformers' `apply_chat_template` gives them, and the ones that carry loss."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tok.base.encoding_path import EncodingPath
from tok.base.errors import TokError
from tok.base.files import digest
from tok.base.messages import opt, quoted
from tok.chat import checking
from tok.chat.checking import Omissions
from tok.chat.loss import Mask, loss_mask
from tok.chat.template import ChatTemplate
from tok.chat.tracing import Tracing
from tok.pipeline.conversation import Conversation, Span
from tok.pipeline.documents import Document, Documents
from tok.tokenizer.backends.text_changes import Change
from tok.tokenizer.fast.bulk_encoder import BulkEncoder, Encoded
from tok.tokenizer.offsets.spans import Positions, locate
from tok.tokenizer.tokenizer import Tokenizer

CHAT_PATH = EncodingPath(False, "a chat template prints special tokens.")


class Labelled(NamedTuple):
    text: str
    ids: list[int]
    loss_mask: Mask
    chars: Positions  # of each token
    quoted: str | None  # the first special token whose string is in a message
    omissions: Omissions


@dataclass
class ChatEncoder:
    """It can stand in for a `BulkEncoder`, over documents that were read as conversations."""

    tokenizer: Tokenizer
    template: ChatTemplate
    allow_special: bool = False
    may_lose_text = True

    @property
    def fingerprint(self) -> str:
        return digest(self.tokenizer.sha256, self.template.fingerprint, self.allow_special)

    @cached_property
    def _plain(self) -> BulkEncoder:
        return BulkEncoder(self.tokenizer.backend)

    def labelled(self, conversation: Conversation) -> Labelled:
        tracing = Tracing(self.template, checking.prepared(self.template, conversation))
        omissions, ids = checking.check(tracing), self.ids(tracing)
        chars = locate(self.tokenizer.backend, tracing.text, ids).chars
        first_quote = next((tracing.text[start:end] for start, end in self._quotes(tracing)), None)
        return Labelled(tracing.text, ids, loss_mask(tracing, chars), chars, first_quote, omissions)

    def ids(self, tracing: Tracing) -> list[int]:
        """The template's special tokens are special. Their strings inside a message are plain text."""
        bounds = [0, *(edge for span in self._quotes(tracing) for edge in span), len(tracing.text)]
        pieces = [tracing.text[start:end] for start, end in pairwise(bounds)]
        ids = self.tokenizer.encode(pieces[0], allow_special=True)
        for index, piece in enumerate(pieces[1:]):  # quoted strings and what follows them, by turns
            ids += self._continued(piece, allow_special=index % 2 == 1)
        return ids

    def _continued(self, text: str, *, allow_special: bool) -> list[int]:
        """SentencePiece puts a space at the start of a text, so the middle of one is encoded after a line end."""
        lead = self.tokenizer.encode("\n")
        ids = self.tokenizer.encode(f"\n{text}", allow_special=allow_special)
        if ids[: len(lead)] == lead:
            return ids[len(lead) :]
        return self.tokenizer.encode(text, allow_special=allow_special)

    def _quotes(self, tracing: Tracing) -> list[Span]:
        if self.allow_special or not tracing.quotes_special_tokens:
            return []
        checking.refuse_hidden_quotes(tracing)
        return tracing.quoted_spans()

    def encode(self, documents: Documents) -> Encoded:
        """Of documents that `screening` has let through."""
        rows = []
        for document in documents:
            try:
                tracing = Tracing(self.template, checking.prepared(self.template, conversation_of(document)))
                rows.append(np.array(self.ids(tracing), np.int32))
            except TokError as error:
                raise TokError(f"{document.place}: {quoted(error)}") from None
        return Encoded.of(rows)

    def changes(self, documents: Documents, encoded: Encoded | None = None) -> Iterator[tuple[int, Change]]:
        """Of the messages' own text, since decoders put spaces around a template's specials."""
        if self._plain.may_lose_text:
            yield from self._plain.changes(documents, self._plain.encode(documents))


def conversation_of(document: Document) -> Conversation:
    if document.conversation is None:
        raise TokError(f"This is plain text, and {opt('chat', True)} takes only conversations.")
    return document.conversation
