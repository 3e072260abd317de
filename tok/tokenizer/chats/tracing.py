"""Where a template puts each message. Numbered marks go into the messages, and are looked for in what it prints."""

import re
from collections.abc import Collection, Sequence
from itertools import count
from typing import Any, NamedTuple

from tok.base.errors import TokError
from tok.tokenizer.chats.template import Message, Render

_MARK = re.compile("\ufdd2([0-9]+)\ufdd3")  # noncharacters, which no real text holds
_TAG = re.compile(r"</?\w+>")
_WORDS = {"content", "text", "reasoning", "reasoning_content", "thinking", "tool_calls", "function", "arguments"}
TOOLS = -1  # in place of a message's index


class Mark(NamedTuple):
    message: int
    quoted: str = ""  # the special whose string it lies in; other marks lie at the edges of words


class Traced(NamedTuple):
    text: str
    places: list[tuple[int, int]]  # each mark's position and number, in order

    @classmethod
    def of(cls, marked: str) -> "Traced":
        parts, places, at = _MARK.split(marked), [], 0
        for before, number in zip(parts[::2], parts[1::2], strict=False):
            places.append((at := at + len(before), int(number)))
        return cls("".join(parts[::2]), places)


class Tracing:
    """A conversation with every mark that leaves the template's text as it is."""

    def __init__(self, render: Render, messages: Sequence[Message], tools: Any, specials: re.Pattern[str]) -> None:
        self._render, self._specials, self._given = render, specials, (messages, tools)
        self.marks: list[Mark] = []
        self.text = render(messages, tools=tools)
        self.messages, self.tools = self._marked(None)
        self.kept: Collection[int] = range(len(self.marks))
        whole = self._traced(self.messages, self.tools)
        if whole is None:
            self.kept = self._harmless(set(), range(len(self.marks)))
            self.messages, self.tools = self._marked(self.kept)
            whole = self._traced(self.messages, self.tools)
        self.places = whole.places if whole else []

    def render(self, messages: Sequence[Message], *, prompt: bool = False) -> Traced:
        return Traced.of(self._render(messages, tools=self.tools, add_generation_prompt=prompt))

    def _traced(self, messages: Sequence[Message], tools: Any) -> Traced | None:
        try:
            traced = Traced.of(self._render(messages, tools=tools))
        except TokError:
            return None
        return traced if traced.text == self.text else None

    def _harmless(self, kept: set[int], tried: range) -> set[int]:
        if self._traced(*self._marked(more := {*kept, *tried})):
            return more
        half = len(tried) // 2
        return self._harmless(self._harmless(kept, tried[:half]), tried[half:]) if half else kept

    def _marked(self, kept: Collection[int] | None) -> tuple[list[Message], Any]:
        numbers, (messages, tools) = count(), self._given

        def marked(value: Any, owner: int, is_words: bool) -> Any:
            if isinstance(value, list):
                return [marked(item, owner, is_words) for item in value]
            if isinstance(value, dict):
                return {
                    marked(key, owner, False): marked(item, owner, is_words and (key in _WORDS or _is_call(value, key)))
                    for key, item in value.items()
                }
            if not isinstance(value, str):
                return value
            points = [(found.start() + 1, found[0]) for found in self._specials.finditer(value)]
            points += [(edge, "") for edge in _edges(value)] if is_words else []
            parts, at = [], 0
            for position, quoted in sorted(points):
                number = next(numbers)
                if kept is None:
                    self.marks.append(Mark(owner, quoted))
                if kept is None or number in kept:
                    parts += [value[at:position], f"\ufdd2{number}\ufdd3"]
                    at = position
            return "".join([*parts, value[at:]])

        return [marked(each, index, True) for index, each in enumerate(messages)], marked(tools, TOOLS, False)


def _is_call(record: dict[str, Any], key: str) -> bool:
    return key == "name" and "role" not in record


def _edges(text: str) -> list[int]:
    """Inside whitespace and tags such as <think>, which templates trim and cut at."""
    tags = [edge for tag in _TAG.finditer(text) for edge in tag.span()]
    for bounds in ([0, *tags, len(text)], [0, len(text)]):
        edges = []
        for start, end in zip(bounds[::2], bounds[1::2], strict=True):
            if (part := text[start:end]).strip():
                edges += [end - len(part.lstrip()), start + len(part.rstrip())]
        if edges:
            return edges
    return []
