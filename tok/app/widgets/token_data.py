"""What the Explore page shows of a text or a token."""

import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from tok.analysis.token_spelling import shown
from tok.base.errors import TokError, listed
from tok.base.pasted_ids import parse_ids
from tok.pipeline.conversation import Conversation, Message
from tok.tokenizer.offsets import spans as offsets
from tok.tokenizer.offsets.spans import Spans
from tok.tokenizer.tokenizer import Tokenizer
from tok.tokenizer.tokenizer_json.bpe import Node

if TYPE_CHECKING:
    import pandas

PAGE_CHARACTERS = 10_000
MOST_CHARACTERS = 2_000_000


@dataclass(frozen=True)
class Tokenized:
    tokenizer: Tokenizer
    text: str
    spans: Spans
    fidelity: str = "lossless"  # or "normalises", or "loses text"
    contents: list[tuple[int, int]] | None = None  # in a chat, the characters that came from messages
    learned: list[tuple[int, int]] | None = None  # and those that carry loss
    loss: str = ""  # in words

    @property
    def pages(self) -> int:
        return max(1, -(-len(self.text) // PAGE_CHARACTERS))

    def page(self, number: int, *, with_pieces: bool) -> dict[str, Any]:
        """One page of tokens, as flat lists, with the counts of the whole text."""
        start, (ids, spans, chars) = min(number, self.pages - 1) * PAGE_CHARACTERS, self.spans
        end = start + PAGE_CHARACTERS if number + 1 < self.pages else len(self.text) + 1
        first, last = np.searchsorted(chars[:, 0], [start, end]).tolist()
        start = int(chars[first - 1, 1].clip(start, None)) if first else start  # a token that began on the page before
        text = self.text[start : max(end, int(chars[last - 1, 1]) if last else 0)]
        surfaces = {token_id: self.tokenizer.backend.token_bytes[token_id] for token_id in set(ids[first:last])}
        return {
            "about": f"{self.tokenizer.kind}, vocabulary size {self.tokenizer.vocab_size:,}",
            "text": text,
            "start": start,
            "first": first,
            "ids": ids[first:last],
            "bytes": spans[first:last].ravel().tolist(),
            "chars": chars[first:last].ravel().tolist(),
            "hex": {str(token_id): surface.hex(" ") for token_id, surface in surfaces.items()},
            "changed": [] if self.fidelity == "lossless" else self._changed(first, last),
            "pieces": _piece_starts(self.tokenizer, text, start) if with_pieces and self.contents is None else None,
            "contents": self.contents,
            "learned": self.learned,
            "loss": self.loss,
            "fidelity": self.fidelity,
            "totals": {"tokens": len(ids), "bytes": len(self.text.encode()), "chars": len(self.text)},
        }

    def _changed(self, first: int, last: int) -> list[int]:
        data, surfaces = self.text.encode(), self.tokenizer.backend.token_bytes
        rows = zip(self.spans.ids[first:last], self.spans.bytes[first:last].tolist(), strict=True)
        return [
            index
            for index, (token_id, (start, end)) in enumerate(rows)
            if surfaces[token_id].strip() != data[start:end].strip() or self._loses_a_mark(first + index)
        ]

    def _loses_a_mark(self, index: int) -> bool:
        """A dropped mark or joiner has no width of its own in which to show as dropped, so its letter must say it."""
        chars = self.spans.chars
        gap = self.text[chars[index, 1] : chars[index + 1, 0] if index + 1 < len(chars) else None]
        return bool(gap) and unicodedata.category(gap[0]) in ("Mn", "Mc", "Me", "Cf")

    def to_frame(self) -> "pandas.DataFrame":
        import pandas

        (ids, spans, chars), surfaces = self.spans, self.tokenizer.backend.token_bytes
        return pandas.DataFrame(
            {
                "tokenizer": self.tokenizer.name,
                "id": ids,
                "token": [shown(self.tokenizer.backend, token_id) for token_id in ids],
                "hex": [surfaces[token_id].hex(" ") for token_id in ids],
                **dict(zip(("byte_start", "byte_end", "char_start", "char_end"), (*spans.T, *chars.T), strict=True)),
            }
        )


@lru_cache(8)
def of_text(tokenizer: Tokenizer, text: str, allow_special: bool = False) -> Tokenized:
    if len(text) > MOST_CHARACTERS:
        raise TokError(
            f"Explore takes up to {MOST_CHARACTERS:,} characters. For more, add the text as a corpus and use Compare."
        )
    return _located(tokenizer, text, tokenizer.encode(text, allow_special=allow_special))


def of_chat(tokenizer: Tokenizer, messages: Sequence[Mapping[str, str]], *, add_generation_prompt: bool) -> Tokenized:
    """As an export would write it. What an export would refuse is still shown, with the reason."""
    from tok.chat import checking
    from tok.chat.encoder import ChatEncoder
    from tok.chat.loss import loss_mask, mask_spans
    from tok.chat.template import ChatTemplate
    from tok.chat.tracing import Tracing

    template = ChatTemplate.of(tokenizer)
    typed = Conversation(tuple(Message(message["role"], message["content"]) for message in messages))
    tracing = Tracing(template, checking.prepared(template, typed), prompt=add_generation_prompt, whitespace=True)
    located = _located(tokenizer, tracing.text, ChatEncoder(tokenizer, template).ids(tracing), tracing.message_spans())
    try:
        learned = loss_mask(tracing, located.spans.chars)
    except TokError as error:
        return replace(located, loss=error.message)
    loss = f"Tokens with loss: {learned.sum():,}" if learned.any() else "Only an assistant's message carries loss"
    if lost := checking.omissions_of(tracing).lost:
        loss += f"; the template leaves out {listed(lost, 3)}"
    return replace(located, learned=mask_spans(located.spans.chars, learned), loss=loss)


def of_ids(tokenizer: Tokenizer, typed: str) -> Tokenized:
    ids = parse_ids(typed)
    return Tokenized(tokenizer, tokenizer.decode(ids), offsets.locate_decoded(tokenizer.backend, ids))


def _located(
    tokenizer: Tokenizer, text: str, ids: list[int], contents: list[tuple[int, int]] | None = None
) -> Tokenized:
    change = tokenizer.backend.round_trip_change(text.encode(), ids)
    fidelity = "lossless" if change is None else "normalises" if change.only_normalised else "loses text"
    return Tokenized(tokenizer, text, offsets.locate(tokenizer.backend, text, ids), fidelity, contents)


def _piece_starts(tokenizer: Tokenizer, text: str, start: int) -> list[int] | None:
    """None for a tokenizer that has no pattern, or that changes this text before it splits it."""
    pieces = tokenizer.backend.pretokens(text)
    if pieces is None or b"".join(pieces) != text.encode():
        return None
    return (start + np.cumsum([0, *(len(piece.decode(errors="ignore")) for piece in pieces)])).tolist()


@dataclass(frozen=True)
class Built:
    """A token, and the tokens that were merged to make it."""

    id: int
    text: str
    rank: int | None = None
    parts: list["Built"] = field(default_factory=list)


def merge_tree(tokenizer: Tokenizer, token_id: int) -> Built | None:
    """None for a tokenizer that has no merges."""
    backend = tokenizer.backend
    if not backend.has_merges:
        return None

    def built(node: Node) -> Built:
        return Built(node.id, shown(backend, node.id), node.rank, list(map(built, node.parts)))

    return built(tokenizer.backend.bpe.tree(token_id, tokenizer.id_to_token(token_id)))
