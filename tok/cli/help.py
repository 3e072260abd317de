"""`--help`, with the commands and each command's flags listed under headings."""

from collections.abc import Mapping, Sequence
from typing import Any

import click

_FIRST_HEADINGS = ["Arguments", "Options"]
_LAST_HEADINGS = ["Output", "Reading", "Split", "Workers"]


class Flag(click.Option):
    """An option that `--help` lists under a heading."""

    def __init__(self, *names: str, heading: str = "Options", **settings: Any) -> None:
        if not settings.get("is_flag"):
            settings["metavar"] = settings.get("metavar") or "VALUE"
        super().__init__(names, **settings)
        self.heading = heading


class Positional(click.Argument):
    """A positional argument that `--help` describes."""

    heading = "Arguments"

    def __init__(self, name: str, *, label: str, description: str, **settings: Any) -> None:
        usage = label if settings.get("required") else f"[{label}]"
        super().__init__([name], metavar=f"{usage}..." if settings.get("nargs") == -1 else usage, **settings)
        self.row = label, f"{description}  [required]" if self.required else description


class HeadedCommand(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {heading: [] for heading in _FIRST_HEADINGS}
        for parameter in self.get_params(ctx):
            row = parameter.row if isinstance(parameter, Positional) else parameter.get_help_record(ctx)
            if row:
                sections.setdefault(getattr(parameter, "heading", "Options"), []).append(row)
        for heading in _LAST_HEADINGS:
            sections[heading] = sections.pop(heading, [])
        _write_sections(formatter, sections)


class HeadedGroup(click.Group):
    def __init__(self, sections: Mapping[str, Sequence[click.Command]], **settings: Any) -> None:
        super().__init__(commands=[command for commands in sections.values() for command in commands], **settings)
        self._sections = sections

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections = {
            heading: [(str(command.name), command.get_short_help_str(70)) for command in commands]
            for heading, commands in self._sections.items()
        }
        _write_sections(formatter, sections)


def _write_sections(formatter: click.HelpFormatter, sections: Mapping[str, list[tuple[str, str]]]) -> None:
    for heading, rows in sections.items():
        if rows:
            with formatter.section(heading):
                formatter.write_dl(rows)
