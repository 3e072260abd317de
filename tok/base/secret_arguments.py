"""Keeps a URL's password or signature out of the process list.

Every account can read a process's arguments, and only its owner its environment. So the arguments of a `tok` command
hold such a URL without its secrets, and the environment holds it whole.
"""

import json
import os
import sys

from tok.base.redaction import without_secret

_VARIABLE = "TOK_SECRET_ARGUMENTS"


def concealed(arguments: list[str]) -> tuple[list[str], dict[str, str]]:
    """Return the arguments for a new `tok` process without their secrets, and the variables that carry those."""
    public = list(map(_redacted_argument, arguments))
    secret = {index: word for index, word in enumerate(arguments) if word != public[index]}
    variables = {_VARIABLE: json.dumps(secret)} if secret else {}
    return public, variables


def own_arguments() -> list[str]:
    """Return this process's arguments with their secrets. If one was typed, first restart the process without it."""
    arguments = sys.argv[1:]
    if handed_over := os.environ.pop(_VARIABLE, None):
        secret = json.loads(handed_over)
        return [secret.get(str(index), word) for index, word in enumerate(arguments)]
    public, variables = concealed(arguments)
    # Windows shows a command line only to its owner, and there exec would give the prompt back at once.
    if variables and sys.platform != "win32" and sys.orig_argv[-len(arguments) :] == arguments:
        python_options = sys.orig_argv[1 : -len(arguments)]
        os.execve(sys.executable, [sys.executable, *python_options, *public], {**os.environ, **variables})
    return arguments


def _redacted_argument(word: str) -> str:
    if word.startswith("--"):
        flag, equals, value = word.partition("=")
        return flag + equals + without_secret(value)
    return without_secret(word)
