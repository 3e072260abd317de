"""Runs chat templates in Jinja as transformers configures it, with limits on time and size.

Jinja is slow to import, so this module is imported only when a template is used.
"""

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
from tok.chat import size_limits

_GENERATION_TAG = re.compile(r"(\{%[-+]?\s*)(end)?generation(\s*[-+]?%\})")
_STEPS_PER_CLOCK_CHECK = 64

Delimiters = tuple[str, str]  # These go before and after the text inside `generation` tags.


class _Budget(threading.local):
    """Tracks the time that the running template has left. Threads share compiled templates, so each has its own."""

    seconds = deadline = 0.0
    steps = 0


_budget = _Budget()


def check(template: str) -> None:
    """Raise if the template is not valid Jinja."""
    try:
        _compiled(template, ("", ""), Sandbox)
    except TemplateError as error:
        raise TokError(f"The chat template is not valid Jinja: {error}") from None


def has_generation_tags(template: str) -> bool:
    return bool(_GENERATION_TAG.search(template))


@lru_cache(16)
def variables_of(template: str) -> frozenset[str]:
    """Return the names of the variables that a template reads."""
    try:
        tree = Sandbox(("", "")).parse(_with_tags_as_filters(template))
    except TemplateError:  # Running the template will report the error.
        return frozenset()
    return frozenset(name.name for name in tree.find_all(nodes.Name) if name.ctx == "load")


def strings_of(template: str) -> list[str]:
    """Return the text and the string constants of a template, with their escapes resolved."""
    try:
        tree = Sandbox(("", "")).parse(_with_tags_as_filters(template))
    except TemplateError:
        return []
    return [template, *(each.value for each in tree.find_all(nodes.Const) if isinstance(each.value, str))]


def run(
    template: str,
    variables: Mapping[str, Any],
    seconds: float,
    around_generation: Delimiters = ("", ""),
    kind: "Callable[[Delimiters], Sandbox] | None" = None,
) -> str:
    compiled = _compiled(template, around_generation, kind or Sandbox)
    _budget.seconds = seconds
    # The limit is on processor time, since a busy machine must not end a long export.
    _budget.deadline = time.thread_time() + seconds
    parts = []
    length = 0
    for part in compiled.generate(variables):
        parts.append(part)
        length += len(part)
        size_limits.check(length)
    return "".join(parts)


@lru_cache(128)
def _compiled(template: str, around_generation: Delimiters, kind: "Callable[[Delimiters], Sandbox]") -> Any:
    sandbox = kind(around_generation)
    tree = sandbox.instrumented(sandbox.parse(_with_tags_as_filters(template)))
    return sandbox.from_string(tree.set_environment(sandbox))


def _with_tags_as_filters(template: str) -> str:
    """Rewrite transformers' `generation` tags, which Jinja does not know, as blocks of the `generated` filter."""

    def as_filter(tag: re.Match[str]) -> str:
        opening, is_end, closing = tag.groups()
        keyword = "endfilter" if is_end else "filter generated"
        return f"{opening}{keyword}{closing}"

    return _GENERATION_TAG.sub(as_filter, template)


class Sandbox(ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset(("*", "**", "+", "%"))

    def __init__(self, around_generation: Delimiters) -> None:
        super().__init__(
            trim_blocks=True,
            lstrip_blocks=True,
            extensions=["jinja2.ext.loopcontrols"],
            finalize=_check_size,
            optimized=False,  # The optimizer would evaluate constant expressions outside any budget.
        )
        self.globals["raise_exception"] = _raise_exception
        del self.globals["lipsum"]
        self.filters["tojson"] = _to_json
        self.filters |= {name: _with_size_check(name, self.filters[name]) for name in size_limits.FILTERS}
        self.filters["generated"] = lambda text: f"{around_generation[0]}{text}{around_generation[1]}"
        self.filters["count_step"] = _count_step
        self.filters["check_size"] = _check_size

    def instrumented(self, tree: nodes.Template) -> Any:
        return _Instrumenter().generic_visit(tree)

    def call(self, context: Any, function: Any, /, *arguments: Any, **options: Any) -> Any:
        _count_step(context, None)
        method = getattr(function, "__wrapped__", function)  # The sandbox wraps `str.format`.
        subject = getattr(method, "__self__", None)
        if isinstance(subject, str | bytes | int):
            if method.__name__ == "join":  # It may be given a generator, which has no length.
                arguments = tuple(map(list, arguments))
            size_limits.check_call(method.__name__, subject, arguments, options)
        return super().call(context, function, *arguments, **options)

    def call_binop(self, context: Any, operator: str, left: Any, right: Any) -> Any:
        size_limits.check_operator(operator, left, right)
        return super().call_binop(context, operator, left, right)


class _Instrumenter(NodeTransformer):
    """Makes each loop count its steps, and each `~` check its operands."""

    def visit_For(self, loop: nodes.For) -> nodes.Node:
        self.generic_visit(loop)
        loop.body.insert(0, nodes.ExprStmt(filtered(nodes.Const(None), "count_step")).set_lineno(loop.lineno))
        if loop.test:
            loop.test = filtered(loop.test, "count_step")
        return loop

    def visit_Concat(self, joined: nodes.Concat) -> nodes.Node:
        self.generic_visit(joined)
        joined.nodes = [filtered(operand, "check_size") for operand in joined.nodes]
        return joined


def filtered(value: nodes.Node, name: str, *arguments: nodes.Expr) -> nodes.Expr:
    return nodes.Filter(value, name, list(arguments), [], None, None, lineno=value.lineno)


@pass_context  # This also keeps Jinja from calling the filter at compile time.
def _count_step(context: Any, value: Any) -> Any:
    _budget.steps += 1
    if _budget.steps % _STEPS_PER_CLOCK_CHECK == 0 and time.thread_time() > _budget.deadline:
        raise TimeoutError(f"it ran for more than {_budget.seconds:.0f} seconds")
    return value


def _check_size(value: Any) -> Any:
    size_limits.check(size_limits.rendered_size(value))
    return value


def _with_size_check(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    subject_index = 1 if hasattr(function, "jinja_pass_arg") else 0  # Jinja passes its own state first to some filters.

    @wraps(function)
    def call(*arguments: Any, **options: Any) -> Any:
        subject, *others = arguments[subject_index:]
        if name == "join":
            subject = list(subject)
        size_limits.check_filter(name, subject, others, options)
        return function(*arguments[:subject_index], subject, *others, **options)

    return call


def _to_json(value: Any, ensure_ascii: bool = False, indent: Any = None, **options: Any) -> str:
    return json.dumps(value, ensure_ascii=ensure_ascii, indent=indent, **options)


def _raise_exception(message: str) -> NoReturn:
    raise TemplateError(message)
