"""Arguments from Python are held to their annotations, so that a wrong type gets a message and NumPy's numbers work."""

import functools
import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from numbers import Real
from types import NoneType, UnionType
from typing import Any, Literal, ParamSpec, TypeVar, Union, get_args, get_origin, get_type_hints

from tok.base.errors import TokError

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_WORDS = {
    "bool": "True or False",
    "int": "a whole number",
    "float": "a number",
    "str": "a string",
    "NoneType": "None",
    "PathLike": "a path",
    "Mapping": "a dict",
    **dict.fromkeys(("Sequence", "Iterable", "tuple"), "a list"),
}


def checked(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    @functools.wraps(function)
    def call(*given: Arguments.args, **named: Arguments.kwargs) -> Result:
        kinds, bound = get_type_hints(function), inspect.signature(function).bind(*given, **named)
        for name in bound.arguments.keys() & kinds.keys():
            bound.arguments[name] = conformed(bound.arguments[name], kinds[name], name)
        return function(*bound.args, **bound.kwargs)

    return call


def conformed(value: Any, kind: Any, name: str) -> Any:
    choices = get_args(kind) if get_origin(kind) in (Union, UnionType) else (kind,)
    plain = value.item() if getattr(value, "shape", None) == () else value
    for choice in choices:
        container, inner = get_origin(choice) or choice, get_args(choice)
        if container is Literal:
            return value  # whose reader names the choices
        if container is bool and isinstance(plain, int | NoneType):
            return bool(plain)
        if container is float and isinstance(plain, Real):
            return float(plain)
        if container is int and isinstance(plain, Real) and plain % 1 == 0:
            return int(plain)  # type: ignore[call-overload]
        if container is Mapping and isinstance(value, Mapping):
            return {conformed(key, inner[0], name): conformed(item, inner[1], name) for key, item in value.items()}
        if container in (Sequence, tuple) and isinstance(value, Iterable):
            return tuple(conformed(item, inner[0], name) for item in ([value] if isinstance(value, str) else value))
        if isinstance(value, container):
            return value
    names = [(get_origin(choice) or choice).__name__ for choice in choices]
    wanted = " or ".join(dict.fromkeys(_WORDS.get(each, f"a {each}") for each in names))
    raise TokError(f"`{name}` takes {wanted}, not {type(value).__name__} {repr(value)[:40]}.")
