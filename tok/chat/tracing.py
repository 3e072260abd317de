"""Finds where a chat template puts each part of a conversation.

Numbered sentinels are inserted into the messages, at the edges of their text. The conversation is rendered, and the
positions of the sentinels in the output show where each part went. The loss mask, the check for omissions and the
highlighting on the Explore page are all derived from these positions.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, Literal, NamedTuple

from tok.base.errors import TokError
from tok.chat.template import ChatTemplate
from tok.pipeline.conversation import Conversation, Message, Span, ToolCall

NO_MESSAGE = -1  # The tools and the template's variables have this in place of a message's index.

SENTINEL = re.compile("\ufdd2([0-9]+)\ufdd3")  # The number stands between noncharacters, which no real text holds.
GENERATION_SENTINELS = "\ufdd20\ufdd3", "\ufdd21\ufdd3"  # These go around each `{% generation %}` block.
_TAG = re.compile(r"</?\w+>")
_MAX_BISECTION_RENDERS = 48  # This bounds the time spent on telling the sentinels of one kind apart.

# A "quoted" sentinel lies inside a special token's string that a message quotes. A "space" sentinel lies in the
# whitespace around a message. The others lie at the edges of the text of that part.
Part = Literal["content", "reasoning", "call", "tool", "space", "quoted"]


class Sentinel(NamedTuple):
    """The place in a conversation at which a sentinel is inserted."""

    message: int
    part: Part
    offset: int  # in the string that it is inserted into
    name: str = ""  # of the tool, or of the special token
    is_end: bool = False

    @property
    def is_at_text_edge(self) -> bool:
        return self.part not in ("quoted", "space")


class Occurrence(NamedTuple):
    """The position at which the sentinel with this number appears in the rendered text."""

    position: int
    number: int


class Rendered(NamedTuple):
    """A template's output with the sentinels taken out, and their occurrences in order."""

    text: str
    occurrences: list[Occurrence]

    @classmethod
    def parse(cls, output: str) -> "Rendered":
        parts = SENTINEL.split(output)
        texts, numbers = parts[::2], parts[1::2]
        occurrences = []
        position = 0
        for text_before, number in zip(texts, numbers, strict=False):
            position += len(text_before)
            occurrences.append(Occurrence(position, int(number)))
        return cls("".join(texts), occurrences)


class Trace(NamedTuple):
    kept: Collection[int]
    instrumented: Conversation
    occurrences: list[Occurrence]


