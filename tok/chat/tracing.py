"""Where a template puts each message. Numbered marks go into the messages, and are looked for in what it prints."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import count
from typing import Any, Literal, NamedTuple

from tok.base.errors import TokError
from tok.chat.template import ChatTemplate
from tok.pipeline.conversation import Conversation, Message, Span, ToolCall

NO_MESSAGE = -1  # in place of a message's index, for the tools and the template's variables

_MARK = re.compile("\ufdd2([0-9]+)\ufdd3")  # between noncharacters, which no real text holds
_TAG = re.compile(r"</?\w+>")
_MOST_SEARCHES = 48  # renderings that are spent on telling the marks of one kind apart

Part = Literal["content", "reasoning", "call", "tool", "space", "quoted"]


class Mark(NamedTuple):
    message: int
    part: Part  # a quoted mark lies inside a special token's string, and the others at the edges of words
    offset: int  # in the text that it was put into
    name: str = ""  # of the tool, or of the special token
    is_end: bool = False


class Place(NamedTuple):
    position: int
    number: int  # of the mark


class Traced(NamedTuple):
    text: str
    places: list[Place]  # in order

    @classmethod
    def of(cls, marked: str) -> "Traced":
        parts = _MARK.split(marked)
        places, position = [], 0
        for before, number in zip(parts[::2], parts[1::2], strict=False):
            position += len(before)
            places.append(Place(position, int(number)))
        return cls("".join(parts[::2]), places)


class Tracing:
    """A conversation with every mark that leaves the template's text as it is.

    A mark that changes the text is dropped. It shows that the template reads that part of the message, but not where
    it puts it. With `whitespace`, the spaces around each message are marked too.
    """

    def __init__(
        self, template: ChatTemplate, conversation: Conversation, *, prompt: bool = False, whitespace: bool = False
    ) -> None:
        self.template, self.conversation, self.prompt = template, conversation, prompt
        self._whitespace = whitespace
        self.text = template.render(conversation, prompt=prompt)
        marker = _Marker(template.special_pattern, None, whitespace)
        self._fully_marked = marker.conversation(conversation)
        self.marks = marker.marks
        self._searches_left = _MOST_SEARCHES

    @property
    def kept(self) -> Collection[int]:
        return self._found[0]

    @property
    def marked(self) -> Conversation:
        return self._found[1]

    @property
    def places(self) -> list[Place]:
        return self._found[2]

    def render(self, messages: Sequence[Message], *, prompt: bool = False) -> Traced:
        """Other messages, with this conversation's tools and variables."""
        return Traced.of(self.template.render(replace(self.marked, messages=tuple(messages)), prompt=prompt))

    def message_spans(self) -> list[Span]:
        """The characters that came from the content of each message."""
        positions = defaultdict[int, list[int]](list)
        for position, number in self.places:
            if self.marks[number].part in ("content", "reasoning", "space"):
                positions[self.marks[number].message].append(position)
        return sorted((own[0], own[-1]) for own in positions.values() if own[0] < own[-1])

    @cached_property
    def _found(self) -> tuple[Collection[int], Conversation, list[Place]]:
        if (places := self._places_in(self._fully_marked)) is not None:
            return range(len(self.marks)), self._fully_marked, places
        # A template treats marks of one kind alike, so trying them by kind keeps a long conversation's time linear.
        kinds = defaultdict[object, list[int]](list)
        for number, mark in enumerate(self.marks):
            role = self.conversation.messages[mark.message].role if mark.message != NO_MESSAGE else ""
            kinds[role, mark.part, mark.is_end, mark.name if mark.part == "quoted" else ""].append(number)
        kept = self._harmless(set(), list(kinds.values()))
        marked = self._with_marks(kept)
        return kept, marked, self._places_in(marked) or []

    def _harmless(self, kept: set[int], groups: list[list[int]]) -> set[int]:
        more = kept.union(*groups)
        if self._places_in(self._with_marks(more)) is not None:
            return more
        if len(groups) == 1:
            if len(groups[0]) == 1 or self._searches_left <= 0:
                return kept
            self._searches_left -= 2
            half = len(groups[0]) // 2
            groups = [groups[0][:half], groups[0][half:]]
        half = len(groups) // 2
        return self._harmless(self._harmless(kept, groups[:half]), groups[half:]) if half else kept

    def _with_marks(self, kept: Collection[int]) -> Conversation:
        return _Marker(self.template.special_pattern, kept, self._whitespace).conversation(self.conversation)

    def _places_in(self, marked: Conversation) -> list[Place] | None:
        """None if its marks change the text."""
        with suppress(TokError):
            traced = Traced.of(self.template.render(marked, prompt=self.prompt))
            return traced.places if traced.text == self.text else None
        return None


