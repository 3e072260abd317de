"""Checks that a template rendered a whole conversation: every message, tool call and tool, once and ungarbled."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from tok.base.errors import TokError, listed
from tok.base.messages import opt
from tok.chat.template import ChatTemplate
from tok.chat.tracing import Part, Sentinel, Tracing
from tok.corpus.conversations.roles import RESULT_ROLES, usual_role
from tok.options.chats import ROLES
from tok.pipeline.conversation import Conversation, Message, ToolCall

_KNOWN_FIELDS = ("functions", "function_calls", "tool_call_id")
_MAX_NAME_TO_ARGUMENTS = 200  # A template puts at most this many characters between a call's name and its arguments.


@dataclass
class Omissions:
    """Descriptions of what a template left out of a conversation."""

    lost: list[str] = field(default_factory=list)
    trimmed: list[str] = field(default_factory=list)  # This is left out by design, at inference as well.

    def add(self, what: str, *, is_by_design: bool = False) -> None:
        if is_by_design:
            self.trimmed.append(what)
        else:
            self.lost.append(what)


def prepared(template: ChatTemplate, conversation: Conversation) -> Conversation:
    """Return the conversation with standard roles, `train` set on every message, and results linked to their calls."""
    options = template.options
    messages = []
    for number, message in enumerate(conversation.messages, 1):
        role = (options.role or {}).get(message.role) or usual_role(message.role)
        if role is None:  # A template would skip the message, or take it for another role's.
            raise TokError(
                f"Message {number} has the unknown role {message.role!r}. "
                f"Say which it is with {opt('role', {message.role: 'ROLE'})}, where ROLE is one of {listed(ROLES)}."
            )
        if message.fields.get("function_calls") and not (message.tool_calls or template.dialect.has_own_calls(message)):
            raise TokError(f"`function_calls` of message {number} should be calls such as add(a=1), one per line.")
        train = message.train
        if train is None:
            train = role == "assistant"
        messages.append(replace(message, role=role, train=train))
    if options.train_on == "last":
        last = _last_assistant_turn(messages)
        messages = [each if index == last else replace(each, train=False) for index, each in enumerate(messages)]
    return template.dialect.link_results(replace(conversation, messages=tuple(messages)))


def check(tracing: Tracing) -> Omissions:
    """Return what was left out. Raise if anything is garbled, or if anything is lost and that is not allowed."""
    _refuse_repeats(tracing)
    _refuse_garbled_calls(tracing)
    omissions = omissions_of(tracing)
    if omissions.lost and not tracing.template.options.allow_omissions:
        raise TokError(
            f"The chat template of {tracing.template.tokenizer_name} leaves out {listed(omissions.lost, 3)}. "
            f"Give a {opt('chat_template')} that prints it, or go on without it with {opt('allow_omissions', True)}."
        )
    return omissions


def omissions_of(tracing: Tracing) -> Omissions:
    messages = tracing.conversation.messages
    dialect = tracing.template.dialect
    parts_read, missing = _parts_read_and_missing(tracing)
    last_turn = _last_assistant_turn(messages)
    omissions = Omissions()
    for sentinel in missing:
        if sentinel.part == "tool":
            if not dialect.has_own_tools(tracing.conversation):
                omissions.add(f"the tool {sentinel.name!r}")
            continue
        message = messages[sentinel.message]
        where = f"message {sentinel.message + 1}"
        is_earlier = sentinel.message != last_turn
        if sentinel.part == "call":
            # OLMo's rows have each call twice, as text and parsed, and a template is given only one of the two.
            is_text_form = not sentinel.name
            if is_text_form == dialect.has_own_calls(message):
                omissions.add(f"the call to {sentinel.name!r} in {where}")
        elif sentinel.part == "reasoning":
            is_rendered_when_last = dialect.renders_reasoning or not message.reasoning
            omissions.add(f"the reasoning of {where}", is_by_design=is_earlier and is_rendered_when_last)
        elif (sentinel.message, "content") in parts_read:
            omissions.add(f"some text of {where}", is_by_design=True)
        elif message.tool_calls:
            is_by_design = is_earlier and dialect.renders_text_beside_calls
            omissions.add(f"the text beside the call in {where}", is_by_design=is_by_design)
        else:
            omissions.add(f"{where} ({message.role})")

    if not dialect.renders_arguments:
        for index, message in enumerate(messages):
            if (index, "call") in parts_read and any(call.arguments for call in message.tool_calls):
                omissions.add(f"the arguments of the call in message {index + 1}")
    return Omissions(list(dict.fromkeys(omissions.lost)), list(dict.fromkeys(omissions.trimmed)))


def refuse_hidden_quotes(tracing: Tracing) -> None:
    """Raise if a message holds a special token's string that cannot be located, and so cannot be kept as plain text.

    A string that the template itself names, such as </think>, is markup that it parses, and is accepted.
    """
    for number, sentinel in enumerate(tracing.sentinels):
        if sentinel.part == "quoted" and number not in tracing.kept and sentinel.name not in tracing.template.source:
            raise TokError(f"A message holds {sentinel.name}, and the chat template hides where it puts that.")


def unused_fields(template: ChatTemplate, conversation: Conversation) -> list[str]:
    """Describe the columns, message fields and variables of a row that neither Tok nor the template reads."""
    unused = [f"column {name!r}" for name in conversation.unused_columns]
    fields = dict.fromkeys((message.role, name) for message in conversation.messages for name in message.fields)
    for role, name in fields:
        is_known = name in _KNOWN_FIELDS or (name == "name" and usual_role(role) in RESULT_ROLES)
        if not is_known and not template.reads_field(usual_role(role) or role, name):
            unused.append(f"message field {name!r}")
    unused += [f"template variable {name!r}" for name in conversation.variables if name not in template.variables]
    return list(dict.fromkeys(unused))


def _parts_read_and_missing(tracing: Tracing) -> tuple[set[tuple[int, Part]], list[Sentinel]]:
    """Return the parts of messages that the template read, and the sentinel at the start of each text that it omits."""
    rendered = {number for _, number in tracing.occurrences}
    parts_read = set()
    missing = []
    for number, sentinel in enumerate(tracing.sentinels):
        if number in rendered or number not in tracing.kept:  # A sentinel that changes the text was read.
            parts_read.add((sentinel.message, sentinel.part))
        elif sentinel.is_at_text_edge and not sentinel.is_end:
            missing.append(sentinel)
    return parts_read, missing


def _last_assistant_turn(messages: Sequence[Message]) -> int | None:
    return max((index for index, message in enumerate(messages) if message.role == "assistant"), default=None)


def _refuse_repeats(tracing: Tracing) -> None:
    """Raise if a message's content is rendered more than once. A tool's name may be repeated, above its result."""
    for number, times in Counter(number for _, number in tracing.occurrences).items():
        sentinel = tracing.sentinels[number]
        if times > 1 and sentinel.part == "content":
            raise _garbled_error(tracing, f"prints message {sentinel.message + 1} {times} times")


def _refuse_garbled_calls(tracing: Tracing) -> None:
    for position, number in tracing.occurrences:
        sentinel = tracing.sentinels[number]
        if sentinel.part != "call" or sentinel.is_end:
            continue
        message = tracing.conversation.messages[sentinel.message]
        for call in message.tool_calls:
            if call.name == sentinel.name and (how := _how_garbled(call, message, tracing.text, position)):
                problem = f"prints the arguments of {call.name!r} in message {sentinel.message + 1} {how}"
                raise _garbled_error(tracing, problem)


def _how_garbled(call: ToolCall, message: Message, text: str, position: int) -> str | None:
    """Say how the arguments are garbled after the call's name, which is at `position`, or return None."""
    if not call.arguments:
        return None
    garbled_forms = {
        "as Python spells them": repr(call.arguments),
        "escaped twice": json.dumps(call.arguments_text, ensure_ascii=False),
    }
    for how, garbled in garbled_forms.items():
        is_in_message = garbled in (message.content or "") or garbled in (message.reasoning or "")
        search_end = position + len(call.name) + _MAX_NAME_TO_ARGUMENTS + len(garbled)
        if not is_in_message and garbled in text[position:search_end]:
            return how
    return None


def _garbled_error(tracing: Tracing, problem: str) -> TokError:
    return TokError(
        f"The chat template of {tracing.template.tokenizer_name} {problem}. Give another {opt('chat_template')}."
    )