class Tracing:
    """A rendered conversation, with the position of every sentinel that leaves the rendered text unchanged.

    A sentinel that changes the text is dropped. It shows that the template reads that part of the message, but not
    where it puts it. With `whitespace`, the whitespace around each message is traced too.
    """

    def __init__(
        self, template: ChatTemplate, conversation: Conversation, *, prompt: bool = False, whitespace: bool = False
    ) -> None:
        self.template = template
        self.conversation = conversation
        self.prompt = prompt
        self.text = template.render(conversation, prompt=prompt)
        self._whitespace = whitespace
        self._renders_left = _MAX_BISECTION_RENDERS

        inserter = _SentinelInserter(template.special_pattern, None, whitespace)
        self._with_all_sentinels = inserter.conversation(conversation)
        self.sentinels = inserter.sentinels

    @property
    def kept(self) -> Collection[int]:
        """The numbers of the sentinels that leave the text unchanged."""
        return self._trace.kept

    @property
    def instrumented(self) -> Conversation:
        """The conversation with the kept sentinels in it."""
        return self._trace.instrumented

    @property
    def occurrences(self) -> list[Occurrence]:
        return self._trace.occurrences

    def render(self, messages: Sequence[Message], *, prompt: bool = False) -> Rendered:
        """Render other messages with this conversation's tools and variables."""
        conversation = replace(self.instrumented, messages=tuple(messages))
        return Rendered.parse(self.template.render(conversation, prompt=prompt))

    def message_spans(self) -> list[Span]:
        """Return the span of the text that came from the content of each message."""
        by_message = defaultdict[int, list[int]](list)
        for position, number in self.occurrences:
            sentinel = self.sentinels[number]
            if sentinel.part in ("content", "reasoning", "space"):
                by_message[sentinel.message].append(position)
        spans = [(positions[0], positions[-1]) for positions in by_message.values()]
        return sorted((start, end) for start, end in spans if start < end)

    @property
    def quotes_special_tokens(self) -> bool:
        """Whether the conversation itself holds the string of a special token."""
        return any(sentinel.part == "quoted" for sentinel in self.sentinels)

    def quoted_spans(self) -> list[Span]:
        """Return the span of each special token's string that came from the conversation and not from the template."""
        spans = []
        for position, number in self.occurrences:
            sentinel = self.sentinels[number]
            if sentinel.part == "quoted":
                start = position - 1  # The sentinel follows the string's first character.
                spans.append((start, start + len(sentinel.name)))
        return spans

    def generation_spans(self) -> list[Span]:
        """Return the spans inside the template's `{% generation %}` tags, or no spans if they cannot be traced."""
        if not self.template.has_generation_tags:
            return []
        rendered = self._with_generation_sentinels()
        if rendered.text != self.text or len(rendered.occurrences) % 2:
            return []
        positions = [occurrence.position for occurrence in rendered.occurrences]
        return list(zip(positions[::2], positions[1::2], strict=True))

    def _with_generation_sentinels(self) -> Rendered:
        output = self.template.render(self.conversation, prompt=self.prompt, around_generation=GENERATION_SENTINELS)
        return Rendered.parse(output)

    @cached_property
    def _trace(self) -> Trace:
        occurrences = self._occurrences_in(self._with_all_sentinels)
        if occurrences is not None:
            return Trace(range(len(self.sentinels)), self._with_all_sentinels, occurrences)
        kept = self._add_harmless(set(), self._numbers_by_kind())
        instrumented = self._with_sentinels(kept)
        return Trace(kept, instrumented, self._occurrences_in(instrumented) or [])

    def _numbers_by_kind(self) -> list[list[int]]:
        """Group the sentinels that a template is likely to treat alike. Trying whole groups keeps the time linear."""
        kinds = defaultdict[object, list[int]](list)
        for number, sentinel in enumerate(self.sentinels):
            role = "" if sentinel.message == NO_MESSAGE else self.conversation.messages[sentinel.message].role
            special_token = sentinel.name if sentinel.part == "quoted" else ""
            kinds[role, sentinel.part, sentinel.is_end, special_token].append(number)
        return list(kinds.values())

    def _add_harmless(self, kept: set[int], groups: list[list[int]]) -> set[int]:
        """Add to `kept` those sentinels of the groups that leave the text unchanged, finding them by bisection."""
        with_groups = kept.union(*groups)
        if self._occurrences_in(self._with_sentinels(with_groups)) is not None:
            return with_groups
        if not groups:
            return kept
        if len(groups) == 1:
            [numbers] = groups
            if len(numbers) == 1 or self._renders_left <= 0:
                return kept
            self._renders_left -= 2
            middle = len(numbers) // 2
            groups = [numbers[:middle], numbers[middle:]]
        middle = len(groups) // 2
        kept = self._add_harmless(kept, groups[:middle])
        return self._add_harmless(kept, groups[middle:])

    def _with_sentinels(self, kept: Collection[int]) -> Conversation:
        inserter = _SentinelInserter(self.template.special_pattern, kept, self._whitespace)
        return inserter.conversation(self.conversation)

    def _occurrences_in(self, instrumented: Conversation) -> list[Occurrence] | None:
        """Return None if the sentinels change the text or make the template fail."""
        try:
            rendered = Rendered.parse(self.template.render(instrumented, prompt=self.prompt))
        except TokError:
            return None
        return rendered.occurrences if rendered.text == self.text else None


