"""Tokenizes the input of the Explore page, and lays the tokens out as data for its component."""

import math
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import accumulate
from typing import TYPE_CHECKING, Any

import numpy as np

from tok.analysis.token_spelling import shown
from tok.base.errors import TokError, listed
from tok.base.pasted_ids import parse_ids
from tok.pipeline.conversation import Conversation, Message, Span
from tok.tokenizer.offsets.spans import Spans, locate, locate_decoded
from tok.tokenizer.tokenizer import Tokenizer

if TYPE_CHECKING:
    import pandas

PAGE_CHARACTERS = 10_000
MAX_CHARACTERS = 2_000_000


@dataclass(frozen=True)
class Tokenized:
    """A text with its tokens and their offsets."""

    tokenizer: Tokenizer
    text: str
    spans: Spans
    fidelity: str = "lossless"  # The other values are "normalises" and "loses text".
    message_spans: list[Span] | None = None  # In a chat, these characters came from the messages.
    loss_spans: list[Span] | None = None  # In a chat, these characters carry loss.
    loss_summary: str = ""

    @property
    def pages(self) -> int:
        return max(1, math.ceil(len(self.text) / PAGE_CHARACTERS))

    def page(self, number: int, *, with_pretokens: bool) -> dict[str, Any]:
        """Return one page of tokens as flat lists, with the counts of the whole text."""
        ids, byte_spans, char_spans = self.spans
        start = min(number, self.pages - 1) * PAGE_CHARACTERS
        end = start + PAGE_CHARACTERS if number + 1 < self.pages else len(self.text) + 1
        first, last = np.searchsorted(char_spans[:, 0], [start, end]).tolist()
        # A token that straddles two pages is shown whole on the first of them.
        if first:
            start = max(start, int(char_spans[first - 1, 1]))
        if last:
            end = max(end, int(char_spans[last - 1, 1]))
        text = self.text[start:end]

        pretoken_starts = None
        if with_pretokens and self.message_spans is None:
            pretoken_starts = _pretoken_starts(self.tokenizer, text, start)
        token_bytes = self.tokenizer.backend.token_bytes
        return {
            "about": f"{self.tokenizer.kind}, vocabulary size {self.tokenizer.vocab_size:,}",
            "text": text,
            "start": start,
            "first": first,
            "ids": ids[first:last],
            "bytes": byte_spans[first:last].ravel().tolist(),
            "chars": char_spans[first:last].ravel().tolist(),
            "hex": {str(token_id): token_bytes[token_id].hex(" ") for token_id in set(ids[first:last])},
            "changed": [] if self.fidelity == "lossless" else self._changed(first, last),
            "pretokenStarts": pretoken_starts,
            "messageSpans": self.message_spans,
            "lossSpans": self.loss_spans,
            "lossSummary": self.loss_summary,
            "fidelity": self.fidelity,
            "totals": {"tokens": len(ids), "bytes": len(self.text.encode()), "chars": len(self.text)},
        }

    def _changed(self, first: int, last: int) -> list[int]:
        """Return the positions on the page of the tokens that differ from the text that they stand for."""
        data = self.text.encode()
        token_bytes = self.tokenizer.backend.token_bytes
        rows = zip(self.spans.ids[first:last], self.spans.bytes[first:last].tolist(), strict=True)
        return [
            index
            for index, (token_id, (start, end)) in enumerate(rows)
            if token_bytes[token_id].strip() != data[start:end].strip() or self._drops_combining_mark(first + index)
        ]

    def _drops_combining_mark(self, index: int) -> bool:
        """Whether a combining mark or joiner after this token is dropped. It has no width, so its letter is flagged."""
        chars = self.spans.chars
        next_start = chars[index + 1, 0] if index + 1 < len(chars) else len(self.text)
        dropped = self.text[chars[index, 1] : next_start]
        return bool(dropped) and unicodedata.category(dropped[0]) in ("Mn", "Mc", "Me", "Cf")

    def to_frame(self) -> "pandas.DataFrame":
        import pandas

        ids, byte_spans, char_spans = self.spans
        backend = self.tokenizer.backend
        return pandas.DataFrame(
            {
                "tokenizer": self.tokenizer.name,
                "id": ids,
                "token": [shown(backend, token_id) for token_id in ids],
                "hex": [backend.token_bytes[token_id].hex(" ") for token_id in ids],
                "byte_start": byte_spans[:, 0],
                "byte_end": byte_spans[:, 1],
                "char_start": char_spans[:, 0],
                "char_end": char_spans[:, 1],
            }
        )


@lru_cache(8)
def of_text(tokenizer: Tokenizer, text: str, allow_special: bool = False) -> Tokenized:
    if len(text) > MAX_CHARACTERS:
        raise TokError(
            f"Explore takes up to {MAX_CHARACTERS:,} characters. For more, add the text as a corpus and use Compare."
        )
    return _with_offsets(tokenizer, text, tokenizer.encode(text, allow_special=allow_special))


def of_chat(tokenizer: Tokenizer, messages: Sequence[Mapping[str, str]], *, add_generation_prompt: bool) -> Tokenized:
    """Tokenize a chat as an export would. What an export would refuse is still shown, with the reason."""
    from tok.chat import checking
    from tok.chat.encoder import ChatEncoder
    from tok.chat.loss import loss_mask, mask_spans
    from tok.chat.template import ChatTemplate
    from tok.chat.tracing import Tracing

    template = ChatTemplate.of(tokenizer)
    conversation = Conversation(tuple(Message(message["role"], message["content"]) for message in messages))
    conversation = checking.prepared(template, conversation)
    tracing = Tracing(template, conversation, prompt=add_generation_prompt, whitespace=True)
    ids = ChatEncoder(tokenizer, template).ids(tracing)
    tokenized = replace(_with_offsets(tokenizer, tracing.text, ids), message_spans=tracing.message_spans())
    try:
        mask = loss_mask(tracing, tokenized.spans.chars)
    except TokError as error:
        return replace(tokenized, loss_summary=error.message)
    summary = f"Tokens with loss: {mask.sum():,}" if mask.any() else "Only an assistant's message carries loss"
    if lost := checking.omissions_of(tracing).lost:
        summary += f"; the template leaves out {listed(lost, 3)}"
    return replace(tokenized, loss_spans=mask_spans(tokenized.spans.chars, mask), loss_summary=summary)


def of_ids(tokenizer: Tokenizer, typed: str) -> Tokenized:
    ids = parse_ids(typed)
    return Tokenized(tokenizer, tokenizer.decode(ids), locate_decoded(tokenizer.backend, ids))


def _with_offsets(tokenizer: Tokenizer, text: str, ids: list[int]) -> Tokenized:
    change = tokenizer.backend.round_trip_change(text.encode(), ids)
    if change is None:
        fidelity = "lossless"
    elif change.only_normalised:
        fidelity = "normalises"
    else:
        fidelity = "loses text"
    return Tokenized(tokenizer, text, locate(tokenizer.backend, text, ids), fidelity)


def _pretoken_starts(tokenizer: Tokenizer, text: str, start: int) -> list[int] | None:
    """Return where each pre-token starts, or None if the tokenizer has no pattern or changes the text first."""
    pretokens = tokenizer.backend.pretokens(text)
    if pretokens is None or b"".join(pretokens) != text.encode():
        return None
    lengths = (len(pretoken.decode(errors="ignore")) for pretoken in pretokens)
    return list(accumulate(lengths, initial=start))
