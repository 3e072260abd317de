"""Jinja as transformers sets it up, bounded in time and size. It is slow to import, so only a chat imports it."""

import json
import re
import threading
import time
from datetime import datetime
from functools import lru_cache
from typing import Any, NoReturn

from jinja2 import TemplateError, nodes
from jinja2.sandbox import ImmutableSandboxedEnvironment

from tok.base import limits
from tok.base.errors import TokError

_LONGEST_OUTPUT = 5_000_000
_GENERATION_TAG = re.compile(r"(\{%[-+]?\s*)(end)?generation(\s*[-+]?%\})")
_clock = threading.local()  # threads share a compiled template

Marks = tuple[str, str]  # put around the text inside `generation` tags


def check(template: str) -> None:
    try:
        _compiled(template, ("", ""))
    except TemplateError as error:
        raise TokError(f"The chat template is not valid Jinja: {error}") from None


def has_generation_tags(template: str) -> bool:
    return bool(_GENERATION_TAG.search(template))


def run(template: str, marks: Marks, **given: Any) -> str:
    compiled, parts, length = _compiled(template, marks), [], 0
    _clock.deadline = time.thread_time() + limits.TEMPLATE_SECONDS  # a busy machine must not end a long export
    for part in compiled.generate(**given):
        parts.append(part)
        if (length := length + len(part)) > _LONGEST_OUTPUT:
            raise TemplateError("it prints too much")
    return "".join(parts)


@lru_cache(16)
def _compiled(template: str, marks: Marks) -> Any:
    return _Sandbox(marks).from_string(template)


class _Sandbox(ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset(("*", "**", "+"))

    def __init__(self, marks: Marks) -> None:
        super().__init__(trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"])
        self.filters["generated"] = lambda text: f"{marks[0]}{text}{marks[1]}"
        self.globals |= {"raise_exception": _refuse, "strftime_now": lambda layout: datetime.now().strftime(layout)}
        self.filters["tojson"] = lambda value, **options: json.dumps(value, **{"ensure_ascii": False, **options})

    def from_string(self, source: Any, *arguments: Any, **options: Any) -> Any:
        # transformers' own tags only mark the assistant's text.
        source = _GENERATION_TAG.sub(
            lambda tag: f"{tag[1]}{'endfilter' if tag[2] else 'filter generated'}{tag[3]}", source
        )
        return super().from_string(_with_timed_loops(self.parse(source)), *arguments, **options)

    def call(self, context: Any, function: Any, /, *arguments: Any, **options: Any) -> Any:
        if time.thread_time() > _clock.deadline:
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