class _SentinelInserter:
    """Numbers the sentinels of a conversation, always in the same order, and inserts those in `kept`, or all."""

    def __init__(self, special_pattern: re.Pattern[str], kept: Collection[int] | None, whitespace: bool) -> None:
        self._special_pattern = special_pattern
        self._kept = kept
        self._whitespace = whitespace
        self.sentinels: list[Sentinel] = []

    def conversation(self, conversation: Conversation) -> Conversation:
        messages = tuple(self._message(message, index) for index, message in enumerate(conversation.messages))
        tools = tuple(map(self._tool, conversation.tools))
        return Conversation(messages, tools, self._value(conversation.variables, NO_MESSAGE))

    def _message(self, message: Message, index: int) -> Message:
        reasoning = message.reasoning
        if reasoning:
            reasoning = self._text(reasoning, index, _at_text_edges(reasoning, index, "reasoning"))
        content = message.content
        if content:
            content = self._text(content, index, self._content_sentinels(message, content, index))
        calls = tuple(self._call(call, index) for call in message.tool_calls)
        fields = self._value(message.fields, index)
        calls_as_text = message.fields.get("function_calls")
        if isinstance(calls_as_text, str):
            fields["function_calls"] = self._text(calls_as_text, index, _at_text_edges(calls_as_text, index, "call"))
        result = self._value(message.result, index)
        return replace(message, content=content, reasoning=reasoning, tool_calls=calls, fields=fields, result=result)

    def _content_sentinels(self, message: Message, content: str, index: int) -> list[Sentinel]:
        if message.result is not None:
            return []
        sentinels = _at_text_edges(content, index, "content")
        if message.role == "assistant":
            reasoning_end = content.rfind("</think>")
            sentinels = [
                each._replace(part="reasoning") if each.offset <= reasoning_end else each for each in sentinels
            ]
        if self._whitespace:
            sentinels += _in_outer_whitespace(content, index)
        return sentinels

    def _call(self, call: ToolCall, index: int) -> ToolCall:
        return ToolCall(
            self._text(call.name, index, _at_text_edges(call.name, index, "call", call.name)),
            self._value(call.arguments, index),
            self._value(call.written_arguments, index),
            self._value(call.id, index),
        )

    def _tool(self, tool: Mapping[str, Any]) -> dict[str, Any]:
        instrumented = self._value(tool, NO_MESSAGE)
        if "function" in tool:
            name = tool["function"]["name"]
            instrumented["function"]["name"] = self._text(name, NO_MESSAGE, [Sentinel(NO_MESSAGE, "tool", 0, name)])
        return instrumented

    def _value(self, value: Any, index: int) -> Any:
        """Insert sentinels into the special tokens' strings of a JSON value, at any depth, and nowhere else."""
        if isinstance(value, str):
            return self._text(value, index, [])
        if isinstance(value, list):
            return [self._value(item, index) for item in value]
        if isinstance(value, Mapping):
            return {self._value(key, index): self._value(item, index) for key, item in value.items()}
        return value

    def _text(self, text: str, index: int, sentinels: list[Sentinel]) -> str:
        """Insert these sentinels into a string, and one more into each special token's string that it holds."""
        quoted = [
            Sentinel(index, "quoted", match.start() + 1, match[0]) for match in self._special_pattern.finditer(text)
        ]
        parts = []
        position = 0
        for sentinel in sorted([*sentinels, *quoted], key=lambda each: each.offset):
            number = len(self.sentinels)
            self.sentinels.append(sentinel)
            if self._kept is None or number in self._kept:
                parts += [text[position : sentinel.offset], _sentinel_text(number)]
                position = sentinel.offset
        parts.append(text[position:])
        return "".join(parts)


def _sentinel_text(number: int) -> str:
    return f"\ufdd2{number}\ufdd3"


def _at_text_edges(text: str, index: int, part: Part, name: str = "") -> list[Sentinel]:
    """Place sentinels inside any whitespace and tags such as <think>, since templates trim and cut at those."""
    whole_text = [0, len(text)]  # This serves for a text that holds nothing but tags.
    sentinels = []
    for start, end in between_tags(text) or _stripped(text, whole_text):
        sentinels += [Sentinel(index, part, start, name), Sentinel(index, part, end, name, is_end=True)]
    return sentinels


def between_tags(text: str) -> list[Span]:
    """Return the span of each stretch of text between tags, without the whitespace around it."""
    tag_edges = [edge for tag in _TAG.finditer(text) for edge in tag.span()]
    return _stripped(text, [0, *tag_edges, len(text)])


def _stripped(text: str, bounds: list[int]) -> list[Span]:
    """Take starts and ends by turns, and return those spans that are not blank, without their outer whitespace."""
    spans = []
    for start, end in zip(bounds[::2], bounds[1::2], strict=True):
        segment = text[start:end]
        if length := len(segment.rstrip()):
            spans.append((end - len(segment.lstrip()), start + length))
    return spans


def _in_outer_whitespace(text: str, index: int) -> list[Sentinel]:
    """Place a sentinel before each leading whitespace character, after each trailing one, and at both ends."""
    text_start = len(text) - len(text.lstrip())
    text_end = len(text.rstrip())
    leading = range(max(text_start, 1))
    trailing = range(min(text_end + 1, len(text)), len(text) + 1)
    return [
        *(Sentinel(index, "space", offset) for offset in leading),
        *(Sentinel(index, "space", offset, is_end=True) for offset in trailing),
    ]
