"""Detects a chat template's dialect by rendering small conversations in each form, and seeing which come out whole.

The text of these probes is the names of fruits, which no template holds, so that it can be looked for in the output.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

from tok.chat.dialect import Dialect
from tok.corpus.conversations.roles import RESULT_ROLES
from tok.pipeline.conversation import Conversation, Message, ToolCall

TryRender = Callable[[Conversation, Dialect], str | None]  # It returns None if the template fails.

_QUESTION = Message("user", "Quince")
_ANSWER = Message("assistant", "Apricot")
_CALL = ToolCall("get_fig", {"kind": "Tamarind"})
_CALLING = Message("assistant", tool_calls=(_CALL,))
_RESULT = Message("tool", "Medlar")
_PARAMETERS = {"type": "object", "properties": {"kind": {"type": "string", "description": "Which"}}, "required": []}
_TOOL = {"type": "function", "function": {"name": "get_fig", "description": "Gets it", "parameters": _PARAMETERS}}
_SIGNS_OF_GARBLING = (
    "'text': '",  # content parts as a Python repr
    "'thinking': '",
    "'kind': '",  # arguments as a Python repr
    '"type": "t',  # content parts as JSON
    "kind\\",  # arguments that are escaped twice
    "None",  # null content
)
_ROLE_SYNONYMS = {
    "system": ("developer",),
    "developer": ("system",),
    "tool": ("ipython", "environment", "observation", "function"),
    "ipython": ("tool", "environment", "observation", "function"),
}


def detect_dialect(try_render: TryRender, *, reasoning_may_be_in_tags: bool) -> Dialect:
    """Find the form in which a template takes each part of a message.

    Where no form works the default stays, and the check of each conversation then says what went wrong.
    """
    prober = _Prober(try_render, Dialect())
    prober.choose("Apricot", [_QUESTION, _ANSWER], content=("text", "parts"))
    _detect_reasoning(prober, reasoning_may_be_in_tags)
    _detect_tool_calls(prober)
    _detect_role_names(prober)
    _detect_results(prober)
    _detect_own_fields(prober)
    return prober.dialect


@dataclass
class _Prober:
    """Holds the dialect as far as it is known. Each probe builds on what the earlier ones found."""

    try_render: TryRender
    dialect: Dialect

    def update(self, **fields: Any) -> None:
        self.dialect = replace(self.dialect, **fields)

    def renders(self, word: str, messages: Sequence[Message], **changes: Any) -> bool:
        """Whether the word comes out, and nothing is garbled, with these changes to the dialect."""
        dialect = replace(self.dialect, **changes)
        tools = (_TOOL,) if any(message.tool_calls for message in messages) else ()
        conversation = dialect.link_results(Conversation(tuple(messages), tools))
        text = self.try_render(conversation, dialect)
        if text is None or word not in text:
            return False
        baseline = self.try_render(Conversation((_QUESTION,), tools), dialect) or ""
        return all(text.count(sign) <= baseline.count(sign) for sign in _SIGNS_OF_GARBLING)

    def choose(self, word: str, messages: Sequence[Message], **choices: Sequence[Any]) -> bool:
        """Adopt the first combination of choices under which the word is rendered, and return whether there is one."""
        for values in product(*choices.values()):
            changes = dict(zip(choices, values, strict=True))
            if self.renders(word, messages, **changes):
                self.update(**changes)
                return True
        return False


def _detect_reasoning(prober: _Prober, may_be_in_tags: bool) -> None:
    forms = ("field", "part", "tags") if may_be_in_tags else ("field", "part")
    is_rendered = prober.choose("Rhubarb", [_QUESTION, replace(_ANSWER, reasoning="Rhubarb")], reasoning=forms)
    prober.update(renders_reasoning=is_rendered)


def _detect_tool_calls(prober: _Prober) -> None:
    no_content = ("absent", "empty", "null")
    forms = {"arguments": ("object", "text"), "call_ids": ("as given", "needed"), "no_content": no_content}
    if not prober.choose("Tamarind", [_QUESTION, _CALLING], **forms):
        prober.choose("Quince", [_QUESTION, _CALLING], **forms)
        prober.update(renders_arguments=False)

    if _needs_content_to_end_a_turn(prober):
        prober.update(no_content="empty")
    calls_twice = [_QUESTION, _CALLING, _RESULT, _CALLING]  # A template may treat earlier turns differently.
    prober.choose("Tamarind", calls_twice, no_content=(prober.dialect.no_content, *no_content))
    prober.choose("Tamarind", [_QUESTION, replace(_CALLING, content="")], takes_empty_content=(True, False))

    if prober.dialect.call_ids == "as given" and _needs_ids_to_match_results(prober):
        prober.update(call_ids="needed")
    with_long_id = Message("assistant", tool_calls=(replace(_CALL, id="call_0123456789abcdef"),))
    prober.choose("Tamarind", [_QUESTION, with_long_id], call_ids=(prober.dialect.call_ids, "short"))

    with_text = replace(_CALLING, content="Apricot")
    prober.update(renders_text_beside_calls=prober.renders("Apricot", [_QUESTION, with_text]))


def _detect_role_names(prober: _Prober) -> None:
    for role, synonyms in _ROLE_SYNONYMS.items():
        message = Message(role, "Medlar")
        messages = [_QUESTION, _CALLING, message, _ANSWER] if role in RESULT_ROLES else [message, _QUESTION]
        candidates = [{**prober.dialect.role_names, role: name} for name in (role, *synonyms)]
        prober.choose("Medlar", messages, role_names=candidates)


def _detect_results(prober: _Prober) -> None:
    result = Message("tool", '{"kind": "Medlar"}', result={"kind": "Medlar"})
    prober.choose("Medlar", [_QUESTION, _CALLING, result, _ANSWER], results=("object",))


def _detect_own_fields(prober: _Prober) -> None:
    probes = {
        "functions": [Message("system", "Apricot", fields={"functions": "Medlar"}), _QUESTION],
        "function_calls": [_QUESTION, Message("assistant", "Apricot", fields={"function_calls": "Medlar"})],
    }
    for name, messages in probes.items():
        if prober.renders("Medlar", messages):
            prober.update(own_fields=(*prober.dialect.own_fields, name))


def _needs_content_to_end_a_turn(prober: _Prober) -> bool:
    """Whether a turn with only tool calls lacks the ending that an answer has, unless it is given empty content."""
    answered = prober.try_render(Conversation((_QUESTION, _ANSWER)), prober.dialect) or ""
    ending = answered.rpartition("Apricot")[2]
    calling = prober.dialect.link_results(Conversation((_QUESTION, _CALLING), (_TOOL,)))
    without_content = prober.try_render(calling, prober.dialect)
    with_empty_content = prober.try_render(calling, replace(prober.dialect, no_content="empty"))
    if not ending.strip() or without_content is None:
        return False
    return with_empty_content == without_content + ending


def _needs_ids_to_match_results(prober: _Prober) -> bool:
    """Whether ids change how two calls and their results are rendered, as when each result is headed by its tool."""
    two_calls = replace(_CALLING, tool_calls=(_CALL, replace(_CALL, name="get_date")))
    conversation = Conversation((_QUESTION, two_calls, _RESULT, Message("tool", "Loquat")), (_TOOL,))

    def render(dialect: Dialect) -> str | None:
        return prober.try_render(dialect.link_results(conversation), dialect)

    with_ids = render(replace(prober.dialect, call_ids="needed"))
    return with_ids is not None and with_ids != render(prober.dialect)
