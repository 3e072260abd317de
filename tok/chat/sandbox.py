"""Jinja as transformers sets it up, bounded in time and size. It is slow to import, so only a chat imports it."""

import json
import re
import threading
import time
from collections.abc import Callable, Mapping
from functools import lru_cache, wraps
from typing import Any, NoReturn

from jinja2 import TemplateError, nodes, pass_context
from jinja2.sandbox import ImmutableSandboxedEnvironment
from jinja2.visitor import NodeTransformer

from tok.base.errors import TokError
from tok.chat import growth

_GENERATION_TAG = re.compile(r"(\{%[-+]?\s*)(end)?generation(\s*[-+]?%\})")
_STEPS_BETWEEN_CLOCKS = 64

TagMarks = tuple[str, str]  # put around the text inside `generation` tags


class _Budget(threading.local):
    """What the running template may still use. Threads share a compiled template, so each has a budget of its own."""

    seconds = deadline = 0.0
    steps = 0


_budget = _Budget()


def check(template: str) -> None:
    try:
        _compiled(template, ("", ""))
    except TemplateError as error:
        raise TokError(f"The chat template is not valid Jinja: {error}") from None


def has_generation_tags(template: str) -> bool:
    return bool(_GENERATION_TAG.search(template))


@lru_cache(16)
def variables_of(template: str) -> frozenset[str]:
    """The names that a template reads."""
    try:
        tree = _Sandbox(("", "")).parse(_with_tags_as_filters(template))
    except TemplateError:  # running it says why
        return frozenset()
    return frozenset(name.name for name in tree.find_all(nodes.Name) if name.ctx == "load")


def run(template: str, variables: Mapping[str, Any], seconds: float, tag_marks: TagMarks = ("", "")) -> str:
    compiled = _compiled(template, tag_marks)
    _budget.seconds = seconds
    _budget.deadline = time.thread_time() + seconds  # processor time, since a busy machine must not end a long export
    parts, length = [], 0
    for part in compiled.generate(variables):
        parts.append(part)
        length += len(part)
        growth.check(length)
    return "".join(parts)


@lru_cache(16)
def _compiled(template: str, tag_marks: TagMarks) -> Any:
    sandbox = _Sandbox(tag_marks)
    tree = _Instrumenter().visit(sandbox.parse(_with_tags_as_filters(template)))
    return sandbox.from_string(tree.set_environment(sandbox))


def _with_tags_as_filters(template: str) -> str:
    """transformers' own tags only mark the assistant's text."""
    return _GENERATION_TAG.sub(lambda tag: f"{tag[1]}{'endfilter' if tag[2] else 'filter generated'}{tag[3]}", template)


class _Sandbox(ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset(("*", "**", "+", "%"))

    def __init__(self, tag_marks: TagMarks) -> None:
        super().__init__(
            trim_blocks=True,
            lstrip_blocks=True,
            extensions=["jinja2.ext.loopcontrols"],
            finalize=_printable,
            optimized=False,  # which would work out constant expressions while compiling, outside any budget
        )
        self.globals["raise_exception"] = _refuse
        del self.globals["lipsum"]
        self.filters["tojson"] = _to_json
        self.filters |= {name: _bounded(name, self.filters[name]) for name in growth.FILTERS}
        self.filters["generated"] = lambda text: f"{tag_marks[0]}{text}{tag_marks[1]}"
        self.filters["step"] = _step
        self.filters["printable"] = _printable

    def call(self, context: Any, function: Any, /, *arguments: Any, **options: Any) -> Any:
        _step(context, None)
        method = getattr(function, "__wrapped__", function)  # the sandbox wraps `str.format`
        if isinstance(subject := getattr(method, "__self__", None), str | bytes | int):
            if method.__name__ == "join":  # which may be given a generator
                arguments = tuple(map(list, arguments))
            growth.check_call(method.__name__, subject, arguments, options)
        return super().call(context, function, *arguments, **options)

    def call_binop(self, context: Any, operator: str, left: Any, right: Any) -> Any:
        growth.check_operator(operator, left, right)
        return super().call_binop(context, operator, left, right)


class _Instrumenter(NodeTransformer):
    """Makes each loop count its steps, and each `~` check its operands."""

    def visit_For(self, loop: nodes.For) -> nodes.Node:
        self.generic_visit(loop)
        loop.body.insert(0, nodes.ExprStmt(_filtered(nodes.Const(None), "step")).set_lineno(loop.lineno))
        if loop.test:
            loop.test = _filtered(loop.test, "step")
        return loop

    def visit_Concat(self, joined: nodes.Concat) -> nodes.Node:
        self.generic_visit(joined)
        joined.nodes = [_filtered(operand, "printable") for operand in joined.nodes]
        return joined


def _filtered(value: nodes.Node, name: str) -> nodes.Expr:
    return nodes.Filter(value, name, [], [], None, None, lineno=value.lineno)


@pass_context  # which also keeps Jinja from calling it while compiling
def _step(context: Any, value: Any) -> Any:
    _budget.steps += 1
    if _budget.steps % _STEPS_BETWEEN_CLOCKS == 0 and time.thread_time() > _budget.deadline:
        raise TemplateError(f"it ran for more than {_budget.seconds:.0f} seconds")
    return value


def _printable(value: Any) -> Any:
    growth.check(growth.printed_size(value))
    return value


def _bounded(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    skipped = int(hasattr(function, "jinja_pass_arg"))  # Jinja passes some filters its own state first

    @wraps(function)
    def call(*arguments: Any, **options: Any) -> Any:
        subject, *others = arguments[skipped:]
        if name == "join":
            subject = list(subject)
        growth.check_filter(name, subject, others, options)
        return function(*arguments[:skipped], subject, *others, **options)

    return call


def _to_json(value: Any, ensure_ascii: bool = False, indent: Any = None, **options: Any) -> str:
    return json.dumps(value, ensure_ascii=ensure_ascii, indent=indent, **options)


def _refuse(message: str) -> NoReturn:
    raise TemplateError(message)
