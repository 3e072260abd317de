"""What every command has in common: it builds its request, shows progress, and prints a result or an error."""

import os
import sys
from collections.abc import Callable, Sequence
from typing import Any

import click

from tok.base.errors import TokError, explain_os_errors
from tok.base.messages import opt
from tok.cli import parameters
from tok.cli.help import HeadedCommand
from tok.requests.request import Request

Output = str | bytes

_INTERRUPTED = 130  # the exit status that shells give to Ctrl+C


class Failure(TokError):
    """The error of a command that has a result to print all the same."""

    def __init__(self, message: str, output: Output) -> None:
        super().__init__(message)
        self.output = output


class _RequestCommand(HeadedCommand):
    """Its flags are built only if it is the command that runs, since building every command's would slow the start."""

    def __init__(self, request: type[Request], own_flags: Sequence[click.Option], **settings: Any) -> None:
        super().__init__(request.verb, **settings)
        self._request = request
        self._own_flags = own_flags

    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        if not self.params:
            arguments, options = parameters.for_arguments(self._request), parameters.for_options(self._request)
            self.params = [*arguments, *self._own_flags, *options]
        return super().get_params(ctx)


def command(request: type[Request], *own_flags: click.Option) -> Callable[[Callable[..., Output]], click.Command]:
    """Make a command of a function, whose docstring is its help.

    The function is given the request, and then `json` and its own flags as keywords. Those change only what is printed
    or written besides the result, so they are no part of the request.
    """
    if not any(flag.name == "json" for flag in own_flags):
        own_flags = (*own_flags, parameters.JSON)

    def decorate(function: Callable[..., Output]) -> click.Command:
        def outcome(parsed: dict[str, Any]) -> Output:
            own = {str(flag.name): parsed.pop(str(flag.name)) for flag in own_flags}
            built = parameters.build_request(request, parsed)
            if parsed.get("threads"):  # the tokenizers library has a thread pool of its own
                os.environ["RAYON_NUM_THREADS"] = str(parsed["threads"])
            return function(built, **own)

        return _RequestCommand(
            request, own_flags, callback=lambda **parsed: run_and_print(lambda: outcome(parsed)), help=function.__doc__
        )

    return decorate


def run_and_print(work: Callable[[], Output]) -> None:
    """Show progress and any error on standard error, and print the output. An error makes the exit status 1."""
    from tok.cli.progress_display import listener

    output: Output = b""
    with listener() as display:
        try:
            with explain_os_errors():
                output = work()
        except TokError as error:
            display.fail(error)
            if isinstance(error, Failure):
                output = error.output
        except MemoryError:
            display.fail(
                TokError(
                    f"Out of memory. Use a sample ({opt('max_bytes')}), smaller documents ({opt('window')}), "
                    f"or {opt('max_memory')}."
                )
            )
        except KeyboardInterrupt:
            sys.exit(_INTERRUPTED)
    _print(output)
    if display.state.error:
        sys.exit(1)


def _print(output: Output) -> None:
    data = output if isinstance(output, bytes) else f"{output}\n".encode(errors="backslashreplace")
    try:
        with explain_os_errors():
            sys.stdout.buffer.write(data)
            sys.stdout.buffer.flush()
    except TokError as error:
        sys.exit(f"Error: the result could not be printed. {error.message}")
