"""Converts a conversation into the form of messages that one chat template expects, which is its dialect."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

from tok.base.errors import TokError, excerpt
from tok.corpus.conversations.roles import RESULT_ROLES
from tok.pipeline.conversation import REASONING_FIELDS, Conversation, Message, ToolCall

_SHORT_ID_LENGTH = 9  # Mistral's templates demand call ids of exactly this length.


class _PendingCall(NamedTuple):
    """A tool call that has no result yet, and the id that it had in its row."""

    call: ToolCall
    original_id: str | None


@dataclass(frozen=True)
class Dialect:
    """The form in which a template takes each part of a message. `dialect_detection` finds the values."""

    content: Literal["text", "parts"] = "text"
    # This is what a message with tool calls and no text has as its content.
    no_content: Literal["absent", "empty", "null"] = "absent"
    # If this is false, an empty string beside tool calls is treated as no content.
    takes_empty_content: bool = True
    reasoning: Literal["field", "part", "tags"] = "field"
    arguments: Literal["object", "text"] = "object"
    call_ids: Literal["as given", "needed", "short"] = "as given"
    results: Literal["object", "text"] = "text"
    # These are the roles that the template knows by another name.
    role_names: Mapping[str, str] = field(default_factory=dict)
    # These are OLMo's `functions` and `function_calls`, if the template renders them itself.
    own_fields: tuple[str, ...] = ()
    # These say what the template renders, at least in the last message.
    renders_reasoning: bool = True
    renders_arguments: bool = True
    renders_text_beside_calls: bool = True

    def messages(self, conversation: Conversation) -> list[dict[str, Any]]:
        return [self._message(message) for message in conversation.messages]

    def tools(self, conversation: Conversation) -> Sequence[Any] | None:
        if not conversation.tools or self.has_own_tools(conversation):
            return None
        return conversation.tools

    def has_own_tools(self, conversation: Conversation) -> bool:
        """Whether the template takes this conversation's tools from a message's `functions` field."""
        return "functions" in self.own_fields and any("functions" in each.fields for each in conversation.messages)

    def has_own_calls(self, message: Message) -> bool:
        """Whether the template takes this message's tool calls from its `function_calls` field."""
        return "function_calls" in self.own_fields and "function_calls" in message.fields

    def link_results(self, conversation: Conversation) -> Conversation:
        """Name each tool result after its call, and give both an id if the template needs one."""
        messages = []
        pending: list[_PendingCall] = []
        call_count = 0
        for message in conversation.messages:
            if message.tool_calls:
                pending = []
                for call in message.tool_calls:
                    call_count += 1
                    pending.append(_PendingCall(self._with_id(call, call_count), call.id))
                message = replace(message, tool_calls=tuple(each.call for each in pending))
            elif message.role in RESULT_ROLES and pending:
                call = pending.pop(_answered_call(message, pending)).call
                fields = {"name": call.name, **message.fields}
                if call.id is not None:
                    fields["tool_call_id"] = call.id
                message = replace(message, fields=fields)
            messages.append(message)
        return replace(conversation, messages=tuple(messages))

    def _with_id(self, call: ToolCall, number: int) -> ToolCall:
        if self.call_ids == "as given":
            return call
        is_usable = call.id is not None and (self.call_ids != "short" or len(call.id) == _SHORT_ID_LENGTH)
        return call if is_usable else replace(call, id=f"call{number:05d}")

    def _message(self, message: Message) -> dict[str, Any]:
        role = self.role_names.get(message.role, message.role)
        converted = {"role": role, **self._content(message), **message.fields}
        if message.reasoning is not None and self.reasoning == "field":
            converted |= dict.fromkeys(REASONING_FIELDS, message.reasoning)
        if message.tool_calls and not self.has_own_calls(message):
            converted["tool_calls"] = [self._call(call) for call in message.tool_calls]
        return converted

    def _content(self, message: Message) -> dict[str, Any]:
        """Return the message's `content` key with its value, or an empty dict if the key is to be absent."""
        text = message.content
        if message.result is not None and self.results == "object":
            return {"content": message.result}
        if message.reasoning and self.reasoning == "tags":
            text = f"<think>\n{message.reasoning}\n</think>\n\n{text or ''}"
        if message.reasoning and self.reasoning == "part":
            parts = [{"type": "thinking", "thinking": message.reasoning}]
            if text:
                parts.append(_text_part(text))
            return {"content": parts}
        if text == "" and message.tool_calls and not self.takes_empty_content:
            text = None
        if text is None:
            if self.no_content == "absent":
                return {}
            if self.no_content == "null":
                return {"content": None}
            text = ""
        return {"content": [_text_part(text)] if self.content == "parts" else text}

    def _call(self, call: ToolCall) -> dict[str, Any]:
        if self.arguments == "object" and call.arguments is None:
            raise TokError(
                f"The arguments of the call to {call.name!r} are not a JSON object, and the chat template needs one: "
                f"{excerpt(call.arguments_text)}."
            )
        arguments = call.arguments if self.arguments == "object" else call.arguments_text
        converted = {"type": "function", "function": {"name": call.name, "arguments": arguments}}
        return converted if call.id is None else {"id": call.id, **converted}


def _text_part(text: str) -> dict[str, str]:
    return {"type": "text", "text": text}


def _answered_call(result: Message, pending: list[_PendingCall]) -> int:
    """Return the index of the call that a result answers, matching by id, then by name, and then by order."""
    ids = [each.original_id for each in pending]
    call_id = result.fields.get("tool_call_id")
    if call_id is not None and call_id in ids:
        return ids.index(call_id)
    names = [each.call.name for each in pending]
    name = result.fields.get("name")
    return names.index(name) if name in names else 0
