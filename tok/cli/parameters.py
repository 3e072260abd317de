"""The arguments and flags of a command, which follow from the declarations in its request."""

from collections.abc import Mapping
from dataclasses import MISSING
from typing import Any

import click

from tok.base.errors import TokError
from tok.base.messages import flag
from tok.cli.help import Flag, Positional
from tok.options.declaration import Option
from tok.options.reading import ReadingOptions
from tok.requests.argument import Argument
from tok.requests.request import Request

JSON = Flag("--json", is_flag=True, help="Print one JSON object.", heading="Output")

_METAVARS = {str: "TEXT", int: "N", float: "NUMBER"}
_MAX_CHOICES_IN_METAVAR = 3


def for_arguments(request: type[Request]) -> list[click.Parameter]:
    return [_for_argument(argument) for argument in request.arguments().values()]


def for_options(request: type[Request]) -> list[click.Parameter]:
    groups = list(request.groups_by_field().values())
    if "corpus" in request.arguments():
        groups.append(ReadingOptions)
    return [_for_option(option, group.heading) for group in groups for option in group.declared()]


def build_request(request: type[Request], parsed: Mapping[str, Any]) -> Request:
    """Build the request from what Click has parsed."""
    typed = {name: value for name, value in parsed.items() if value != ()}
    for name, argument in request.arguments().items():
        if name in typed and _is_single_tokenizer_flag(argument):
            if len(typed[name]) > 1:
                raise TokError("This command takes one -t. Run it once for each tokenizer, or use `tok compare`.")
            typed[name] = typed[name][0]
    return request.from_words(typed)


def _is_single_tokenizer_flag(argument: Argument) -> bool:
    """Such a flag is parsed as a list all the same, since Click would keep the last -t and drop the others."""
    return "-t" in argument.flags and not argument.is_repeated


def _for_argument(argument: Argument) -> click.Parameter:
    is_list = argument.takes_many or _is_single_tokenizer_flag(argument)
    is_required = argument.is_required and argument.kind != "corpus"  # a data set may stand in for the corpus
    if not argument.flags:
        label = argument.metavar or argument.name.upper()
        nargs = -1 if is_list else 1
        return Positional(argument.name, label=label, description=argument.help, required=is_required, nargs=nargs)
    if argument.kind == "switch":
        return Flag(*argument.flags, argument.name, is_flag=True, help=argument.help, heading=argument.heading)
    return Flag(
        *argument.flags,
        argument.name,
        help=argument.help,
        heading=argument.heading,
        metavar=argument.metavar,
        multiple=is_list,
        required=is_required,
    )


def _for_option(option: Option, heading: str) -> click.Parameter:
    """A flag that is not given has no value, and its group then supplies the default."""
    names = flag(option.name), *option.aliases, option.name
    if option.kind is bool:
        return Flag(*names, is_flag=True, help=_help(option), heading=heading)
    kind = option.kind if option.kind in (int, float) else str
    if 0 < len(option.choices) <= _MAX_CHOICES_IN_METAVAR:
        metavar = "|".join(option.choices)
    else:
        metavar = option.metavar or _METAVARS[kind]
    return Flag(
        *names,
        type=str if option.parse else kind,
        help=_help(option),
        heading=heading,
        metavar=metavar,
        multiple=option.is_repeated,
        required=option.default is MISSING,
    )


def _help(option: Option) -> str:
    help = option.help
    if len(option.choices) > _MAX_CHOICES_IN_METAVAR:
        help = f"{', '.join(option.choices)}. {help}"
    has_default = option.default and option.default is not MISSING
    default = option.to_words(option.default)[0] if has_default else option.unset
    return f"{help}  [default: {default}]" if default else help
