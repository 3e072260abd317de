"""What every command has in common: its groups of options, its help, progress, errors and printing."""

import functools
import inspect
import os
import re
import sys
from collections.abc import Callable, Iterable
from typing import Any, get_args

import typer
from typer.core import TyperCommand, TyperGroup

import tok
from tok.base.errors import TokError, explain_os_errors
from tok.base.messages import Wording, opt, quoted
from tok.cli import flags
from tok.options import OF_VERB
from tok.options.groups import ReadingOptions, SavingOptions

_SHARED_GROUPS: dict[str, Any] = {"saving": [SavingOptions], "corpus": [ReadingOptions]}
_TEXTS = (str, str | None, list[str], list[str] | None)
_LAST_HEADINGS = ["Output", "Reading", "Split", "Workers"]


class Failure(TokError):
    """A command that has a result to print, and fails all the same."""

    def __init__(self, message: str, output: str | bytes) -> None:
        super().__init__(message)
        self.output = output


def command(function: Callable[..., str | bytes]) -> Callable[..., None]:
    """Expands the parameters `options`, `saving` and `corpus` into flags, shows progress, and prints the outcome.

    A corpus that may be None may be left out. One that is None by default is given as --corpus.
    """
    own = inspect.signature(function).parameters
    groups = {"options": OF_VERB.get(function.__name__, ()), **_SHARED_GROUPS}

    def outcome(given: dict[str, Any]) -> str | bytes:
        if "corpus" in own:
            sources, reading = given["sources"] or (), ReadingOptions.from_words(given).changed()
            is_left_out = not (sources or reading) and own["corpus"].annotation == "tok.Corpus | None"
            given["corpus"] = None if is_left_out else tok.Corpus(*sources, **reading)
        given["saving"] = SavingOptions.from_words(given)
        given["options"] = {name: value for g in groups["options"] for name, value in vars(g.from_words(given)).items()}
        if given.get("threads"):  # the tokenizers library has a pool of its own, and this process is the job
            os.environ["RAYON_NUM_THREADS"] = str(given["threads"])
        return function(**{name: given[name] for name in own if name in given})

    @functools.wraps(function)
    def run(**given: Any) -> None:
        from tok.cli.progress_display import listener

        with listener() as heard:
            try:
                with explain_os_errors():
                    result = outcome(given)
            except TokError as error:
                heard.fail(error)
                result = error.output if isinstance(error, Failure) else b""
            except MemoryError:
                advice = Wording(
                    f"Use a sample ({opt('max_bytes')}), smaller documents ({opt('window')}), or {opt('max_memory')}."
                )
                heard.fail(TokError(f"Out of memory. {quoted(advice)}"))
                result = b""
        _print(result if isinstance(result, bytes) else f"{result}\n".encode(errors="backslashreplace"))
        if heard.state.error:
            raise typer.Exit(1)

    parameters = [each.replace(kind=each.KEYWORD_ONLY) for name, each in own.items() if name not in groups]
    if "corpus" in own:
        parameters.append(flags.SOURCES_AS_FLAG if own["corpus"].default is None else flags.SOURCES)
    for group in (group for name in groups if name in own for group in groups[name]):
        parameters += [flags.parameter(option, group.heading) for option in group.declared()]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def _print(data: bytes) -> None:
    try:
        with explain_os_errors():
            sys.stdout.buffer.write(data)
            sys.stdout.buffer.flush()
    except TokError as error:
        sys.exit(f"Error: the result could not be printed. {error.message}")


def _processed(parameter: Any, is_text: bool, ctx: Any, value: Any) -> Any:
    if (is_text and value and isinstance(value, str | list | tuple)) or (value is None and not parameter.required):
        return value
    return type(parameter).process_value(parameter, ctx, value)


class _Unchecked:
    """Typer would import pydantic to learn that text is text, which is a sixth of a small job's time."""

    def get_params(self: Any, ctx: Any) -> list[Any]:
        parameters: list[Any] = super().get_params(ctx)  # type: ignore[misc]
        for each in parameters:
            kind = get_args(getattr(self.callback, "__annotations__", {}).get(each.name))[:1]
            each.process_value = functools.partial(_processed, each, any(map(_TEXTS.__contains__, kind)))
        return parameters


class HeadedCommand(_Unchecked, TyperCommand):
    """Typer shows headings only through Rich, which takes longer to import than all the rest of --help."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        rows = []
        for each in self.get_params(ctx):
            usual = "Arguments" if each.param_type_name == "argument" else "Options"
            name, help = each.get_help_record(ctx) or ("", "")
            name = re.sub(r" <.*>", "" if usual == "Arguments" else " VALUE", name)  # Typer would show Python's type
            rows.append((getattr(each, "rich_help_panel", None) or usual, (name, help)))
        order = {heading: place for place, heading in enumerate(_LAST_HEADINGS, 2)} | {"Arguments": -1, "Options": 0}
        _write_sections(formatter, sorted(rows, key=lambda row: order.get(row[0], 1)))


class HeadedGroup(_Unchecked, TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        commands: dict[str, Any] = dict(self.commands)
        rows = ((each.rich_help_panel, (name, each.get_short_help_str(70))) for name, each in commands.items())
        _write_sections(formatter, rows)


def _write_sections(formatter: Any, rows: Iterable[tuple[str, Any]]) -> None:
    sections: dict[str, list[Any]] = {}
    for heading, row in rows:
        sections.setdefault(heading, []).append(row)
    for heading, own in sections.items():
        with formatter.section(heading):
            formatter.write_dl(own)
