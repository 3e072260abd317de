"""`tok app`."""

import getpass
import os
import signal
import socket
import subprocess
import sys
from pathlib import Path
from typing import Annotated, NoReturn
from urllib.parse import quote

from typer import Option

from tok.base.errors import TokError
from tok.base.messages import flag, opt

_DEFAULT_PORTS = range(8501, 8600)


def app(
    port: Annotated[int | None, Option(min=1, max=65535, help="[default: the first free one from 8501]")] = None,
    host: Annotated[
        str, Option(help=f"The address to listen on. For other machines it needs {flag('data_root')}.")
    ] = "127.0.0.1",
    allow_host: Annotated[list[str] | None, Option(help="A host name that browsers may use, besides loopback.")] = None,
    data_root: Annotated[str | None, Option(help="Read and write only below this folder and the workspace.")] = None,
    no_browser: Annotated[bool, Option("--no-browser", help="Do not open a browser.")] = False,
    no_token: Annotated[bool, Option("--no-token", help="Ask for no token, behind a proxy with a login.")] = False,
) -> NoReturn:
    """Open the app. Only those who have its token, which the printed address holds, can use it.

    The token is random, and the workspace keeps it. TOK_TOKEN sets another.

    \b
      tok app --port 8600
      tok app --host 0.0.0.0 --allow-host tok.lab --data-root /data
    """
    from tok.base.paths import ALLOWED_HOSTS_VARIABLE, DATA_ROOT_VARIABLE, app_folder, cache, home, is_loopback
    from tok.workspace import app_token

    is_local = is_loopback(host)
    if not is_local and data_root is None:
        raise TokError(
            f"Other machines can reach {host}. Confine the app to one folder with {opt('data_root', 'DIR')}."
        )
    if data_root is not None and not Path(data_root).expanduser().is_dir():
        raise TokError(f"{opt('data_root', str(data_root))} is not a folder.")
    port = _free_port(host, [port] if port else list(_DEFAULT_PORTS))
    token = app_token.take_token()
    environment = {
        "TOK_HOME": str(home()),
        "TOK_CACHE": str(cache()),
        ALLOWED_HOSTS_VARIABLE: ",".join([host, *(allow_host or ())]),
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
    _become(arguments, {**os.environ, **environment})


def _host_in_address(host: str) -> str:
    """A server that listens on every interface is opened on loopback."""
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"[{host}]" if ":" in host else host


def _become(arguments: list[str], environment: dict[str, str]) -> NoReturn:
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
