"""Estimates the size of the value that one step of a chat template would build, and refuses one that is too large.

A template is untrusted code, so each estimate is made before the step runs.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from jinja2 import TemplateError

from tok.base import limits

_FORMAT_WIDTH = re.compile(r"[%:][^%:{}\d]{0,8}(\d+)?(?:\.(\d+))?")  # in `%9.2f` or `{:>9}`
_MAX_INTEGER_BITS = 10_000
JINJAS_OWN_KEYWORDS = ("_loop_vars", "_block_vars")  # It adds these to a call.

# An estimate is given the value that a filter or a method is applied to, and its arguments.
Estimate = Callable[[Any, list[Any]], int]


def check(size: int) -> None:
    if size > limits.TEMPLATE_CHARACTERS:
        raise TemplateError(f"it builds a value of more than {limits.TEMPLATE_CHARACTERS:,} characters")


def rendered_size(value: Any) -> int:
    """Estimate a value's length as text. A list may hold one long text many times, so counting stops at the limit."""
    if isinstance(value, str):
        return len(value)
    size = 0
    pending = [value]
    while pending and size <= limits.TEMPLATE_CHARACTERS:
        item = pending.pop()
        if isinstance(item, dict):
            pending += [*item, *item.values()]
        elif isinstance(item, list | tuple):
            pending += item
        size += len(item) if isinstance(item, str | bytes) else 8
    return size


def _largest_argument(arguments: list[Any]) -> int:
    """Return the largest size among the arguments, where a number stands for a width or a count."""
    return max((abs(each) if isinstance(each, int) else rendered_size(each) for each in arguments), default=0)


def _padded_size(subject: Any, arguments: list[Any]) -> int:
    return rendered_size(subject) + _largest_argument(arguments)


def _indented_size(subject: Any, arguments: list[Any]) -> int:
    text = str(subject)
    indents = text.count("\n") + text.count("\t") + 1
    return len(text) + indents * _largest_argument(arguments)


def _interleaved_size(subject: Any, arguments: list[Any]) -> int:
    """Allow for an argument to be inserted between any two characters or items."""
    return rendered_size(subject) * max(1, _largest_argument(arguments))


def _wrapped_size(subject: Any, arguments: list[Any]) -> int:
    return _interleaved_size(subject, [each for each in arguments if isinstance(each, str)])


def _replaced_size(subject: Any, arguments: list[Any]) -> int:
    if len(arguments) < 2:
        return 0
    text, old, new = str(subject), str(arguments[0]), str(arguments[1])
    return len(text) + text.count(old) * len(new)


def _joined_size(items: Any, arguments: list[Any]) -> int:
    return rendered_size(items) + len(items) * _largest_argument(arguments[:1])


def _formatted_size(format_string: Any, arguments: list[Any]) -> int:
    """Allow for a width in the format string, and for one that is given as an argument for `*` or `{:{}}`."""
    text = str(format_string)
    values: list[Any] = []
    for argument in arguments:
        values += argument if isinstance(argument, tuple) else [argument]
    widths = [int(digits[:20]) for match in _FORMAT_WIDTH.findall(text) for digits in match if digits]
    if "*" in text or re.search(r"\{[^}]*\{", text):
        widths.append(_largest_argument(values))
    placeholders = text.count("%") + text.count("{")
    largest_field = max(widths, default=0) + max(map(rendered_size, values), default=0)
    return len(text) + placeholders * largest_field


_METHODS: dict[str, Estimate] = {
    **dict.fromkeys(("center", "ljust", "rjust", "zfill", "to_bytes"), _padded_size),
    **dict.fromkeys(("format", "format_map"), _formatted_size),
    "expandtabs": _indented_size,
    "replace": _replaced_size,
    "translate": _interleaved_size,
}
FILTERS: dict[str, Estimate] = {
    **dict.fromkeys(("center", "batch", "slice", "string", "pprint"), _padded_size),
    "format": _formatted_size,
    "indent": _indented_size,
    "join": _joined_size,
    "replace": _replaced_size,
    "round": lambda _, arguments: _largest_argument(arguments) * 1000,  # It computes a power of ten.
    "tojson": lambda subject, arguments: _interleaved_size(subject, arguments) // 8,
    "wordwrap": _wrapped_size,
}


def check_call(method: str, subject: Any, arguments: Sequence[Any], options: Mapping[str, Any]) -> None:
    keywords = [value for name, value in options.items() if name not in JINJAS_OWN_KEYWORDS]
    given = [*arguments, *keywords]
    if method == "join" and given:
        check(_joined_size(given[0], [subject]))
    elif method in _METHODS:
        check(_METHODS[method](subject, given))


def check_filter(name: str, subject: Any, arguments: Sequence[Any], options: Mapping[str, Any]) -> None:
    check(rendered_size(subject))
    check(FILTERS[name](subject, [*arguments, *options.values()]))


def check_operator(operator: str, left: Any, right: Any) -> None:
    are_sequences = [isinstance(operand, str | list | tuple) for operand in (left, right)]
    if operator == "+" and all(are_sequences):
        check(len(left) + len(right))
    elif operator == "%" and isinstance(left, str):
        check(_formatted_size(left, [right]))
    elif operator == "*" and any(are_sequences):
        check(_largest_argument([left]) * _largest_argument([right]))
    elif operator in ("*", "**") and isinstance(left, int) and isinstance(right, int):
        bits = left.bit_length() * abs(right) if operator == "**" else left.bit_length() + right.bit_length()
        if bits > _MAX_INTEGER_BITS:
            raise TemplateError("it builds too large a number")
