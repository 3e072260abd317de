"""A real kernel runs a notebook that uses every verb."""

import inspect
import re
from pathlib import Path

import pytest

import tok
from tests import helpers
from tests.display.tour import CELLS, SETUP

nbclient = pytest.importorskip("nbclient")
nbformat = pytest.importorskip("nbformat")

pytestmark = pytest.mark.slow
SCREEN_LINES = 30
PLOTLY = "application/vnd.plotly.v1+json"


class Client(nbclient.NotebookClient):
    """Also keeps what was displayed for a while and then replaced."""

    def __init__(self, notebook, **settings):
        super().__init__(notebook, **settings)
        self.passing = []

    def process_message(self, message, cell, index):
        if "display_id" in message["content"].get("transient", {}):
            self.passing.append(message["content"]["data"]["text/html"])
        return super().process_message(message, cell, index)


@pytest.fixture(scope="module")
def executed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("notebook")
    setup = f"import sys; sys.path.insert(0, {str(Path(__file__).parents[2])!r}){SETUP}"
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, [setup, *CELLS])))
    client = Client(notebook, timeout=600, startup_timeout=300, resources={"metadata": {"path": folder}})
    client.execute(env=helpers.environment(IPYTHONDIR=folder / "ipython"))
    nbformat.write(notebook, folder / "tour.ipynb")  # to look at
    return client


def test_the_notebook_uses_every_verb():
    verbs = {name for name in tok.__all__ if inspect.isfunction(getattr(tok, name))}
    assert verbs <= set(re.findall(r"tok\.(\w+)\(", "".join(CELLS)))


def test_every_result_fits_a_screen_and_keeps_text_as_text(executed):
    for cell in executed.nb.cells[1:]:
        shown = cell.outputs[-1]["data"]
        if ".plot(" in cell.source:
            assert shown[PLOTLY]["data"], cell.source
            continue
        assert len(shown["text/plain"].splitlines()) <= SCREEN_LINES, cell.source
        assert not re.search(r"(?<![\w-])--[a-z]{3}", shown["text/plain"]), cell.source
        if "open_shards" not in cell.source:
            html = shown["text/html"]
            assert len(re.findall("<tr|<br", html.partition("<details")[0])) <= SCREEN_LINES, cell.source
            assert "<img" not in html
    assert any("&lt;img" in cell.outputs[-1]["data"].get("text/html", "") for cell in executed.nb.cells[1:])


def test_progress_shows_while_a_job_runs_and_is_gone_after_it(executed):
    assert any("<progress value=" in html for html in executed.passing)
    assert "<progress" not in nbformat.writes(executed.nb)
