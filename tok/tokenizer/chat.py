"""A tokenizer's own chat template, run in a sandbox, with the messages' text told from the template's."""

import json
import re
import time
from collections.abc import Mapping, Sequence
from datetime import datetime
from itertools import accumulate, pairwise
from typing import Any, NamedTuple, NoReturn

from jinja2 import TemplateError, nodes
from jinja2.sandbox import ImmutableSandboxedEnvironment

from tok.base import limits
from tok.base.errors import TokError
from tok.tokenizer import config as configs
from tok.tokenizer.families.family import split_at
from tok.tokenizer.tokenizer import Tokenizer

Message = Mapping[str, str]
Spans = list[tuple[int, int]]

_OPEN, _CLOSE = "\ufdd0", "\ufdd1"  # noncharacters, which no real text holds
_LONGEST_OUTPUT = 5_000_000
_GENERATION_TAG = re.compile(r"(\{%[-+]?\s*)(end)?generation(\s*[-+]?%\})")


class Chat(NamedTuple):
    text: str
    ids: list[int]
    contents: Spans  # the characters that came from messages


def apply_template(tokenizer: Tokenizer, messages: Sequence[Message], *, add_generation_prompt: bool) -> Chat:
    text = _render(tokenizer, messages, add_generation_prompt)
    contents = _marked_contents(tokenizer, messages, add_generation_prompt, text) or _found_contents(messages, text)
    return Chat(text, _encode(tokenizer, text, contents), contents)


def check_template(template: str) -> None:
    try:
        _Sandbox().from_string(template)
    except TemplateError as error:
        raise TokError(f"The chat template is not valid Jinja: {error}") from None


class _Sandbox(ImmutableSandboxedEnvironment):
    """Set up as transformers does, and bounded in time and size."""

    intercepted_binops = frozenset(("*", "**", "+"))

    def __init__(self) -> None:
        super().__init__(trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"])
        self._deadline = time.monotonic() + limits.TEMPLATE_SECONDS
        self.globals |= {"raise_exception": _refuse, "strftime_now": lambda layout: datetime.now().strftime(layout)}
        self.filters["tojson"] = lambda value, **options: json.dumps(value, **{"ensure_ascii": False, **options})

    def from_string(self, source: Any, *arguments: Any, **options: Any) -> Any:
        # transformers' own tags only mark the assistant's text.
        source = _GENERATION_TAG.sub(lambda tag: f"{tag[1]}{'endif' if tag[2] else 'if true'}{tag[3]}", source)
        return super().from_string(_with_timed_loops(self.parse(source)), *arguments, **options)

    def call(self, context: Any, function: Any, /, *arguments: Any, **options: Any) -> Any:
        if time.monotonic() > self._deadline:
            raise TemplateError(f"it ran for more than {limits.TEMPLATE_SECONDS:g} seconds")
        return super().call(context, function, *arguments, **options)

    def call_binop(self, context: Any, operator: str, left: Any, right: Any) -> Any:
        first, second = _size(left), _size(right)
        if {"+": first + second, "*": first * second, "**": first * second * 10_000}[operator] > _LONGEST_OUTPUT:
            raise TemplateError("it builds too large a value")
        return super().call_binop(context, operator, left, right)


def _size(value: Any) -> int:
    return abs(value) if isinstance(value, int) else len(value) if hasattr(value, "__len__") else 1


def _with_timed_loops(tree: Any) -> Any:
    """A call in every loop, since calls are where the sandbox looks at the clock."""
    for loop in list(tree.find_all(nodes.For)):
        call = nodes.Call(nodes.Name("dict", "load"), [], [], None, None)
        loop.body.insert(0, nodes.ExprStmt(call).set_lineno(loop.lineno))
    return tree


def _refuse(message: str) -> NoReturn:
    raise TemplateError(message)


def _render(tokenizer: Tokenizer, messages: Sequence[Message], add_generation_prompt: bool) -> str:
    if not tokenizer.config.chat_template:
        raise TokError(f"{tokenizer.name} has no chat template. Instruction-tuned models have one: try smollm2.")
    roles = {role: getattr(tokenizer.config, role) or "" for role in configs.ROLES}
    parts, length = [], 0
    try:
        template = _Sandbox().from_string(tokenizer.config.chat_template)
        for part in template.generate(messages=messages, add_generation_prompt=add_generation_prompt, **roles):
            parts.append(part)
            if (length := length + len(part)) > _LONGEST_OUTPUT:
                raise TemplateError("it prints too much")
    except Exception as error:  # a template can raise anything that Python can
        raise TokError(f"The chat template of {tokenizer.name} failed: {error}") from None
    return "".join(parts)


def _marked_contents(tokenizer: Tokenizer, messages: Sequence[Message], prompt: bool, text: str) -> Spans:
    """Renders again with marks around each message, inside its outer whitespace, which templates often trim."""
    marked = [
        {**message, "content": re.sub(r"(?s)\S(?:.*\S)?", rf"{_OPEN}\g<0>{_CLOSE}", message["content"], count=1)}
        for message in messages
    ]
    parts = re.split(f"[{_OPEN}{_CLOSE}]", _render(tokenizer, marked, prompt))
    if "".join(parts) != text or len(parts) % 2 == 0:
        return []
    spans = list(pairwise(accumulate(map(len, parts), initial=0)))
    return spans[1::2]  # the template's text and a message's come by turns


def _found_contents(messages: Sequence[Message], text: str) -> Spans:
    """For a template that cuts messages up, so that the marks do not survive."""
    spans, at = [], 0
    for content in filter(None, (message["content"].strip() for message in messages)):
        if (start := text.find(content, at)) >= 0:
            at = start + len(content)
            spans.append((start, at))
    return spans


def _encode(tokenizer: Tokenizer, text: str, contents: Spans) -> list[int]:
    """The template's specials are special. A special's name inside a message is plain text."""
    specials, at = tokenizer.family.specials, 0
    segments: list[str | int] = [""]
    is_quoted = False
    for index, part in enumerate(split_at(specials, text)):
        in_message = any(start < at + len(part) and at < end for start, end in contents)
        if index % 2 and not in_message:
            segments += [specials[part], ""]
        else:
            segments[-1] = f"{segments[-1]}{part}"
            is_quoted |= bool(index % 2)
        at += len(part)
    if not is_quoted:
        return tokenizer.encode(text, allow_special=True)
    return [i for segment in segments for i in ([segment] if isinstance(segment, int) else tokenizer.encode(segment))]
