"""A list of messages. In some formats one entry holds several turns, and in others one turn takes several entries."""

from dataclasses import replace
from typing import Any

from tok.corpus.conversations.cells import without_nulls
from tok.corpus.conversations.loss_flags import with_loss_flags
from tok.corpus.conversations.messages import is_message, read_message
from tok.corpus.conversations.roles import usual_role
from tok.pipeline.conversation import Message
from tok.pipeline.diagnostics import Unreadable


def read_messages(entries: list[Any]) -> list[Message]:
    if not entries:
        raise Unreadable("the conversation has no messages.")
    messages: list[Message] = []
    for number, entry in enumerate(entries, 1):
        for turn in _turns_in(entry):
            message = read_message(turn, number)
            if message.role == "tool_call" and messages and usual_role(messages[-1].role) == "assistant":
                messages[-1] = _with_call(messages[-1], message, number)
            else:
                messages.append(message)
    return messages


def _turns_in(entry: Any) -> list[Any]:
    if is_message(entry):
        return _with_results_apart(entry)
    if isinstance(entry, dict) and entry.keys() >= {"human", "assistant"}:  # one of ms-swift's exchanges
        fields = dict(entry)
        question = {"role": "user", "content": fields.pop("human")}
        answer = {"role": "assistant", "content": fields.pop("assistant")}
        return [question, fields | answer]
    return [entry]


def _with_results_apart(entry: dict[str, Any]) -> list[dict[str, Any]]:
    """Make a message of each tool result, which Anthropic's format has as the first parts of the user's message."""
    parts = entry.get("content")
    if not (isinstance(parts, list) and any(map(_is_result, parts))):
        return [entry]
    turns = []
    for part in filter(_is_result, parts):
        fields = without_nulls(part)
        del fields["type"]
        call_id = fields.pop("tool_use_id", None)
        turns.append({"content": "", **fields, "role": "tool", "tool_call_id": call_id})
    if others := [part for part in parts if not _is_result(part)]:
        turns.append(entry | {"content": others})
    return turns


def _is_result(part: Any) -> bool:
    return isinstance(part, dict) and part.get("type") == "tool_result"


def _with_call(turn: Message, calling: Message, number: int) -> Message:
    """Add a call, which ms-swift has as a message, to the turn before it. The first call's loss flag covers all."""
    turn_flag, call_flag = (with_loss_flags(message, number).train for message in (turn, calling))
    follows_a_call = bool(turn.tool_calls) and call_flag is None
    if not follows_a_call and (turn_flag is False) != (call_flag is False):
        raise Unreadable(
            f"message {number} is a call in the turn before it, and only one of the two carries loss. Mark them alike."
        )
    return replace(
        turn,
        content=(turn.content or "") + calling.content if calling.content else turn.content,
        reasoning=(turn.reasoning or "") + calling.reasoning if calling.reasoning else turn.reasoning,
        tool_calls=turn.tool_calls + calling.tool_calls,
        fields={**calling.fields, **turn.fields},
    )
