"""Lets conversations of one shape share their renders.

A shape is a conversation with a stand-in for each text. The template renders it once, and `stand_ins` proves for which
texts it would have given the same. Whitespace around the texts can move the edges of a turn, so the loss is traced
again for each shape with each pattern of whitespace, which is a layout. A real conversation's words then fill a layout.
"""

import json
import re
from bisect import bisect_left
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate, chain

from tok.base.errors import TokError
from tok.chat import checking
from tok.chat.checking import Omissions
from tok.chat.loss import LossSpans, has_custom_loss, loss_spans
from tok.chat.sandbox import Delimiters, strings_of
from tok.chat.stand_ins import FIRST_STAND_IN, LEADING, STAND_IN, TRAILING, Proof, Text
from tok.chat.template import ChatTemplate
from tok.chat.tracing import GENERATION_SENTINELS, SENTINEL, Occurrence, Rendered, Trace, Tracing, between_tags
from tok.pipeline.conversation import Conversation, Message, Span

_MAX_MESSAGES = 100  # Longer conversations seldom share a shape.
_MAX_CHARACTERS = 500_000  # A longer one is really rendered, so that the sandbox's limit on size applies to it.
_MAX_KEPT_CHARACTERS = 2000  # of the whitespace and tags that stay in a layout, and so in its cache
_MARK = re.compile(f"(\ufdd2[0-9]+\ufdd3|{STAND_IN.pattern}|{LEADING}|{TRAILING})")
# The places of a `Text`'s fields: the whitespace before it, its words, and the whitespace after it.
_FIELD_OF_MARK = {LEADING: 0, TRAILING: 2}
_WORDS_FIELD = 1

_Whitespace = tuple[tuple[str, str], ...]  # before and after each text

# A message's role, content, reasoning and loss flag, with stand-ins for its texts.
_Outline = tuple[str, str | None, str | None, bool | None]


def from_shape(
    template: ChatTemplate, conversation: Conversation, *, with_loss: bool
) -> tuple[str, Omissions, LossSpans] | None:
    """Return a conversation's rendered text, its omissions and its loss, without running the template on it.

    Return None if the conversation must be traced in full. That includes every one that has an error to report.
    """
    said = conversation.text
    if not _has_only_text(conversation) or len(said) > _MAX_CHARACTERS or _holds_marks(template, said):
        return None
    texts: list[Text] = []
    outlines = [
        (message.role, _outline(message.content, texts), _outline(message.reasoning, texts), message.train)
        for message in conversation.messages
    ]
    words = [text.words for text in texts]
    if len(said) - sum(map(len, words)) > _MAX_KEPT_CHARACTERS:
        return None
    shape = _shape(template, tuple(outlines))
    if shape is None or not shape.proof.is_sound:
        return None
    layout = _layout(shape, tuple([(text.leading, text.trailing) for text in texts]), with_loss)
    if layout is None or not shape.proof.holds_for(texts):  # The layout's renders are part of the proof by now.
        return None
    text, spans = layout.filled(words)
    return text, shape.omissions, LossSpans(spans)


def _has_only_text(conversation: Conversation) -> bool:
    """Whether it has nothing but a few messages, with their roles, content and reasoning."""
    messages = conversation.messages
    if conversation.tools or conversation.variables or len(messages) > _MAX_MESSAGES:
        return False
    return not any(each.tool_calls or each.fields or each.masked or each.result is not None for each in messages)


def _holds_marks(template: ChatTemplate, text: str) -> bool:
    """Whether a text quotes a special token, or holds a character that has a meaning of its own in a shape."""
    if "\ufdd2" in text or "\ufdd3" in text or LEADING in text or TRAILING in text:
        return True
    return bool(template.special_pattern.search(text))


def _outline(text: str | None, texts: list[Text]) -> str | None:
    """Put stand-ins in a text, and add what they stand for to `texts`.

    Tags at either end and tags of reasoning stay, with the whitespace around them, since templates cut at those.
    """
    if not text:
        return text
    if "<" not in text and (words := text.strip()):  # It has no tags, like most.
        leading = text[: len(text) - len(text.lstrip())]
        texts.append(Text(leading, words, text[len(leading) + len(words) :]))
        return f"{LEADING}{chr(FIRST_STAND_IN + len(texts) - 1)}{TRAILING}"
    if not (spans := _spans_to_replace(text)):
        return text
    outline, position = "", 0
    for start, end in spans:
        before, after = text[position:start], text[end:]
        has_leading = not position and not before.strip()
        has_trailing = not after.strip()
        outline += (LEADING if has_leading else before) + chr(FIRST_STAND_IN + len(texts))
        texts.append(Text(before if has_leading else "", text[start:end], after if has_trailing else ""))
        position = end
    return outline + (TRAILING if has_trailing else after)


def _spans_to_replace(text: str) -> list[Span]:
    spans: list[Span] = []
    for start, end in between_tags(text):
        if spans and "think>" not in text[spans[-1][1] : start]:
            start = spans.pop()[0]
        spans.append((start, end))
    return spans


