"""The command line: arguments in, tables or JSON out. Heavy modules are imported only once a command runs."""

import gc
import os
from typing import Annotated, Any

import typer

import tok
from tok.base.secret_arguments import own_arguments
from tok.cli import everyday_commands as everyday
from tok.cli import launch
from tok.cli import measuring_commands as measuring
from tok.cli import shard_commands as shards
from tok.cli import text_commands as text
from tok.cli import tokenizer_commands as making
from tok.cli import vocabulary_commands as vocabulary
from tok.cli.command import HeadedCommand, HeadedGroup, command

_COMMANDS: dict[str, list[Any]] = {
    "Start here": [launch.app],
    "Make a tokenizer": [making.train, making.extend, making.prune, making.convert],
    "Choose one": [making.choose, measuring.compare, measuring.sweep],
    "Try it on a text": [everyday.count, text.encode, text.decode],
    "Look into one": [vocabulary.vocab, vocabulary.check, everyday.diff],
    "Write shards for a trainer": [shards.export, shards.verify, shards.inspect, shards.prepare],
}


def command_line(first_word: str = "") -> typer.Typer:
    """With only the command that the word names, if any: building every flag takes a tenth of a small job's time."""
    app = typer.Typer(cls=HeadedGroup, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
    app.callback(invoke_without_command=True)(root)
    every = [(heading, function) for heading, functions in _COMMANDS.items() for function in functions]
    for heading, function in [each for each in every if each[1].__name__ == first_word] or every:
        app.command(cls=HeadedCommand, rich_help_panel=heading)(command(function))
    return app


def root(
    context: typer.Context, version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False
) -> None:
    """Tok, a tokenizer workbench. With no command, it opens the app.

    \b
      tok choose data/ --model-params 124M --name chosen
      tok train data/ --vocab-size 32768 --name mine
      tok compare data/ -t mine -t gpt2 --on val
      tok export data/ -t mine -o out/ --format megatron
    """
    if version:
        print(tok.__version__)
    elif context.invoked_subcommand is None:
        command(launch.app)()


def main() -> None:
    # No job here multiplies large matrices, and starting BLAS's threads costs a tenth of a second.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(1_000_000)  # the default spends a fifth of start-up looking for cycles in modules and vocabularies
    arguments = own_arguments()
    if arguments and arguments[0].startswith(("--port", "--host", "--allow-host", "--data-root", "--no-")):
        arguments.insert(0, "app")
    try:
        command_line(*arguments[:1])(arguments, prog_name="tok")
    finally:
        gc.freeze()  # or the interpreter walks all of Numba again on its way out
