"""Whether a template printed a conversation whole: every message, call and tool, once, and as it was meant."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from tok.base.errors import TokError, listed
from tok.base.messages import opt
from tok.chat.template import ChatTemplate
from tok.chat.tracing import Mark, Part, Tracing
from tok.options.chats import ROLES
from tok.pipeline.conversation import RESULT_ROLES, Conversation, Message, ToolCall, usual_role

_KNOWN_FIELDS = ("functions", "function_calls", "tool_call_id")
_AROUND_A_CALL = 200  # characters between its name and its arguments, at most


@dataclass
class Omissions:
    """What the template left out, each in words."""

    lost: list[str] = field(default_factory=list)
    trimmed: list[str] = field(default_factory=list)  # by design, as the model will not see it in use either

    def add(self, what: str, *, is_by_design: bool = False) -> None:
        if is_by_design:
            self.trimmed.append(what)
        else:
            self.lost.append(what)


def prepared(template: ChatTemplate, conversation: Conversation) -> Conversation:
    """With Tok's names for its roles, `train` settled for every message, and results linked to their calls."""
    options, messages = template.options, []
    for number, message in enumerate(conversation.messages, 1):
        role = (options.role or {}).get(message.role) or usual_role(message.role)
        if role is None:  # a template would pass over the message, or take it for another's
            raise TokError(
                f"Message {number} has the unknown role {message.role!r}. "
                f"Say which it is with {opt('role', {message.role: 'ROLE'})}, where ROLE is one of {listed(ROLES)}."
            )
        if message.fields.get("function_calls") and not (message.tool_calls or template.dialect.has_own_calls(message)):
            raise TokError(f"`function_calls` of message {number} should be calls such as add(a=1), one per line.")
        train = role == "assistant" if message.train is None else message.train
        messages.append(replace(message, role=role, train=train))
    if options.train_on == "last":
        last = _last_answer(messages)
        messages = [each if index == last else replace(each, train=False) for index, each in enumerate(messages)]
    return template.dialect.linked(replace(conversation, messages=tuple(messages)))


def check(tracing: Tracing) -> Omissions:
    """Raises for what is garbled, and for what is lost unless that is allowed."""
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
    messages, dialect = tracing.conversation.messages, tracing.template.dialect
    seen, missing = _seen_and_missing(tracing)
    last_answer = _last_answer(messages)
    omissions = Omissions()
    for mark in missing:
        if mark.part == "tool":
            if not dialect.has_own_tools(tracing.conversation):
                omissions.add(f"the tool {mark.name!r}")
            continue
        message, where = messages[mark.message], f"message {mark.message + 1}"
        is_earlier = mark.message != last_answer
        if mark.part == "call":
            # OLMo's rows have each call twice: as text, whose marks have no name, and parsed. A template gets one.
            is_given_form = not mark.name if dialect.has_own_calls(message) else bool(mark.name)
            if is_given_form:
                omissions.add(f"the call to {mark.name!r} in {where}")
        elif mark.part == "reasoning":
            is_printed_when_last = dialect.prints_reasoning or not message.reasoning
            omissions.add(f"the reasoning of {where}", is_by_design=is_earlier and is_printed_when_last)
        elif (mark.message, "content") in seen:
            omissions.add(f"some text of {where}", is_by_design=True)
        elif message.tool_calls:
            is_by_design = is_earlier and dialect.prints_text_beside_calls
            omissions.add(f"the text beside the call in {where}", is_by_design=is_by_design)
        else:
            omissions.add(f"{where} ({message.role})")

    if not dialect.prints_arguments:
        for index, message in enumerate(messages):
            if (index, "call") in seen and any(call.arguments for call in message.tool_calls):
                omissions.add(f"the arguments of the call in message {index + 1}")
    return Omissions(list(dict.fromkeys(omissions.lost)), list(dict.fromkeys(omissions.trimmed)))


def _seen_and_missing(tracing: Tracing) -> tuple[set[tuple[int, Part]], list[Mark]]:
    """Each message and part of it that the template read, and the marks at the start of words that it left out."""
    printed = {number for _, number in tracing.places}
    seen, missing = set(), []
    for number, mark in enumerate(tracing.marks):
        if number in printed or number not in tracing.kept:  # a mark is dropped if it changes the text
            seen.add((mark.message, mark.part))
        elif mark.part not in ("quoted", "space") and not mark.is_end:
            missing.append(mark)
    return seen, missing


def _last_answer(messages: Sequence[Message]) -> int | None:
    return max((index for index, message in enumerate(messages) if message.role == "assistant"), default=None)


def _refuse_repeats(tracing: Tracing) -> None:
    """A tool's name may be printed again, above its result."""
    for number, times in Counter(number for _, number in tracing.places).items():
        if times > 1 and (mark := tracing.marks[number]).part == "content":
            raise _garbled(tracing, f"prints message {mark.message + 1} {times} times")


def _refuse_garbled_calls(tracing: Tracing) -> None:
    for position, number in tracing.places:
        mark = tracing.marks[number]
        if mark.part != "call" or mark.is_end:
            continue
        message = tracing.conversation.messages[mark.message]
        for call in (call for call in message.tool_calls if call.name == mark.name):
            if how := _garbling(call, message, tracing.text, position):
                raise _garbled(tracing, f"prints the arguments of {call.name!r} in message {mark.message + 1} {how}")


def _garbling(call: ToolCall, message: Message, text: str, position: int) -> str | None:
    """How the call's arguments are garbled in the text that follows its name at `position`, if they are."""
    if not call.arguments:
        return None
    escaped = json.dumps(call.arguments_text, ensure_ascii=False)
    spellings = {"as Python spells them": repr(call.arguments), "escaped twice": escaped}
    for how, spelling in spellings.items():
        reach = len(spelling) + _AROUND_A_CALL
        is_said = spelling in (message.content or "") or spelling in (message.reasoning or "")
        if not is_said and text.find(spelling, position, position + len(call.name) + reach) >= 0:
            return how
    return None


def refuse_hidden_quotes(tracing: Tracing) -> None:
    """A special token's string stays plain text only if it can be found. One that the template names is its markup."""
    for number, mark in enumerate(tracing.marks):
        if mark.part == "quoted" and number not in tracing.kept and mark.name not in tracing.template.source:
            raise TokError(f"A message holds {mark.name}, and the chat template hides where it puts that.")


def _garbled(tracing: Tracing, problem: str) -> TokError:
    return TokError(
        f"The chat template of {tracing.template.tokenizer_name} {problem}. Give another {opt('chat_template')}."
    )


def unused_fields(template: ChatTemplate, conversation: Conversation) -> list[str]:
    """What its row holds that neither Tok nor the template reads."""
    unused = [f"column {name!r}" for name in conversation.unused_columns]
    for role, name in dict.fromkeys((each.role, name) for each in conversation.messages for name in each.fields):
        is_known = name in _KNOWN_FIELDS or (name == "name" and usual_role(role) in RESULT_ROLES)
        if not is_known and not template.reads_field(usual_role(role) or role, name):
            unused.append(f"message field {name!r}")
    unused += [f"template variable {name!r}" for name in conversation.variables if name not in template.variables]
    return list(dict.fromkeys(unused))
