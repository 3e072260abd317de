"""The table in docs/architecture.md."""

import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
ENGINE = {"corpus", "pieces", "tokenizer"}
FRONT = {"api", "charts", "workspace"}
MAY_IMPORT = {
    "base": set(),
    "corpus": set(),
    "pieces": set(),
    "workspace": set(),
    "tokenizer": {"pieces"},
    "training": ENGINE,
    "analysis": ENGINE,
    "shards": ENGINE,
    "charts": {"analysis"},
    "api": {*ENGINE, "training", "analysis", "shards", "workspace"},
    "cli": {*FRONT, "tok"},
    "ui": {*FRONT, "tok", "streamlit"},
    "pages": {*FRONT, "tok", "streamlit", "ui"},
}


def imports(node):
    """Modules imported at run time, so not those under `if TYPE_CHECKING`."""
    if isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING":
        return
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        yield node.module
    for child in ast.iter_child_nodes(node):
        yield from imports(child)


@pytest.mark.parametrize("place", MAY_IMPORT)
def test_each_package_imports_only_what_it_may(place):
    paths = (
        [*ROOT.glob("pages/*.py"), ROOT / "app.py"] if place == "pages" else list((ROOT / "tok" / place).rglob("*.py"))
    )
    assert paths
    for path in paths:
        names = [name.split(".") for name in imports(ast.parse(path.read_text(encoding="utf-8")))]
        used = {
            name[1] if name[0] == "tok" and name[1:] else name[0] for name in names if name[0] in ("tok", "streamlit")
        }
        assert used <= {*MAY_IMPORT[place], place, "base"}, path


def test_the_table_covers_every_package():
    assert {path.parent.name for path in ROOT.glob("tok/*/__init__.py")} == MAY_IMPORT.keys() - {"pages"}
