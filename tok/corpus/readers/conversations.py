"""Rows that are conversations, of four kinds, as one list of messages."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import orjson

from tok.base.errors import listed
from tok.corpus.documents import Unreadable

KINDS = "messages, conversations, prompt with completion, or instruction with output"
_NEEDED = (("messages",), ("conversations",), ("prompt", "completion"), ("instruction", "output"))
COLUMNS = frozenset(("input", "system", "tools")).union(*_NEEDED)
_ROLES = ("system", "developer", "user", "assistant", "tool", "ipython")
_SHAREGPT_ROLES = {"human": "user", "gpt": "assistant", "observation": "tool"}


@dataclass
class Conversation:
    messages: list[dict[str, Any]]
    tools: Any

    @property
    def text(self) -> str:
        return "\n\n".join(text for message in self.messages for text in _texts(message["content"]) if text)

    def for_template(self) -> bytes:
        """Roles matter only here. A template would pass over one that it does not know, or take it for another."""
        for number, message in enumerate(self.messages, 1):
            if message["role"] not in _ROLES:
                known = listed([*_ROLES, *_SHAREGPT_ROLES])
                raise Unreadable(f"message {number} has the unknown role {message['role']!r}. The roles are {known}.")
        return orjson.dumps({"messages": self.messages, "tools": _parsed(self.tools, "tools") if self.tools else None})


def are_among(columns: Iterable[str]) -> bool:
    return any(map(set(columns).issuperset, _NEEDED))


def conversation_in(record: Mapping[str, Any]) -> Conversation | None:
    """None where its cells are null."""
    try:  # through JSON, since pandas gives arrays for lists and NaN for null
        own = {name: record[name] for name in COLUMNS if name in record}
        cells = orjson.loads(orjson.dumps(own, default=lambda array: array.tolist()))
    except orjson.JSONEncodeError as error:
        raise Unreadable(f"the conversation is not valid text ({error}).") from None
    kind = next((kind for kind in _NEEDED if all(cells.get(name) is not None for name in kind)), None)
    if kind is None:
        return None
    if len(kind) == 1:
        turns = _parsed(cells[kind[0]], kind[0])
    else:
        asked, answer = (cells[name] for name in kind)
        if kind[0] == "instruction" and cells.get("input"):
            asked = "\n\n".join(filter(None, [*_texts(asked), *_texts(cells["input"])]))
        turns = [*_turns(asked, "user"), *_turns(answer, "assistant")]
    messages = [_message(turn, number) for number, turn in enumerate(turns, 1)]
    if cells.get("system") and not any(message["role"] == "system" for message in messages):
        messages.insert(0, {"role": "system", "content": cells["system"]})
    return Conversation(messages, cells.get("tools"))


def _parsed(cell: Any, column: str) -> list[Any]:
    """Tables hold lists as JSON."""
    try:
        value = orjson.loads(cell) if isinstance(cell, str) else cell
    except orjson.JSONDecodeError:
        value = cell
    if not isinstance(value, list):
        raise Unreadable(f"column {column!r} holds {type(value).__name__}, not a list.")
    return value


def _turns(cell: Any, role: str) -> list[Any]:
    return cell if isinstance(cell, list) else [{"role": role, "content": cell}]


def _message(turn: Any, number: int) -> dict[str, Any]:
    keys = turn.keys() if isinstance(turn, dict) else ()
    who, what = ("from", "value") if "from" in keys else ("role", "content")
    if who not in keys or not isinstance(turn[who], str) or not (what in keys or "tool_calls" in keys):
        raise Unreadable(f"message {number} needs a `role` and `content`, or `from` and `value`.")
    # Parquet gives every message the keys of all, and templates ask whether a key is there.
    rest = {key: value for key, value in turn.items() if value is not None and key not in (who, what)}
    content = "" if turn.get(what) is None else turn[what]
    return {"role": _SHAREGPT_ROLES.get(turn[who], turn[who]), "content": content, **rest}


def _texts(content: Any) -> list[str]:
    parts = content if isinstance(content, list) else [{"text": content}]
    if not all(isinstance(part, dict) and isinstance(part.get("text"), str) for part in parts):
        raise Unreadable("a message holds something other than text, such as a number or an image.")
    return [part["text"] for part in parts]
