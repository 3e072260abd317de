"""A conversation, whatever form its row had and whichever template will print it."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

REASONING_FIELDS = ("reasoning_content", "thinking", "reasoning")  # in transformers' order of precedence

Span = tuple[int, int]


@dataclass(frozen=True)
class ToolCall:
    name: str
    arguments: Mapping[str, Any] | None  # None where the row's text for them is not a JSON object
    written_arguments: str | None = None  # where the row has them as text
    id: str | None = None

    @property
    def arguments_text(self) -> str:
        if self.written_arguments is not None:
            return self.written_arguments
        return json.dumps(self.arguments, ensure_ascii=False)


@dataclass(frozen=True)
class Message:
    role: str  # as the row names it
    content: str | None = None
    reasoning: str | None = None
    tool_calls: tuple[ToolCall, ...] = ()
    result: Any = None  # a tool's result that the row has as an object; `content` is then its JSON
    train: bool | None = None  # None where the row does not say
    masked: tuple[Span, ...] = ()  # characters of `content` that carry no loss
    fields: Mapping[str, Any] = field(default_factory=dict)  # all others, which a template may read


@dataclass(frozen=True)
class Conversation:
    messages: tuple[Message, ...]
    tools: tuple[Mapping[str, Any], ...] = ()  # in OpenAI's form: each function's schema lies under `function`
    variables: Mapping[str, Any] = field(default_factory=dict)  # for the template
    unused_columns: tuple[str, ...] = ()
    is_bad_example: bool = False  # its row labels the answer as one not to give

    @property
    def text(self) -> str:
        """All that is said in it, with no roles and no template."""
        texts: list[str | None] = []
        for message in self.messages:
            texts += [message.reasoning, message.content]
            texts += [f"{call.name} {call.arguments_text}" for call in message.tool_calls]
        return "\n\n".join(text for text in texts if text)
