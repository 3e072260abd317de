"""`tok vocab` shortens a long list for a terminal, and for nothing else."""

import json

from click.testing import _NamedTextIOWrapper

from tests.helpers import cli


def test_a_pipe_gets_every_token():
    assert len(cli("vocab", "bytes")[1].splitlines()) == 1 + 256


def test_a_terminal_gets_the_start_of_a_long_list_and_the_way_to_see_more(monkeypatch):
    short = cli("vocab", "bytes", "--kind", "number")
    monkeypatch.setattr(_NamedTextIOWrapper, "isatty", lambda stream: stream.name == "<stdout>")
    table, note = cli("vocab", "bytes")[1].split("\n\n")
    assert len(table.splitlines()) == 1 + 100
    assert "first 100 of 256" in note
    assert "--search" in note
    assert cli("vocab", "bytes", "--kind", "number") == short
    assert len(json.loads(cli("vocab", "bytes", "--json")[1])["tokens"]) == 256
