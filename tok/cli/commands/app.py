"""`tok app`."""

import getpass
import os
import signal
import socket
import subprocess
import sys
from pathlib import Path
from typing import Any, NoReturn
from urllib.parse import quote

import click

from tok.base.errors import TokError
from tok.base.messages import flag, opt
from tok.cli.command import run_and_print
from tok.cli.help import Flag, HeadedCommand

_DEFAULT_PORTS = range(8501, 8600)
_FLAGS: list[click.Parameter] = [
    Flag("--port", type=click.IntRange(1, 65535), help="[default: the first free one from 8501]"),
    Flag(
        "--host",
        default="127.0.0.1",
        show_default=True,
        help=f"The address to listen on. For other machines it needs {flag('data_root')}.",
    ),
    Flag("--allow-host", multiple=True, help="A host name that browsers may use, besides loopback."),
    Flag("--data-root", help="Read and write only below this folder and the workspace."),
    Flag("--no-browser", is_flag=True, help="Do not open a browser."),
    Flag("--no-token", is_flag=True, help="Ask for no token, behind a proxy with a login."),
]


@click.command(cls=HeadedCommand, params=_FLAGS)
def app(**flags: Any) -> None:
    """Open the app. Only those who have its token, which the printed address holds, can use it.

    The token is random, and the workspace keeps it. TOK_TOKEN sets another.

    \b
      tok app --port 8600
      tok app --no-token --allow-host tok.example.org --data-root /data
    """
    run_and_print(lambda: _launch(**flags))


def _launch(
    *, port: int | None, host: str, allow_host: tuple[str, ...], data_root: str | None, no_browser: bool, no_token: bool
) -> NoReturn:
    from tok.base.paths import ALLOWED_HOSTS_VARIABLE, DATA_ROOT_VARIABLE, app_folder, cache, home, is_loopback
    from tok.workspace import app_token

    is_local = is_loopback(host)
    if not is_local and data_root is None:
        raise TokError(
            f"Other machines can reach {host}. Confine the app to one folder with {opt('data_root', 'DIR')}."
        )
    if data_root is not None and not Path(data_root).expanduser().is_dir():
        raise TokError(f"{opt('data_root', data_root)} is not a folder.")
    port = _free_port(host, [port] if port else list(_DEFAULT_PORTS))
    token = app_token.take_token()
    environment = {
        "TOK_HOME": str(home()),
        "TOK_CACHE": str(cache()),
        ALLOWED_HOSTS_VARIABLE: ",".join([host, *allow_host]),
        app_token.TOKEN_VARIABLE: "" if no_token else token,
        app_token.NO_TOKEN_VARIABLE: "1" if no_token else "",
    }
    if data_root is not None:
        environment[DATA_ROOT_VARIABLE] = str(Path(data_root).expanduser().resolve())

    has_display = sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY")))
    server = f"{_host_in_address(host)}:{port}"
    address = f"http://{server}" if no_token else f"http://{server}/?token={quote(os.fsencode(token), safe='')}"
    print(f"Tok is starting at {address}  (Ctrl+C stops it; running jobs go on)", flush=True)
    if is_local and not has_display:
        # Not `localhost`, which may lead to the same port on ::1, where another account can listen.
        login = f"{getpass.getuser()}@{socket.gethostname()}"
        print(f"From another machine, first run: ssh -L {port}:{server} {login}", flush=True)
    if has_display and not no_browser:
        environment[app_token.START_PAGE_VARIABLE] = app_token.start_page(address, port) or ""

    settings = {"address": host, "port": port, "headless": True}
    arguments = [sys.executable, "-P", "-m", "streamlit", "run", str(app_folder() / "app.py")]
    arguments += [f"--server.{name}={value}" for name, value in settings.items()]
    _replace_process(arguments, {**os.environ, **environment})


def _host_in_address(host: str) -> str:
    """Spell the host for a URL. A server that listens on every interface is opened on loopback."""
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"[{host}]" if ":" in host else host


def _replace_process(arguments: list[str], environment: dict[str, str]) -> NoReturn:
    if sys.platform == "win32":  # there, exec starts another process and gives the prompt back
        server = subprocess.Popen(arguments, env=environment)
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C reaches the server too, and this ends when it does
        sys.exit(server.wait())
    os.execve(sys.executable, arguments, environment)


def _free_port(host: str, ports: list[int]) -> int:
    for port in ports:
        try:
            socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
            return port
        except OSError as error:
            cause = error.strerror
    raise TokError(f"Cannot listen on {host}:{ports[0]}: {cause}. Choose another {opt('port')}.")
