"""Reads back a command that Tok itself spelled, in an old job or in a result. Click reads what users type."""

from collections.abc import Iterator
from typing import Any

from tok.base.errors import TokError
from tok.base.messages import flag
from tok.options.declaration import Option
from tok.requests.request import Request


def stored_values(request: type[Request], words: list[str]) -> dict[str, Any]:
    """Read the words after a verb as the values that its request stores, and `restore` takes."""
    values: dict[str, Any] = {}
    for name, texts in _texts_by_name(request, words).items():
        if option := request.declared().get(name):
            values[name] = _option_value(option, texts)
        elif request.arguments()[name].kind == "switch":
            values[name] = True
        else:
            values[name] = texts if request.arguments()[name].takes_many else texts[-1]
    return values


def _texts_by_name(request: type[Request], words: list[str]) -> dict[str, list[str]]:
    """Sort the words by the argument or option that they are for. A switch has none."""
    arguments, options = request.arguments().values(), request.declared().values()
    names = {each: argument.name for argument in arguments for each in argument.flags}
    names |= {each: option.name for option in options for each in (flag(option.name), *option.aliases)}
    switches = {each.name for each in arguments if each.kind == "switch"}
    switches |= {each.name for each in options if each.kind is bool}
    positions = _positions(request)

    texts: dict[str, list[str]] = {}
    remaining = iter(words)
    for word in remaining:
        if word not in names:
            name = None if word.startswith("--") else next(positions, None)
            if name is None:
                raise TokError(f"Its `tok {request.verb}` command has an argument that Tok does not know.")
            texts.setdefault(name, []).append(word)
        elif names[word] in switches:
            texts[names[word]] = []
        else:
            texts.setdefault(names[word], []).append(next(remaining, ""))
    return texts


def _positions(request: type[Request]) -> Iterator[str]:
    """Yield the name of the argument that each positional word is for."""
    for argument in request.arguments().values():
        if not argument.flags:
            yield argument.name
            while argument.takes_many:
                yield argument.name


def _option_value(option: Option, texts: list[str]) -> Any:
    if option.kind is bool:
        return True
    typed = texts if option.is_repeated else texts[-1]
    try:
        return option.checked(option.from_words(typed))
    except TokError:  # version 1 started a job with any value; it stays as typed, and a retry says what is wrong
        return typed
