"""Flags: those that several commands share, and those that follow from an option's declaration."""

import inspect
from dataclasses import MISSING
from typing import Annotated, Any

from typer import Argument, Option

from tok.base.errors import TokError
from tok.base.messages import flag
from tok.options import declaration

Keywords = dict[str, Any]

_METAVARS = {str: "TEXT", int: "N", float: "NUMBER"}
_OUTPUT = "Output"
Json = Annotated[bool, Option("--json", help="Print one JSON object.", rich_help_panel=_OUTPUT)]
Force = Annotated[bool, Option("--force", help="Replace an earlier result of Tok's.", rich_help_panel=_OUTPUT)]
Report = Annotated[
    str | None, Option(metavar="FILE", help="Also write a .html, .csv or .json report.", rich_help_panel=_OUTPUT)
]
TokenizerArgument = Annotated[str, Argument(metavar="TOKENIZER", help="A name, a path or OWNER/NAME on the Hub.")]
TokenizerOption = Annotated[
    list[str], Option("--tokenizer", "-t", help="A name, a path or OWNER/NAME; NAME@N is its first N tokens.")
]
Threads = Annotated[int | None, Option(help="How many to use. [default: every core]", rich_help_panel="Workers")]
_SOURCES_HELP = "Files, folders, globs, URLs, a saved name, `sample`, or - for standard input."
_Sources = Annotated[list[str] | None, Argument(metavar="CORPUS", help=_SOURCES_HELP)]
SOURCES = inspect.Parameter("sources", inspect.Parameter.KEYWORD_ONLY, default=None, annotation=_Sources)
SOURCES_AS_FLAG = SOURCES.replace(
    annotation=Annotated[list[str] | None, Option("--corpus", metavar="CORPUS", help=_SOURCES_HELP)]
)


def only(tokenizers: list[str]) -> str:
    """Declared as a list, since the parser would otherwise keep the last -t and drop the others."""
    if len(tokenizers) > 1:
        raise TokError("This command takes one -t. Run it once for each tokenizer, or use `tok compare`.")
    return tokenizers[0]


def parameter(option: declaration.Option, heading: str) -> inspect.Parameter:
    """As Typer wants it. A flag that is not given is None, and its group then supplies the default."""
    kind = list[str] if option.is_repeated else option.kind if option.kind in (bool, int, float) else str
    is_required = option.default is MISSING
    shown = option.unset if is_required or not option.default else option.to_words(option.default)[0]
    described = Option(
        flag(option.name),
        *option.aliases,
        help=f"{option.help}  [default: {shown}]" if shown else option.help,
        metavar="|".join(option.choices) if 0 < len(option.choices) < 4 else option.metavar or _METAVARS.get(kind),
        show_default=False,
        rich_help_panel=heading,
    )
    if len(option.choices) >= 4:
        described.help = f"{', '.join(option.choices)}. {described.help}"
    return inspect.Parameter(
        option.name,
        inspect.Parameter.KEYWORD_ONLY,
        default=inspect.Parameter.empty if is_required else None,
        annotation=Annotated[(str if option.parse else kind) | None, described],
    )
