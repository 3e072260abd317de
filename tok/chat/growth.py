"""How large a value one step of a template can build. A template is untrusted, so that is checked before the step."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from jinja2 import TemplateError

from tok.base import limits

_WIDTH = re.compile(r"[%:][^%:{}\d]{0,8}(\d+)?(?:\.(\d+))?")  # in `%9.2f` or `{:>9}`
_LARGEST_POWER_BITS = 10_000

Estimate = Callable[[Any, list[Any]], int]  # from what a filter or a method is applied to, and its arguments


def check(size: int) -> None:
    if size > limits.TEMPLATE_CHARACTERS:
        raise TemplateError(f"it builds a value of more than {limits.TEMPLATE_CHARACTERS:,} characters")


def printed_size(value: Any) -> int:
    """A list may hold the same long text many times, so counting stops at the limit."""
    if isinstance(value, str):
        return len(value)
    size, pending = 0, [value]
    while pending and size <= limits.TEMPLATE_CHARACTERS:
        item = pending.pop()
        if isinstance(item, dict):
            pending += [*item, *item.values()]
        elif isinstance(item, list | tuple):
            pending += item
        size += len(item) if isinstance(item, str | bytes) else 8
    return size


def _largest(arguments: list[Any]) -> int:
    """A number among the arguments is a width or a count, and text is repeated."""
    return max((abs(each) if isinstance(each, int) else printed_size(each) for each in arguments), default=0)


def _padded(subject: Any, arguments: list[Any]) -> int:
    return printed_size(subject) + _largest(arguments)


def _indented(subject: Any, arguments: list[Any]) -> int:
    text = str(subject)
    return len(text) + (text.count("\n") + text.count("\t") + 1) * _largest(arguments)


def _spaced_out(subject: Any, arguments: list[Any]) -> int:
    """Something may be put between any two characters or items."""
    return printed_size(subject) * max(1, _largest(arguments))


def _wrapped(subject: Any, arguments: list[Any]) -> int:
    return _spaced_out(subject, [each for each in arguments if isinstance(each, str)])


def _replaced(subject: Any, arguments: list[Any]) -> int:
    if len(arguments) < 2:
        return 0
    text, old, new = str(subject), str(arguments[0]), str(arguments[1])
    return len(text) + text.count(old) * len(new)


def _joined(items: Any, arguments: list[Any]) -> int:
    return printed_size(items) + len(items) * _largest(arguments[:1])


def _formatted(layout: Any, arguments: list[Any]) -> int:
    """A width may stand in the layout, or come as an argument for its `*` or `{:{}}`."""
    text = str(layout)
    values = [item for each in arguments for item in (each if isinstance(each, tuple) else [each])]
    widths = [int(digits[:20]) for found in _WIDTH.findall(text) for digits in found if digits]
    if "*" in text or re.search(r"\{[^}]*\{", text):
        widths.append(_largest(values))
    places = text.count("%") + text.count("{")
    return len(text) + places * (max(widths, default=0) + max(map(printed_size, values), default=0))


_METHODS: dict[str, Estimate] = {
    **dict.fromkeys(("center", "ljust", "rjust", "zfill", "to_bytes"), _padded),
    **dict.fromkeys(("format", "format_map"), _formatted),
    "expandtabs": _indented,
    "replace": _replaced,
    "translate": _spaced_out,
}
FILTERS: dict[str, Estimate] = {
    **dict.fromkeys(("center", "batch", "slice", "string", "pprint"), _padded),
    "format": _formatted,
    "indent": _indented,
    "join": _joined,
    "replace": _replaced,
    "round": lambda _, arguments: _largest(arguments) * 1000,  # it works out a power of ten
    "tojson": lambda subject, arguments: _spaced_out(subject, arguments) // 8,
    "wordwrap": _wrapped,
}


def check_call(method: str, subject: Any, arguments: Sequence[Any], options: Mapping[str, Any]) -> None:
    given = [*arguments, *(value for name, value in options.items() if name not in ("_loop_vars", "_block_vars"))]
    if method == "join" and given:
        check(_joined(given[0], [subject]))
    elif method in _METHODS:
        check(_METHODS[method](subject, given))


def check_filter(name: str, subject: Any, arguments: Sequence[Any], options: Mapping[str, Any]) -> None:
    check(printed_size(subject))
    check(FILTERS[name](subject, [*arguments, *options.values()]))


def check_operator(operator: str, left: Any, right: Any) -> None:
    is_sized = isinstance(left, str | list | tuple), isinstance(right, str | list | tuple)
    if operator == "+" and all(is_sized):
        check(len(left) + len(right))
    elif operator == "%" and isinstance(left, str):
        check(_formatted(left, [right]))
    elif operator == "*" and any(is_sized):
        check(_largest([left]) * _largest([right]))
    elif operator in ("*", "**") and isinstance(left, int) and isinstance(right, int):
        bits = left.bit_length() * abs(right) if operator == "**" else left.bit_length() + right.bit_length()
        if bits > _LARGEST_POWER_BITS:
            raise TemplateError("it builds too large a number")
