import os
import sys
from types import SimpleNamespace
from unittest import mock

import pytest

from tests import helpers
from tok.base.secret_arguments import own_arguments
from tok.workspace import jobs, supervisor
from tok.workspace.progress_file import PROGRESS_VARIABLE


@pytest.fixture
def supervise(monkeypatch):
    """Jobs wait until they are given to this function, which runs the real supervisor with no new process."""

    def command(arguments, stdout, env):
        if not (jobs.home() / stdout.name).with_name("cancel").exists():
            monkeypatch.setenv(PROGRESS_VARIABLE, env[PROGRESS_VARIABLE])
            with mock.patch.dict(os.environ, env), mock.patch.object(sys, "argv", arguments[3:]):
                arguments = own_arguments()
            result = helpers.CliRunner().invoke(helpers.command_line(), arguments, catch_exceptions=False)
            stdout.write(result.stdout_bytes)
            status = result.exit_code
            return SimpleNamespace(poll=lambda: status, returncode=status)
        return SimpleNamespace(poll=lambda: None, kill=lambda: None, wait=lambda: None)

    monkeypatch.setattr(jobs, "subprocess", SimpleNamespace(Popen=lambda *_, **__: None, DEVNULL=None))
    monkeypatch.setattr(supervisor, "subprocess", SimpleNamespace(Popen=command))

    def run(job):
        supervisor.supervise(jobs.stored(job.id))
        return jobs.get(job.id)

    return run
