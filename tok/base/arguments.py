"""Values from Python are held to their annotations, so that a wrong type gets a message and NumPy's numbers work."""

import functools
import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from numbers import Real
from types import NoneType, UnionType
from typing import Any, Literal, ParamSpec, TypeVar, Union, get_args, get_origin, get_type_hints

from tok.base.errors import TokError, listed
from tok.base.frames import ArrowTable, how_to_run

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_TYPES_IN_WORDS = {
    "bool": "True or False",
    "int": "a whole number",
    "float": "a number",
    "str": "a string",
    "NoneType": "None",
    "PathLike": "a path",
    "Mapping": "a dict",
    "Sequence": "a list",
    "Iterable": "a list",
    "tuple": "a list",
    "ArrowTable": "a table",
    "TokenizersObject": "a tokenizers.Tokenizer (before its `compile()`)",
    "TransformersObject": "a tokenizer of transformers",
    "TiktokenObject": "a tiktoken.Encoding",
}


class UnexpectedKeyword(TokError, TypeError):
    """It has Python's own type and words, since Polars tries a keyword on a function and looks for them."""


def known_keywords(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Answer a wrong keyword with the right ones. Unlike `checked`, this is cheap enough for a call on every text."""
    known = [name for name in inspect.signature(function).parameters if name != "self"]

    @functools.wraps(function)
    def call(*positional: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        for keyword in keywords:
            if keyword not in known:
                problem = f"{function.__qualname__}() got an unexpected keyword argument {keyword!r}."
                raise UnexpectedKeyword(f"{problem} Its keywords are {listed(known)}.")
        return function(*positional, **keywords)

    return call


def checked(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Apply `conformed` to each argument of a public function that has no request to do it, such as a method."""

    @functools.wraps(function)
    def call(*positional: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        annotations = get_type_hints(function)
        bound = inspect.signature(function).bind(*positional, **keywords)
        for name in bound.arguments.keys() & annotations.keys():
            bound.arguments[name] = conformed(bound.arguments[name], annotations[name], name)
        return function(*bound.args, **bound.kwargs)

    return known_keywords(call)


def conformed(value: Any, annotation: Any, name: str) -> Any:
    """Return the value as the first of the annotation's types that it fits, or raise an error that gives its name."""
    types = get_args(annotation) if get_origin(annotation) in (Union, UnionType) else (annotation,)
    is_numpy_scalar = getattr(value, "shape", None) == ()
    plain = value.item() if is_numpy_scalar else value
    for each in types:
        outer = get_origin(each) or each
        inner = get_args(each)
        if outer is Literal:
            return value  # the code that reads it names the choices
        if outer is bool and isinstance(plain, int | NoneType):
            return bool(plain)
        if outer is float and isinstance(plain, Real):
            return float(plain)
        if outer is int and isinstance(plain, Real) and plain % 1 == 0:
            return int(plain)  # type: ignore[call-overload]
        if outer is Mapping and isinstance(value, Mapping):
            return {conformed(key, inner[0], name): conformed(item, inner[1], name) for key, item in value.items()}
        if outer in (Sequence, tuple) and isinstance(value, Iterable) and not isinstance(value, Mapping):
            items = [value] if isinstance(value, str) else value
            return tuple(conformed(item, inner[0], name) for item in items)
        if isinstance(value, outer):
            return value
    problem = f"`{name}` takes {_in_words(types)}, not {type(value).__name__}"
    if ArrowTable in types and (advice := how_to_run(value)):
        raise TokError(f"{problem}. {advice}")
    is_builtin = type(plain).__module__ == "builtins"  # Other objects' reprs only repeat their type.
    raise TokError(f"{problem} {repr(plain)[:40]}." if is_builtin else f"{problem}.")


def _in_words(types: Iterable[Any]) -> str:
    names = [(get_origin(each) or each).__name__ for each in types]
    return " or ".join(dict.fromkeys(_TYPES_IN_WORDS.get(name, f"a {name}") for name in names))
