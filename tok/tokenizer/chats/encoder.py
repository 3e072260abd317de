"""A conversation's ids, as transformers' `apply_chat_template` gives them, and the ones that carry loss."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import orjson
from numpy.typing import NDArray

from tok.base.encoding_path import EncodingPath
from tok.base.errors import TokError
from tok.base.files import digest
from tok.tokenizer.chats import template
from tok.tokenizer.chats.template import Message, Spans
from tok.tokenizer.chats.tracing import Tracing
from tok.tokenizer.chats.turns import Turns
from tok.tokenizer.compiled.bulk_encoder import BulkEncoder, Encoded
from tok.tokenizer.families.changes import Change
from tok.tokenizer.offsets.spans import Positions, locate
from tok.tokenizer.tokenizer import Tokenizer

if TYPE_CHECKING:
    from tok.corpus.documents import Document

Mask = NDArray[np.bool_]

CHAT_PATH = EncodingPath(False, "a chat template prints special tokens.")


class Labelled(NamedTuple):
    text: str
    ids: list[int]
    learned: Mask
    chars: Positions  # of each token
    quoted: str | None  # the first special whose string is in a message
    is_whole: bool  # the template printed every message, with its reasoning, and any tools


@dataclass
class ChatEncoder:
    """It can stand in for a `BulkEncoder`, over documents that were read as conversations."""

    tokenizer: Tokenizer
    allow_special: bool = False
    may_lose_text = True

    def __post_init__(self) -> None:
        template.template_of(self.tokenizer)

    @property
    def fingerprint(self) -> str:
        """Of all that decides its ids, besides the vocabulary."""
        return digest(self.tokenizer.config)

    @cached_property
    def _specials(self) -> re.Pattern[str]:
        longest_first = sorted(filter(None, self.tokenizer.family.specials), key=len, reverse=True)
        return re.compile("|".join(map(re.escape, longest_first)) or "(?!)")

    @cached_property
    def _plain(self) -> BulkEncoder:
        return BulkEncoder(self.tokenizer.family)

    def labelled(self, messages: Sequence[Message], tools: Any = None) -> Labelled:
        tracing = Tracing(template.renderer(self.tokenizer), messages, tools, self._specials)
        ids, quoted = self._ids(tracing)
        chars = locate(self.tokenizer.family, tracing.text, ids).chars
        learned = overlapping(chars, self._spans(tracing, messages, tools))
        printed = {number for _, number in tracing.places}
        is_whole = all(number in printed or tracing.marks[number].quoted for number in tracing.kept)
        is_whole &= not tools or "tools" in template.template_of(self.tokenizer)
        return Labelled(tracing.text, ids, learned, chars, quoted, is_whole)

    def _spans(self, tracing: Tracing, messages: Sequence[Message], tools: Any) -> Spans:
        has_prompt = "add_generation_prompt" in template.template_of(self.tokenizer)
        return template.tagged_spans(self.tokenizer, messages, tools, tracing.text) or (
            Turns(tracing, self._specials, has_prompt=has_prompt).spans()
        )

    def _ids(self, tracing: Tracing) -> tuple[list[int], str | None]:
        quoted = [(at, special) for at, number in tracing.places if (special := tracing.marks[number].quoted)]
        if self.allow_special:
            return self.tokenizer.encode(tracing.text, allow_special=True), None
        for number, mark in enumerate(tracing.marks):  # one that the template names, it reads as markup
            if number not in tracing.kept and mark.quoted not in template.template_of(self.tokenizer):
                raise TokError(f"A message holds {mark.quoted}, and the chat template hides where it puts that.")
        if not quoted:
            return self.tokenizer.encode(tracing.text, allow_special=True), None
        return template.encode(self.tokenizer, tracing.text, [(at - 1, at) for at, _ in quoted]), quoted[0][1]

    def encode(self, documents: Sequence["Document"]) -> Encoded:
        rows = []
        for document in documents:
            try:
                tracing = Tracing(template.renderer(self.tokenizer), *conversation_of(document), self._specials)
                rows.append(np.array(self._ids(tracing)[0], np.int32))
            except TokError as error:
                raise TokError(f"{document.place}: {error}") from None
        return Encoded(np.concatenate([np.zeros(0, np.int32), *rows]), np.array([len(row) for row in rows], np.int64))

    def changes(self, documents: Sequence["Document"], encoded: Encoded) -> Iterator[tuple["Document", Change]]:
        """Of the messages' own text, since decoders put spaces around a template's specials."""
        if self._plain.may_lose_text:
            yield from self._plain.changes(documents, self._plain.encode(documents))


def conversation_of(document: "Document") -> tuple[list[Message], Any]:
    """Its messages and tools."""
    if document.conversation is None:
        raise TokError("This is plain text, and --chat takes only conversations.")
    conversation = orjson.loads(document.conversation)
    return conversation["messages"], conversation["tools"]


def overlapping(chars: Positions, spans: Spans) -> Mask:
    """A token that straddles an edge counts, or the answer's first word would never be learned."""
    mask, (starts, ends) = np.zeros(len(chars), bool), chars.T
    for start, end in spans:
        first = min(np.searchsorted(ends, start, "right"), np.searchsorted(starts, start))
        mask[first : np.searchsorted(starts, end)] = start < end
    return mask


def stretches(chars: Positions, mask: Mask) -> Spans:
    """The characters of each run of marked tokens."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)
    return [(int(chars[first, 0]), int(chars[end - 1, 1])) for first, end in edges]
