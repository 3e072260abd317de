"""Generate the reference pages from the command line's help and from the Python API's signatures and docstrings."""

import inspect
import re
import textwrap

import click

import tok
from tok.cli import command_line
from tok.cli.help import Positional

SHARED_HEADINGS = ["Reading", "Split", "Workers"]
TOKENIZER_METHODS = [
    *("encode", "encode_batch", "encode_padded", "decode", "decode_batch", "decode_bytes", "count", "chunks"),
    *("offsets", "offsets_of_ids", "token_to_id", "id_to_token", "token_bytes", "at_size", "save"),
]
GENERATED = "`make docs` writes this page from the source."


def parameters_of(command):
    return [each for each in command.get_params(click.Context(command)) if "--help" not in each.opts]


def command_reference():
    """List each command with its own options, and then the options that many share."""
    commands = command_line().commands
    shared = {heading: {} for heading in SHARED_HEADINGS}
    contents = [(f"[`tok {name}`](#tok-{name})", _first_line(command.help)) for name, command in commands.items()]
    parts = ["# Command reference", f"`tok COMMAND --help` prints the same. {GENERATED}"]
    parts.append(_table(("command", "what it does"), contents))
    for name, command in commands.items():
        parts += _describe_command(name, command, shared)
    for heading, rows in shared.items():
        parts += [f"## {heading} options", _table(("option", "meaning"), rows.items())]
    return "\n\n".join(parts) + "\n"


def _describe_command(name, command, shared):
    context = click.Context(command, info_name=f"tok {name}")
    own, borrowed = [], {}
    for parameter in parameters_of(command):
        record = parameter.row if isinstance(parameter, Positional) else parameter.get_help_record(context)
        if record is None:
            continue
        label, meaning = f"`{record[0]}`", _as_markdown(record[1])
        heading = parameter.heading
        if heading in shared and shared[heading].setdefault(label, meaning) == meaning:
            borrowed.setdefault(heading, []).append(f"`{max(parameter.opts, key=len)}`")
        else:
            own.append((label, meaning))
    description, _, examples = inspect.cleandoc(command.help).partition("\b")
    usage = " ".join([f"tok {name}", *command.collect_usage_pieces(context)])
    parts = [f"## tok {name}", f"`{usage}`", _as_markdown(description.strip())]
    if examples:
        mark = "servers" if name == "app" else "own-files"
        parts.append(f"```sh {mark}\n{textwrap.dedent(examples).strip()}\n```")
    parts.append(_table(("argument or option", "meaning"), own))
    for heading, flags in borrowed.items():
        parts.append(f"[{heading} options](#{heading.lower()}-options): {', '.join(flags)}.")
    return parts


def python_reference():
    """List the public functions, `Corpus`, and the public methods of a `Tokenizer`."""
    public = {name: getattr(tok, name) for name in tok.__all__}
    functions = {name: value for name, value in public.items() if inspect.isfunction(value)}
    methods = {name: getattr(tok.Tokenizer, name) for name in TOKENIZER_METHODS}
    parts = ["# Python reference", f"[The guide](python.md) has examples, and describes the results. {GENERATED}"]
    sections = [("Corpus", "tok", {"Corpus": tok.Corpus}), ("Functions", "tok", functions)]
    for heading, owner, members in [*sections, ("Tokenizer", "tokenizer", methods)]:
        parts.append(f"## {heading}")
        for name, member in members.items():
            parts += [f"### {owner}.{name}", _signature_block(f"{owner}.{name}", member)]
            parts.append(_as_markdown(inspect.getdoc(member) or ""))
    return "\n\n".join(filter(None, parts)) + "\n"


def _signature_block(name, function):
    parameters = inspect.signature(function).parameters.values()
    plain = inspect.Signature([each.replace(annotation=each.empty) for each in parameters if each.name != "self"])
    signature = textwrap.fill(f"{name}{plain}", 110, subsequent_indent="    ", break_on_hyphens=False)
    return f"```python signature\n{signature}\n```"


def _first_line(text):
    return _as_markdown(inspect.cleandoc(text).split("\n\n")[0].replace("\n", " "))


def _as_markdown(text):
    """Escape what Markdown would take for a tag, for emphasis or for an escape. Code stays as it is."""
    return re.sub(r"(?m)^    .*|`[^`]*`|([<*\\])", lambda found: f"\\{found[1]}" if found[1] else found[0], text)


def _table(header, rows):
    lines = [" | ".join(cell.replace("|", "\\|") for cell in row) for row in [header, ("---", "---"), *rows]]
    return "\n".join(f"| {line} |" for line in lines)


REFERENCE = {"commands.md": command_reference, "api.md": python_reference}
