"""Keeps a URL's password or signature out of the process list.

Every account can read a process's arguments, and only its owner its environment. So the arguments of a `tok` command
hold such a URL without its secrets, and the environment holds it whole.
"""

import json
import os
import sys

from tok.base.spelling import without_secret

_VARIABLE = "TOK_SECRET_ARGUMENTS"


def concealed(arguments: list[str]) -> tuple[list[str], dict[str, str]]:
    """The arguments for a new `tok` process, and the variables that its environment needs."""
    public = list(map(_public, arguments))
    secret = {index: word for index, word in enumerate(arguments) if word != public[index]}
    return public, {_VARIABLE: json.dumps(secret)} if secret else {}


def own_arguments() -> list[str]:
    """This process's arguments, whole. If a secret was typed among them, the process first starts again without it."""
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


def _public(word: str) -> str:
    if word.startswith("--"):
        flag, equals, value = word.partition("=")
        return flag + equals + without_secret(value)
    return without_secret(word)
