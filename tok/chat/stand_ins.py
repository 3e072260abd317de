"""Renders a conversation whose texts are stand-ins, and proves for which real texts the output would be the same.

Every operation of the template is watched. Moving a text about, joining it to others and trimming it give the same
result whatever it says. Searching it for a string does so on the condition that the real text does not touch that
string. Anything else that is done to a stand-in ends the proof, and the conversation is then rendered in full.
"""

import datetime
import operator
import re
import threading
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache, wraps
from typing import Any, Literal, NamedTuple

from jinja2 import Undefined, nodes
from jinja2.runtime import Macro
from jinja2.utils import Namespace
from jinja2.visitor import NodeTransformer

from tok.chat import sandbox
from tok.chat.size_limits import JINJAS_OWN_KEYWORDS

# These stand for the whitespace before and after a text, which may be none. Python takes both for whitespace.
LEADING, TRAILING = "\x1c", "\x1d"
FIRST_STAND_IN = 0xF0000  # Each text is one private-use character, from this one on.
STAND_IN = re.compile("[\U000f0000-\U000ffffd]")

# A string that the template looks for must not match a stand-in or a sentinel.
_MATCHES_MARKS = re.compile(rf"[{LEADING}{TRAILING}\ufdd2\ufdd3]|{STAND_IN.pattern}|^[0-9]*\Z")
_TYPE_TESTS = {"defined", "undefined", "none", "string", "mapping", "iterable", "sequence", "number", "boolean"}
_TYPE_TESTS |= {"true", "false"}
_FILTERS_THAT_PASS_ON = {"default", "d", "count_step"}
_FILTERS_THAT_PRINT = {"string", "check_size", "generated"}
# These do not look into the items of a list, but through other filters and tests.
_LIST_FILTERS = {"length", "count", "first", "last", "list", "reverse", "items", "map", "selectattr", "rejectattr"}
_SEARCHES = {"split", "rsplit", "startswith", "endswith"}
_SEARCHES_WITH_MORE_ARGUMENTS = {"split", "rsplit", "replace"}  # Those of `startswith` would be offsets.
_COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "eq": operator.eq,
    "ne": operator.ne,
    "in": lambda item, container: item in container,
    "notin": lambda item, container: item not in container,
}


class Text(NamedTuple):
    """What one stand-in and the marks around it stand for."""

    leading: str
    words: str  # This is not empty, and has no whitespace at either end.
    trailing: str


class Condition(NamedTuple):
    """A place in which one of the real texts must not have a string."""

    text: int
    where: Literal["start", "end", "anywhere"]
    string: str

    def holds(self, texts: Sequence[Text]) -> bool:
        string, words, whole = self.string, texts[self.text].words, "".join(texts[self.text])
        if self.where == "start":
            return not (whole.startswith(string) or words.startswith(string))
        if self.where == "end":
            return not (whole.endswith(string) or words.endswith(string))
        heads, tails = _heads_and_tails(string)  # The rest of the string might come from the template.
        crosses_edge = any(each.startswith(tails) or each.endswith(heads) for each in (words, whole))
        return not (string in whole or words in string or crosses_edge)


