"""The command line: arguments in, tables or JSON out. Heavy modules are imported only once a command runs."""

import gc
import os
import sys
from typing import Annotated

import typer

import tok
from tok.cli import launch, measuring_commands, shard_commands, text_commands, tokenizer_commands
from tok.cli.flags import command

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)

for function in (
    launch.app,
    tokenizer_commands.train,
    measuring_commands.compare,
    measuring_commands.sweep,
    text_commands.encode,
    text_commands.decode,
    shard_commands.export,
    shard_commands.verify,
    shard_commands.inspect,
    shard_commands.prepare,
    tokenizer_commands.convert,
    tokenizer_commands.check,
    tokenizer_commands.extend,
    tokenizer_commands.prune,
):
    app.command()(command(function))


@app.callback(invoke_without_command=True)
def root(
    context: typer.Context, version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False
) -> None:
    """Tok, a tokenizer workbench. With no command, it opens the app.

    \b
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
    gc.set_threshold(200_000)  # the default spends a fifth of start-up looking for cycles among fresh modules
    arguments = sys.argv[1:]
    if arguments and arguments[0].startswith(("--port", "--host", "--allow-host", "--data-root", "--no-browser")):
        arguments.insert(0, "app")
    try:
        app(arguments, prog_name="tok")
    finally:
        gc.freeze()  # or the interpreter walks all of Numba again on its way out