class _Form:
    """One output of the template for a shape, with gaps for the texts and their whitespace."""

    def __init__(self, output: str) -> None:
        self._literals: list[str] = []
        # Each piece is an index into the literals followed by the texts' fields. The fields count from the end.
        self._pieces: list[int] = []
        self._sentinels: list[tuple[int, int]] = []  # how many pieces come before each, and its number

        pieces: list[str] = []
        for piece in filter(None, _MARK.split(output)):
            if sentinel := SENTINEL.fullmatch(piece):
                self._sentinels.append((len(pieces), int(sentinel[1])))
            else:
                pieces.append(piece)
        for index, piece in enumerate(pieces):
            field = _FIELD_OF_MARK.get(piece, _WORDS_FIELD)
            stand_in_at = index + _WORDS_FIELD - field  # A mark for whitespace lies next to its text's stand-in.
            stand_in = pieces[stand_in_at] if 0 <= stand_in_at < len(pieces) else ""
            if STAND_IN.fullmatch(stand_in):
                text_number = ord(stand_in) - FIRST_STAND_IN
                self._pieces.append(-1 - (len(Text._fields) * text_number + field))
            else:
                self._pieces.append(len(self._literals))
                self._literals.append(piece)

    def filled(self, fields: list[str]) -> Rendered:
        """Return what the template would give. `fields` are those of all the texts, from the last to the first."""
        strings = self._literals + fields
        pieces = [strings[index] for index in self._pieces]
        positions = [0, *accumulate(map(len, pieces))]
        return Rendered("".join(pieces), [Occurrence(positions[count], number) for count, number in self._sentinels])


class _Shape:
    def __init__(self, tracing: Tracing) -> None:
        self.tracing = tracing
        self.omissions = checking.check(tracing)
        self.proof = Proof()
        self._forms: dict[object, _Form | None] = {}
        self.form(tracing.conversation.messages)  # The proof must cover the render that has no sentinels.

    def form(self, messages: Sequence[Message], prompt: bool = False, around: Delimiters = ("", "")) -> _Form:
        key = prompt, around, *[(each.role, each.content, each.reasoning) for each in messages]
        if key not in self._forms:
            try:
                output = self.tracing.template.render(
                    Conversation(tuple(messages)), prompt=prompt, around_generation=around, run=self.proof.run
                )
                self._forms[key] = _Form(output)
            except TokError:
                self._forms[key] = None
        if (form := self._forms[key]) is None:
            raise TokError("The chat template failed.")
        return form


@lru_cache(512)
def _shape(template: ChatTemplate, outlines: tuple[_Outline, ...]) -> _Shape | None:
    messages = tuple(Message(role, content, reasoning, train=train) for role, content, reasoning, train in outlines)
    if _has_own_marks(template):
        return None
    try:
        tracing = Tracing(template, checking.prepared(template, Conversation(messages)))
        shape = _Shape(tracing)
    except TokError:
        return None
    is_fully_traced = len(tracing.kept) == len(tracing.sentinels)
    needs_offsets = any(map(has_custom_loss, tracing.conversation.messages))
    return shape if is_fully_traced and not needs_offsets and not tracing.quotes_special_tokens else None


@lru_cache(16)
def _has_own_marks(template: ChatTemplate) -> bool:
    """Whether the template could print a character that would be taken for a stand-in."""
    own = [*strings_of(template.source), *template.named_tokens.values()]
    own.append(json.dumps(template.options.template_var, ensure_ascii=False, default=str))
    return any(map(_MARK.search, own))


class _SpacedTracing(Tracing):
    """The tracing of a shape with real whitespace around its stand-ins. It is put together from the shape's forms."""

    def __init__(self, shape: _Shape, whitespace: _Whitespace) -> None:
        self._shape = shape
        texts = [(before, chr(FIRST_STAND_IN + index), after) for index, (before, after) in enumerate(whitespace)]
        self._fields = list(chain.from_iterable(texts))[::-1]

        traced = shape.tracing
        self.template, self.conversation, self.sentinels = traced.template, traced.conversation, traced.sentinels
        self.prompt = False
        self.text, occurrences = self.render(traced.instrumented.messages)
        self._trace = Trace(traced.kept, traced.instrumented, occurrences)

    def render(self, messages: Sequence[Message], *, prompt: bool = False) -> Rendered:
        return self._shape.form(messages, prompt).filled(self._fields)

    def _with_generation_sentinels(self) -> Rendered:
        return self._shape.form(self.conversation.messages, around=GENERATION_SENTINELS).filled(self._fields)


class _Layout:
    """A rendered text and its spans of loss, with gaps for the words."""

    def __init__(self, text: str, spans: Sequence[Span]) -> None:
        gaps = [match.start() for match in STAND_IN.finditer(text)]
        self._first, *self._literals = STAND_IN.split(text)
        self._texts = [ord(text[gap]) - FIRST_STAND_IN for gap in gaps]
        # Each edge of a span has the number of gaps that come before it.
        self._spans = [(start, bisect_left(gaps, start), end, bisect_left(gaps, end)) for start, end in spans]

    def filled(self, words: Sequence[str]) -> tuple[str, list[Span]]:
        pieces, growth = [self._first], [0]
        for index, literal in zip(self._texts, self._literals, strict=True):
            pieces += words[index], literal
            growth.append(growth[-1] + len(words[index]) - 1)
        spans = [(start + growth[before], end + growth[through]) for start, before, end, through in self._spans]
        return "".join(pieces), spans


@lru_cache(2048)
def _layout(shape: _Shape, whitespace: _Whitespace, with_loss: bool) -> _Layout | None:
    try:
        tracing = _SpacedTracing(shape, whitespace)
        return _Layout(tracing.text, loss_spans(tracing).included if with_loss else ())
    except TokError:
        return None
