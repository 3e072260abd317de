"""The form in which a template expects its messages. Templates differ, so Tok tries each form on a small example."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any, Literal

from tok.base.errors import TokError, excerpt
from tok.pipeline.conversation import REASONING_FIELDS, RESULT_ROLES, Conversation, Message, ToolCall

_SHORT_ID = 9  # characters, as Mistral's templates demand


@dataclass(frozen=True)
class Dialect:
    content: Literal["text", "parts"] = "text"
    no_content: Literal["absent", "empty", "null"] = "absent"  # beside tool calls
    takes_empty_content: bool = True  # beside tool calls; else that counts as no content
    reasoning: Literal["field", "part", "tags"] = "field"
    arguments: Literal["object", "text"] = "object"
    call_ids: Literal["as given", "needed", "short"] = "as given"
    results: Literal["object", "text"] = "text"
    role_names: Mapping[str, str] = field(default_factory=dict)  # for roles that it knows by another name
    own_fields: tuple[str, ...] = ()  # OLMo's `functions` and `function_calls`, where it prints those itself
    prints_reasoning: bool = True  # at least that of the last message
    prints_arguments: bool = True
    prints_text_beside_calls: bool = True  # at least in the last message

    def messages(self, conversation: Conversation) -> list[dict[str, Any]]:
        return [self._message(message) for message in conversation.messages]

    def tools(self, conversation: Conversation) -> Sequence[Any] | None:
        return None if self.has_own_tools(conversation) else conversation.tools or None

    def has_own_tools(self, conversation: Conversation) -> bool:
        return "functions" in self.own_fields and any("functions" in each.fields for each in conversation.messages)

    def has_own_calls(self, message: Message) -> bool:
        return "function_calls" in self.own_fields and "function_calls" in message.fields

    def _message(self, message: Message) -> dict[str, Any]:
        written = {"role": self.role_names.get(message.role, message.role), **self._content(message), **message.fields}
        if message.reasoning is not None and self.reasoning == "field":
            written |= dict.fromkeys(REASONING_FIELDS, message.reasoning)
        if message.tool_calls and not self.has_own_calls(message):
            written["tool_calls"] = [self._call(call) for call in message.tool_calls]
        return written

    def _content(self, message: Message) -> dict[str, Any]:
        text = message.content
        if message.result is not None and self.results == "object":
            return {"content": message.result}
        if message.reasoning and self.reasoning == "tags":
            text = f"<think>\n{message.reasoning}\n</think>\n\n{text or ''}"
        if message.reasoning and self.reasoning == "part":
            return {"content": [{"type": "thinking", "thinking": message.reasoning}, *_parts(text or None)]}
        if text == "" and message.tool_calls and not self.takes_empty_content:
            text = None
        if text is None and self.no_content != "empty":
            return {} if self.no_content == "absent" else {"content": None}
        return {"content": _parts(text or "") if self.content == "parts" else text or ""}

    def _call(self, call: ToolCall) -> dict[str, Any]:
        if self.arguments == "object" and call.arguments is None:
            raise TokError(
                f"The arguments of the call to {call.name!r} are not a JSON object, and the chat template needs one: "
                f"{excerpt(call.arguments_text)}."
            )
        arguments = call.arguments if self.arguments == "object" else call.arguments_text
        written = {"type": "function", "function": {"name": call.name, "arguments": arguments}}
        return written if call.id is None else {"id": call.id, **written}

    def linked(self, conversation: Conversation) -> Conversation:
        """With each result named after its call, and with ids for both where the template needs them."""
        messages = []
        waiting: list[tuple[ToolCall, str | None]] = []  # calls with no result yet, and the ids that they had
        count = 0
        for message in conversation.messages:
            if message.tool_calls:
                calls = [self._with_id(call, count + index) for index, call in enumerate(message.tool_calls, 1)]
                count += len(calls)
                waiting = [(call, old.id) for call, old in zip(calls, message.tool_calls, strict=True)]
                message = replace(message, tool_calls=tuple(calls))
            elif message.role in RESULT_ROLES and waiting:
                call, _ = waiting.pop(_answered_call(message, waiting))
                link = {} if call.id is None else {"tool_call_id": call.id}
                message = replace(message, fields={"name": call.name, **message.fields, **link})
            messages.append(message)
        return replace(conversation, messages=tuple(messages))

    def _with_id(self, call: ToolCall, number: int) -> ToolCall:
        is_usable = call.id is not None and (self.call_ids != "short" or len(call.id) == _SHORT_ID)
        return call if is_usable or self.call_ids == "as given" else replace(call, id=f"call{number:05d}")


def _parts(text: str | None) -> list[dict[str, str]]:
    return [] if text is None else [{"type": "text", "text": text}]


def _answered_call(result: Message, waiting: list[tuple[ToolCall, str | None]]) -> int:
    """By its id, else by its name, else in order."""
    ids, names = [old_id for _, old_id in waiting], [call.name for call, _ in waiting]
    for wanted, among in ((result.fields.get("tool_call_id"), ids), (result.fields.get("name"), names)):
        if wanted is not None and wanted in among:
            return among.index(wanted)
    return 0


Attempt = Callable[[Conversation, Dialect], str | None]  # what the template prints, or None if it fails

_QUESTION, _ANSWER = Message("user", "Quince"), Message("assistant", "Apricot")
_CALL = ToolCall("get_fig", {"kind": "Tamarind"})
_CALLING = Message("assistant", tool_calls=(_CALL,))
_PARAMETERS = {"type": "object", "properties": {"kind": {"type": "string", "description": "Which"}}, "required": []}
_TOOL = {"type": "function", "function": {"name": "get_fig", "description": "Gets it", "parameters": _PARAMETERS}}
# Parts and arguments as Python spells them, parts as JSON, arguments that are escaped again, and null content.
_GARBLED = ("'text': '", "'thinking': '", "'kind': '", '"type": "t', "kind\\", "None")
_OTHER_NAMES = {
    "system": ("developer",),
    "developer": ("system",),
    "tool": ("ipython", "environment", "observation", "function"),
    "ipython": ("tool", "environment", "observation", "function"),
}


@dataclass
class _Trials:
    """Settles one part of a dialect at a time. Each trial uses the parts that are settled."""

    attempt: Attempt
    dialect: Dialect

    def prints(self, words: str, messages: Sequence[Message], **changes: Any) -> bool:
        """Whether the words come out, with nothing spelled as Python or escaped twice."""
        dialect = replace(self.dialect, **changes)
        tools = (_TOOL,) if any(message.tool_calls for message in messages) else ()
        text = self.attempt(dialect.linked(Conversation(tuple(messages), tools)), dialect)
        if text is None or words not in text:
            return False
        own_text = self.attempt(Conversation((_QUESTION,), tools), dialect) or ""
        return all(text.count(sign) <= own_text.count(sign) for sign in _GARBLED)

    def find(self, **facts: Any) -> None:
        self.dialect = replace(self.dialect, **facts)

    def settle(self, words: str, messages: Sequence[Message], **choices: Sequence[Any]) -> bool:
        """Takes the first combination of choices under which the template prints the words cleanly."""
        for values in product(*choices.values()):
            changes = dict(zip(choices, values, strict=True))
            if self.prints(words, messages, **changes):
                self.find(**changes)
                return True
        return False


def find_dialect(attempt: Attempt, *, reasons_in_content: bool) -> Dialect:
    """Where no form works, the usual one stays, and the check of each conversation says what went wrong."""
    trials = _Trials(attempt, Dialect())
    trials.settle("Apricot", [_QUESTION, _ANSWER], content=("text", "parts"))

    reasoned = [_QUESTION, replace(_ANSWER, reasoning="Rhubarb")]
    places = ("field", "part", "tags") if reasons_in_content else ("field", "part")
    trials.find(prints_reasoning=trials.settle("Rhubarb", reasoned, reasoning=places))

    no_content = ("absent", "empty", "null")
    forms = {"arguments": ("object", "text"), "call_ids": ("as given", "needed"), "no_content": no_content}
    if not trials.settle("Tamarind", [_QUESTION, _CALLING], **forms):
        trials.settle("Quince", [_QUESTION, _CALLING], **forms)
        trials.find(prints_arguments=False)
    if _needs_content_to_end_a_turn(trials):
        trials.find(no_content="empty")
    calls_twice = [_QUESTION, _CALLING, Message("tool", "Medlar"), _CALLING]  # earlier turns may be treated otherwise
    trials.settle("Tamarind", calls_twice, no_content=(trials.dialect.no_content, *no_content))
    trials.settle("Tamarind", [_QUESTION, replace(_CALLING, content="")], takes_empty_content=(True, False))
    if trials.dialect.call_ids == "as given" and _needs_ids_to_match_results(trials):
        trials.find(call_ids="needed")
    long_id = Message("assistant", tool_calls=(replace(_CALL, id="call_0123456789abcdef"),))
    trials.settle("Tamarind", [_QUESTION, long_id], call_ids=(trials.dialect.call_ids, "short"))
    trials.find(prints_text_beside_calls=trials.prints("Apricot", [_QUESTION, replace(_CALLING, content="Apricot")]))

    for role, others in _OTHER_NAMES.items():
        said = Message(role, "Medlar")
        messages = [_QUESTION, _CALLING, said, _ANSWER] if role in RESULT_ROLES else [said, _QUESTION]
        names = [{**trials.dialect.role_names, role: name} for name in (role, *others)]
        trials.settle("Medlar", messages, role_names=names)
    result = Message("tool", '{"kind": "Medlar"}', result={"kind": "Medlar"})
    trials.settle("Medlar", [_QUESTION, _CALLING, result, _ANSWER], results=("object",))

    for name, role in (("functions", "system"), ("function_calls", "assistant")):
        own = Message(role, "Apricot", fields={name: "Medlar"})
        if trials.prints("Medlar", [own, _QUESTION] if role == "system" else [_QUESTION, own]):
            trials.find(own_fields=(*trials.dialect.own_fields, name))
    return trials.dialect


def _needs_content_to_end_a_turn(trials: _Trials) -> bool:
    """Whether a turn of calls alone lacks the end that an answer has, unless it is given empty content."""
    answered = trials.attempt(Conversation((_QUESTION, _ANSWER)), trials.dialect) or ""
    ending = answered.rpartition("Apricot")[2]
    calling = trials.dialect.linked(Conversation((_QUESTION, _CALLING), (_TOOL,)))
    without = trials.attempt(calling, trials.dialect)
    with_empty = trials.attempt(calling, replace(trials.dialect, no_content="empty"))
    return bool(ending.strip()) and without is not None and with_empty == without + ending


def _needs_ids_to_match_results(trials: _Trials) -> bool:
    """Whether ids change how two calls and their results are printed, as where each result is headed by its tool."""
    calling = replace(_CALLING, tool_calls=(_CALL, replace(_CALL, name="get_date")))
    conversation = Conversation((_QUESTION, calling, Message("tool", "Medlar"), Message("tool", "Loquat")), (_TOOL,))
    dialects = trials.dialect, replace(trials.dialect, call_ids="needed")
    without, with_ids = (trials.attempt(dialect.linked(conversation), dialect) for dialect in dialects)
    return with_ids is not None and with_ids != without
