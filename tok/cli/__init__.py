"""The command line: arguments in, tables or JSON out. Heavy modules are imported only once a command runs."""

import gc
import os

import click

import tok
from tok.base.secret_arguments import own_arguments
from tok.cli.commands import (
    app,
    check,
    choose,
    compare,
    convert,
    count,
    diff,
    encode,
    export,
    inspect,
    sweep,
    train,
    vocab,
)
from tok.cli.help import HeadedGroup

_COMMANDS: dict[str, list[click.Command]] = {
    "Start here": [app.app],
    "Make a tokenizer": [train.train, train.extend, train.prune, convert.convert],
    "Choose one": [choose.choose, compare.compare, sweep.sweep],
    "Try it on a text": [count.count, encode.encode, encode.decode],
    "Look into one": [vocab.vocab, check.check, diff.diff],
    "Write shards for a trainer": [export.export, inspect.verify, inspect.inspect, export.prepare],
}
_FLAGS_OF_THE_APP = ("--port", "--host", "--allow-host", "--data-root", "--no-")


def command_line() -> click.Group:
    version = click.Option(["--version"], is_flag=True, help="Print the version.")
    return HeadedGroup(_COMMANDS, callback=_root, params=[version], help=_root.__doc__, invoke_without_command=True)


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
        app.app.invoke(app.app.make_context("app", [], parent=context))


def main() -> None:
    # No job here multiplies large matrices, and starting BLAS's threads costs a tenth of a second.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(1_000_000)  # the default spends a fifth of start-up looking for cycles in modules and vocabularies
    arguments = own_arguments()
    if arguments and arguments[0].startswith(_FLAGS_OF_THE_APP):
        arguments.insert(0, "app")
    try:
        command_line()(arguments, prog_name="tok")
    finally:
        gc.freeze()  # or the interpreter walks all of Numba again on its way out
