"""One message, as OpenAI, ShareGPT, LLaMA-Factory, axolotl or torchtune writes it."""

from dataclasses import dataclass, field
from typing import Any

from tok.base.errors import excerpt
from tok.base.messages import quoted
from tok.corpus.conversations import tools
from tok.corpus.conversations.cells import as_json, is_blank, without_nulls
from tok.corpus.conversations.roles import CALLING_ROLES, RESULT_ROLES, usual_role
from tok.pipeline.conversation import REASONING_FIELDS, Message, ToolCall
from tok.pipeline.diagnostics import Unreadable

MEDIA = ("image", "audio", "video", "file")
_TEXT_KEYS = ("text", "value", "content", "thinking", "refusal")
_TEXT_PARTS = ("text", "input_text", "output_text", "refusal")
_REASONING_PARTS = ("reasoning", "thinking")
_CALL_PARTS = ("tool_call", "tool_use")


@dataclass
class _Content:
    text: str | None = None
    reasoning: str | None = None
    calls: list[ToolCall] = field(default_factory=list)
    parts: list[dict[str, Any]] = field(default_factory=list)  # of the text, in the form of axolotl's `train_detail`


def is_message(entry: Any) -> bool:
    return isinstance(entry, dict) and isinstance(entry.get("from") or entry.get("role"), str)


def plain_messages(entries: Any) -> tuple[Message, ...]:
    """Return the messages of a list in which each is a role and text, and nothing else; and otherwise none."""
    messages = []
    for entry in entries if type(entries) is list else ():
        if type(entry) is not dict or len(entry) != 2:
            return ()
        role, text = entry.get("role", entry.get("from")), entry.get("content", entry.get("value"))
        if type(role) is not str or type(text) is not str or not role or role in CALLING_ROLES:
            return ()
        messages.append(Message(role, text))
    return tuple(messages)


def read_message(entry: Any, number: int) -> Message:
    if not is_message(entry):
        raise Unreadable(f"message {number} needs a `role` and `content`, or `from` and `value`.")
    try:
        return _message(entry)
    except Unreadable as error:
        raise Unreadable(f"in message {number}, {quoted(error)}") from None


def _message(entry: dict[str, Any]) -> Message:
    fields = without_nulls(entry)  # as transformers does, since templates ask whether a key is there
    role = _take(fields, "from", "role")
    given = _take(fields, "value", "content", "refusal")
    if usual_role(role) in RESULT_ROLES and given is not None and not (isinstance(given, str) or _are_parts(given)):
        return Message(role, as_json(given), result=given, fields=fields)

    content = _calling_turn(given) if role in CALLING_ROLES else _content(given)
    reasoning = _content(_take(fields, *REASONING_FIELDS))
    for name, parts in (("train_detail", content.parts), ("reasoning_train_detail", reasoning.parts)):
        if any(part["train"] is not None for part in parts):
            fields[name] = parts
    calls = [*content.calls, *_calls_among(fields)]
    message = Message(role, content.text, reasoning.text or content.reasoning, tuple(calls), fields=fields)

    is_empty = given is None and not (message.reasoning or calls or "function_calls" in fields)
    if is_empty and not entry.keys() & {"content", "value"}:
        raise Unreadable(f"there is no `content` or `value`. It has {excerpt(', '.join(entry))}.")
    return message


def _take(fields: dict[str, Any], *names: str) -> Any:
    """Remove and return the first of these fields that is not empty. Remove the others too, unless they differ."""
    values = [fields[name] for name in names if name in fields]
    taken = next((value for value in values if value != ""), values[0] if values else None)
    for name in names:
        if name in fields and fields[name] in (taken, ""):
            del fields[name]
    return taken


def _calls_among(fields: dict[str, Any]) -> list[ToolCall]:
    """Take the tool calls out of a message's fields. Text in `function_calls` stays, for templates that print it."""
    cells = [fields.pop(name, None) for name in ("tool_calls", "function_call")]
    calls = [call for cell in cells if not is_blank(cell) for call in tools.tool_calls(cell)]
    listed = fields.get("function_calls")
    if calls or is_blank(listed):
        return calls
    if isinstance(listed, str):
        return tools.calls_in_python(listed)
    return tools.tool_calls(fields.pop("function_calls"))


def _calling_turn(given: Any) -> _Content:
    if not isinstance(given, str):
        return _Content(calls=[] if given is None else tools.tool_calls(given))
    words, calls = tools.words_and_calls(given)
    return _Content(words or None, calls=calls)


def _are_parts(given: Any) -> bool:
    return isinstance(given, list) and bool(given) and all(map(_is_known_part, given))


def _is_known_part(part: Any) -> bool:
    kind = str(part.get("type")) if isinstance(part, dict) else ""
    return (kind in _TEXT_PARTS and not part.keys().isdisjoint(_TEXT_KEYS)) or any(name in kind for name in MEDIA[:3])


def _content(given: Any) -> _Content:
    if given is None or isinstance(given, str):
        return _Content(given)
    if not isinstance(given, list | dict):
        raise Unreadable(f"the content is {given!r}, which is not text. Put it in quotes.")
    content = _Content("" if given == [] else None)
    for part in given if isinstance(given, list) else [given]:
        _add_part(content, without_nulls(part) if isinstance(part, dict) else {"text": part})
    return content


def _add_part(content: _Content, part: dict[str, Any]) -> None:
    kind = str(part.get("type", "text"))
    if medium := next((name for name in MEDIA if name in kind), None):
        raise Unreadable(f"a part of the content is {medium} data ({kind!r}). Tok reads text only.")
    if kind in _CALL_PARTS:
        content.calls += tools.tool_calls(part.get("value") or part.get("tool_call") or part)
        return
    text = next((part[key] for key in _TEXT_KEYS if key in part), None)
    if kind in _REASONING_PARTS and isinstance(text, list):
        text = _content(text).text
    if kind not in (*_TEXT_PARTS, *_REASONING_PARTS) or not isinstance(text, str):
        raise Unreadable(f"a part of the content is not text, reasoning or a tool call: {excerpt(str(part))}.")
    if kind in _REASONING_PARTS:
        content.reasoning = (content.reasoning or "") + text
        return
    start = len(content.text or "")
    content.text = (content.text or "") + text
    train = part.get("train", part.get("weight"))
    content.parts.append({"begin_offset": start, "end_offset": len(content.text) - 1, "train": train})