class _Marker:
    """Numbers every mark of a conversation, always in the same order, and puts in those that are `kept`, or all."""

    def __init__(self, specials: re.Pattern[str], kept: Collection[int] | None, whitespace: bool) -> None:
        self._specials, self._kept, self._whitespace = specials, kept, whitespace
        self._numbers = count()
        self.marks: list[Mark] = []

    def conversation(self, conversation: Conversation) -> Conversation:
        messages = tuple(self._message(message, index) for index, message in enumerate(conversation.messages))
        tools = tuple(map(self._tool, conversation.tools))
        return Conversation(messages, tools, self._quotes(conversation.variables, NO_MESSAGE))

    def _message(self, message: Message, index: int) -> Message:
        content, reasoning = message.content, message.reasoning
        if reasoning:
            reasoning = self._text(reasoning, index, _edges(reasoning, index, "reasoning"))
        if content and message.result is None:
            edges = _edges(content, index, "content")
            if message.role == "assistant" and (end := content.rfind("</think>")) >= 0:
                edges = [edge._replace(part="reasoning") if edge.offset <= end else edge for edge in edges]
            content = self._text(content, index, edges + (_spaces(content, index) if self._whitespace else []))
        elif content:
            content = self._text(content, index, [])
        calls = tuple(self._call(call, index) for call in message.tool_calls)
        fields = self._quotes(message.fields, index)
        if isinstance(written_calls := message.fields.get("function_calls"), str):
            fields["function_calls"] = self._text(written_calls, index, _edges(written_calls, index, "call"))
        result = self._quotes(message.result, index)
        return replace(message, content=content, reasoning=reasoning, tool_calls=calls, fields=fields, result=result)

    def _call(self, call: ToolCall, index: int) -> ToolCall:
        name = self._text(call.name, index, _edges(call.name, index, "call", call.name))
        return ToolCall(
            name, *(self._quotes(each, index) for each in (call.arguments, call.written_arguments, call.id))
        )

    def _tool(self, tool: Mapping[str, Any]) -> dict[str, Any]:
        marked = self._quotes(tool, NO_MESSAGE)
        if "function" in tool:
            name = tool["function"]["name"]
            marked["function"]["name"] = self._text(name, NO_MESSAGE, [Mark(NO_MESSAGE, "tool", 0, name)])
        return marked

    def _quotes(self, value: Any, index: int) -> Any:
        """Marks only the special tokens' strings, at any depth."""
        if isinstance(value, str):
            return self._text(value, index, [])
        if isinstance(value, list):
            return [self._quotes(item, index) for item in value]
        if isinstance(value, Mapping):
            return {self._quotes(key, index): self._quotes(item, index) for key, item in value.items()}
        return value

    def _text(self, text: str, index: int, edges: list[Mark]) -> str:
        quotes = [Mark(index, "quoted", found.start() + 1, found[0]) for found in self._specials.finditer(text)]
        parts, position = [], 0
        for mark in sorted([*edges, *quotes], key=lambda mark: mark.offset):
            number = next(self._numbers)
            self.marks.append(mark)
            if self._kept is None or number in self._kept:
                parts += [text[position : mark.offset], f"\ufdd2{number}\ufdd3"]
                position = mark.offset
        return "".join([*parts, text[position:]])


def _edges(text: str, index: int, part: Part, name: str = "") -> list[Mark]:
    """Inside whitespace and tags such as <think>, which templates trim and cut at."""
    tags = [edge for tag in _TAG.finditer(text) for edge in tag.span()]
    for bounds in ([0, *tags, len(text)], [0, len(text)]):
        marks = []
        for start, end in zip(bounds[::2], bounds[1::2], strict=True):
            if (words := text[start:end]).strip():
                marks.append(Mark(index, part, end - len(words.lstrip()), name))
                marks.append(Mark(index, part, start + len(words.rstrip()), name, is_end=True))
        if marks:
            return marks
    return []


def _spaces(text: str, index: int) -> list[Mark]:
    """Before each character of whitespace that starts the text, and after each that ends it."""
    start, end = len(text) - len(text.lstrip()), len(text.rstrip())
    before = [Mark(index, "space", offset) for offset in range(max(start, 1))]
    return before + [
        Mark(index, "space", offset, is_end=True) for offset in range(min(end + 1, len(text)), len(text) + 1)
    ]