@lru_cache(256)
def _heads_and_tails(string: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    cuts = range(1, len(string))
    return tuple(string[:cut] for cut in cuts), tuple(string[cut:] for cut in cuts)


class Proof:
    """What a template has done with the stand-ins of one conversation, in all its runs."""

    def __init__(self) -> None:
        self.is_sound = True
        self.conditions: set[Condition] = set()

    def run(self, template: str, variables: Mapping[str, Any], seconds: float, around: sandbox.Delimiters) -> str:
        _running.proof = self
        if "autoescape" in template:  # Such a block rewrites every text that is printed in it.
            self.is_sound = False
        return sandbox.run(template, variables, seconds, around, _WatchedSandbox)

    def holds_for(self, texts: Sequence[Text]) -> bool:
        conditions = tuple(self.conditions)  # Another thread may add to them.
        return self.is_sound and all(condition.holds(texts) for condition in conditions)

    def read(self, *values: Any) -> None:
        """Record that the result of an operation may depend on all that these values hold."""
        if any(map(_may_hold_text, values)):
            self.is_sound = False

    def require(self, subject: str, where: Literal["start", "end", "anywhere"], string: Any) -> None:
        if type(string) is not str or _MATCHES_MARKS.search(string):
            self.is_sound = False
            return
        for stand_in in STAND_IN.findall(subject):
            self.conditions.add(Condition(ord(stand_in) - FIRST_STAND_IN, where, string))

    def compare(self, name: str, left: Any, right: Any) -> None:
        if name in ("in", "notin"):
            if _is_text(right):
                self.require(right, "anywhere", left)
            else:
                self.read(left, list(right) if isinstance(right, dict) else right)
        elif _is_text(left) or _is_text(right):
            text, other = (left, right) if _is_text(left) else (right, left)
            if isinstance(other, str) and other:
                self.require(text, "anywhere", other)
        elif left is not right and left is not None and right is not None:
            self.read(left, right)

    def call_on_text(self, text: str, method: str, arguments: Sequence[Any]) -> None:
        self.read(*arguments)
        if method in ("strip", "lstrip", "rstrip"):
            for character in "".join(each for each in arguments if isinstance(each, str)):
                if method != "rstrip":
                    self.require(text, "start", character)
                if method != "lstrip":
                    self.require(text, "end", character)
        elif arguments and method in (_SEARCHES if len(arguments) == 1 else _SEARCHES_WITH_MORE_ARGUMENTS):
            self.require(text, "anywhere", arguments[0])
        else:
            self.is_sound = False

    def apply_filter(self, name: str, subject: Any, arguments: Sequence[Any], options: Mapping[str, Any]) -> None:
        if name in _FILTERS_THAT_PASS_ON or (name in _FILTERS_THAT_PRINT and _is_text(subject)):
            return
        if name == "join" and isinstance(subject, list) and all(type(each) is str for each in subject):
            self.read(*arguments, *options.values())
        elif name in ("trim", "replace") and _is_text(subject) and not options:
            self.call_on_text(subject, "strip" if name == "trim" else name, arguments)
        elif name in _LIST_FILTERS and not isinstance(subject, str):
            self.read(*arguments, *options.values())
        else:
            self.read(subject, *arguments, *options.values())

    def apply_test(self, name: str, subject: Any, arguments: Sequence[Any], options: Mapping[str, Any]) -> None:
        if name not in _TYPE_TESTS:
            self.read(subject, *arguments, *options.values())

    def call(self, function: Any, arguments: Sequence[Any], options: Mapping[str, Any]) -> None:
        keywords = [value for name, value in options.items() if name not in JINJAS_OWN_KEYWORDS]
        method = getattr(function, "__wrapped__", function)  # The sandbox wraps `str.format`.
        subject = getattr(method, "__self__", None)
        if isinstance(function, Macro) or (function is Namespace and not arguments):
            return
        if _is_text(subject) and not keywords:
            self.call_on_text(str(subject), method.__name__, arguments)
        elif isinstance(subject, dict) and method.__name__ in ("get", "items", "keys", "values"):
            self.read(*arguments[:1])
        else:
            self.read(subject, *arguments, *keywords)


class _Running(threading.local):
    proof: Proof


_running = _Running()


def _is_text(value: Any) -> bool:
    return isinstance(value, str) and bool(STAND_IN.search(value))


def _may_hold_text(value: Any) -> bool:
    pending, seen = [value], set[int]()
    while pending:
        item = pending.pop()
        if isinstance(item, dict | list | tuple):
            if id(item) not in seen:
                seen.add(id(item))
                pending += [*item, *item.values()] if isinstance(item, dict) else item
        elif _is_text(item) or not isinstance(item, str | int | float | range | datetime.date | Undefined | None):
            return True
    return False


class _WatchedSandbox(sandbox.Sandbox):
    def __init__(self, around_generation: sandbox.Delimiters) -> None:
        super().__init__(around_generation)
        self.filters = {name: _watched(Proof.apply_filter, name, each) for name, each in self.filters.items()}
        self.tests = {name: _watched(Proof.apply_test, name, each) for name, each in self.tests.items()}
        self.finalize = self.filters["check_size"]
        self.filters |= {"compare": _compare, "read": _read, "read_if_text": _read_if_text}

    def instrumented(self, tree: nodes.Template) -> Any:
        return _Watcher().visit(super().instrumented(tree))

    def call(self, context: Any, function: Any, /, *arguments: Any, **options: Any) -> Any:
        _running.proof.call(function, arguments, options)
        return super().call(context, function, *arguments, **options)

    def call_binop(self, context: Any, operator: str, left: Any, right: Any) -> Any:
        is_joining = operator == "+" and type(left) is type(right) and type(left) in (str, list)  # Markup escapes.
        if not is_joining:
            _running.proof.read(left, right)
        return super().call_binop(context, operator, left, right)

    def getitem(self, subject: Any, key: Any) -> Any:
        return super().getitem(subject if isinstance(key, str) else _read_if_text(subject), _read(key))


class _Watcher(NodeTransformer):
    """Sends through filters the operations that Jinja compiles to plain Python, which the sandbox would not see."""

    def visit_Compare(self, comparison: nodes.Compare) -> nodes.Node:
        self.generic_visit(comparison)
        first, *others = comparison.ops
        if first.op in _COMPARISONS and not others:
            return sandbox.filtered(comparison.expr, "compare", nodes.Const(first.op), first.expr)
        comparison.expr = sandbox.filtered(comparison.expr, "read")
        for operand in comparison.ops:
            operand.expr = sandbox.filtered(operand.expr, "read")
        return comparison

    def visit_Getitem(self, lookup: nodes.Getitem) -> nodes.Node:
        self.generic_visit(lookup)
        if isinstance(lookup.arg, nodes.Slice):
            lookup.node = sandbox.filtered(lookup.node, "read_if_text")
        return lookup

    def visit_For(self, loop: nodes.For) -> nodes.Node:
        self.generic_visit(loop)
        loop.iter = sandbox.filtered(loop.iter, "read_if_text")
        return loop

    def visit_Call(self, call: nodes.Call | nodes.Filter | nodes.Test) -> nodes.Node:
        self.generic_visit(call)
        if call.dyn_args:  # `f(*text)` makes an argument of each character.
            call.dyn_args = sandbox.filtered(call.dyn_args, "read_if_text")
        return call

    visit_Filter = visit_Test = visit_Call

    def visit_Pair(self, pair: nodes.Pair) -> nodes.Node:
        self.generic_visit(pair)
        pair.key = sandbox.filtered(pair.key, "read")
        return pair


def _watched(record: Callable[..., None], name: str, function: Any) -> Callable[..., Any]:
    subject_index = 1 if hasattr(function, "jinja_pass_arg") else 0  # Jinja passes its own state first to some.

    @wraps(function)
    def call(*arguments: Any, **options: Any) -> Any:
        subject, *others = arguments[subject_index:]
        record(_running.proof, name, subject, others, options)
        return function(*arguments, **options)

    return call


def _compare(left: Any, name: str, right: Any) -> Any:
    _running.proof.compare(name, left, right)
    return _COMPARISONS[name](left, right)


def _read(value: Any) -> Any:
    _running.proof.read(value)
    return value


def _read_if_text(value: Any) -> Any:
    return _read(value) if isinstance(value, str) else value
