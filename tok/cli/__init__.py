"""The command line: arguments in, tables or JSON out. Heavy modules are imported only once a command runs."""

import gc
import os
from importlib import import_module

import click

import tok
from tok.base.secret_arguments import own_arguments
from tok.cli.help import HeadedGroup

_SECTIONS = {
    "Start here": ["app"],
    "Make a tokenizer": ["train", "extend", "prune", "convert"],
    "Choose one": ["choose", "compare", "sweep"],
    "Try it on a text": ["count", "encode", "decode"],
    "Look into one": ["vocab", "check", "diff"],
    "Write shards for a trainer": ["export", "verify", "inspect", "prepare"],
}
# Any other command lies in the module of its own name.
_MODULES = {"extend": "train", "prune": "train", "decode": "encode", "verify": "inspect", "prepare": "export"}
_FLAGS_OF_THE_APP = ("--port", "--host", "--allow-host", "--data-root", "--no-")


def command_line(first_argument: str | None = None) -> click.Group:
    """Return the group of commands. If the first argument names one, the others are left out, and never imported."""
    is_command = any(first_argument in names for names in _SECTIONS.values())
    sections = {
        heading: [_command(name) for name in names if name == first_argument or not is_command]
        for heading, names in _SECTIONS.items()
    }
    version = click.Option(["--version"], is_flag=True, help="Print the version.")
    return HeadedGroup(sections, callback=_root, params=[version], help=_root.__doc__, invoke_without_command=True)


def _command(name: str) -> click.Command:
    return getattr(import_module(f"tok.cli.commands.{_MODULES.get(name, name)}"), name)


def _root(version: bool) -> None:
    """Tok, a tokenizer workbench. With no command, it opens the app.

    \b
      tok choose data/ --model-params 124M --name chosen
      tok train data/ --vocab-size 32768 --name mine
      tok compare data/ -t mine -t gpt2 --on val
      tok export data/ -t mine -o out/ --format megatron
    """
    context = click.get_current_context()
    if version:
        print(tok.__version__)
    elif context.invoked_subcommand is None:
        app = _command("app")
        app.invoke(app.make_context("app", [], parent=context))


def main() -> None:
    # No job here multiplies large matrices, and starting BLAS's threads costs a tenth of a second.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(1_000_000)  # the default spends a fifth of start-up looking for cycles in modules and vocabularies
    arguments = own_arguments()
    if arguments and arguments[0].startswith(_FLAGS_OF_THE_APP):
        arguments.insert(0, "app")
    try:
        command_line(*arguments[:1])(arguments, prog_name="tok")
    finally:
        gc.freeze()  # or the interpreter walks all of Numba again on its way out
