"""A tokenizer's own chat template, run in a sandbox, with the messages' text told from the template's."""

import json
import re
import time
from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from functools import cache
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
Render = Callable[[Sequence[Message]], str]

_OPEN, _CLOSE = "\ufdd0", "\ufdd1"  # noncharacters, which no real text holds
_LONGEST_OUTPUT = 5_000_000
_MARKER = re.compile(r"<[|｜][^\s<>]{1,60}>|<<?/?[A-Za-z_]{1,60}[|]?>>?|\[/?[A-Z_]{3,60}\]")
_GENERATION_TAG = re.compile(r"(\{%[-+]?\s*)(end)?generation(\s*[-+]?%\})")


class Chat(NamedTuple):
    text: str
    ids: list[int]
    contents: Spans  # the characters that came from messages


def apply_template(tokenizer: Tokenizer, messages: Sequence[Message], *, add_generation_prompt: bool) -> Chat:
    render = _renderer(tokenizer, add_generation_prompt)
    text = render(messages)
    contents = _marked_contents(render, messages, text) or _found_contents(messages, text)
    return Chat(text, _encode(tokenizer, text, contents), contents)


def foreign_markers(tokenizer: Tokenizer) -> list[str]:
    """What the template prints that looks like a marker, and that is no added token."""
    exchange = [{"role": role, "content": "Hello"} for role in ("system", "user", "assistant", "user")]
    render, printed = _renderer(tokenizer, add_generation_prompt=True), ""
    for messages in (exchange, exchange[1:]):  # some templates refuse a system message
        with suppress(TokError):
            printed += render(messages)
    between = split_at(tokenizer.family.added, printed)[::2]
    return list(dict.fromkeys(marker for part in between for marker in _MARKER.findall(part)))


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


def _renderer(tokenizer: Tokenizer, add_generation_prompt: bool) -> Render:
    if not tokenizer.config.chat_template:
        raise TokError(f"{tokenizer.name} has no chat template. Instruction-tuned models have one: try smollm2.")
    roles = {role: getattr(tokenizer.config, role) or "" for role in configs.ALL_ROLES}
    # Templates test `tools is not none`, which an undefined name passes.
    given = {"add_generation_prompt": add_generation_prompt, "tools": None, "documents": None, **roles}
    template = cache(lambda: _Sandbox().from_string(tokenizer.config.chat_template))

    def render(messages: Sequence[Message]) -> str:
        parts, length = [], 0
        try:
            for part in template().generate(messages=messages, **given):
                parts.append(part)
                if (length := length + len(part)) > _LONGEST_OUTPUT:
                    raise TemplateError("it prints too much")
        except Exception as error:  # a template can raise anything that Python can
            raise TokError(f"The chat template of {tokenizer.name} failed: {error}") from None
        return "".join(parts)

    return render


def _marked_contents(render: Render, messages: Sequence[Message], text: str) -> Spans:
    """Renders again with marks around each message. A mark in whitespace that is trimmed would change the text."""
    contents = [message["content"] for message in messages]

    def found(bounds: Spans) -> Spans | None:
        marked = [
            {**message, "content": f"{own[:start]}{_OPEN}{own[start:end]}{_CLOSE}{own[end:]}" if start < end else own}
            for message, own, (start, end) in zip(messages, contents, bounds, strict=True)
        ]
        parts = re.split(f"[{_OPEN}{_CLOSE}]", render(marked))
        if "".join(parts) != text or len(parts) % 2 == 0:
            return None
        return list(pairwise(accumulate(map(len, parts), initial=0)))[1::2]  # the template's and a message's by turns

    if (whole := found([(0, len(own)) for own in contents])) is not None:
        return whole
    bounds = [(len(own) - len(own.lstrip()), len(own.rstrip())) for own in contents]
    if found(bounds) is None:
        return []

    def widest(index: int, choices: Spans) -> tuple[int, int]:
        """The first that leaves the text as it is. The last is known to."""

        def is_kept(choice: tuple[int, int]) -> bool:
            return found([*bounds[:index], choice, *bounds[index + 1 :]]) is not None

        return choices[bisect_left(choices, True, hi=len(choices) - 1, key=is_kept)]

    for index, own in enumerate(contents):
        start, end = bounds[index] if own.strip() else (0, 0)
        bounds[index] = start, end = widest(index, [(at, end) for at in range(start + 1)])
        bounds[index] = widest(index, [(start, at) for at in range(len(own), end - 1, -1)])
    return found(bounds) or []


def _found_contents(messages: Sequence[Message], text: str) -> Spans:
    """For a template that cuts messages up, so that the marks do not survive."""
    spans, at = [], 0
    for own in (message["content"] for message in messages):
        if own.strip() and (start := text.find(own.strip(), at)) >= 0:
            outer = start - len(own) + len(own.lstrip())
            is_whole = outer >= at and text.startswith(own, outer)
            start, at = (outer, outer + len(own)) if is_whole else (start, start + len(own.strip()))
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
