"""The table in docs/architecture.md, and no circles."""

import ast
import graphlib
from collections import defaultdict
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
KERNELS = {"kernels", "secrets", "pretokens"}
ENGINE = {*KERNELS, "pipeline", "corpus", "tokenizer", "chat"}
CORE = {*ENGINE, "training", "choosing", "analysis", "shards", "weights", "workspace"}
FRONT = {"tok", "requests", "api", "charts", "workspace"}
MAY_IMPORT = {
    "base": set(),
    "options": set(),
    "kernels": set(),
    "secrets": {"kernels"},
    "pretokens": {"kernels", "secrets"},
    "requests": {"options", "corpus", "tokenizer"},
    "workspace": {"options", "requests"},
    "pipeline": {"options", "kernels"},
    "corpus": {"options", "kernels", "pretokens", "pipeline"},
    "tokenizer": {"options", *KERNELS, "pipeline"},
    "chat": {"options", "pipeline", "corpus", "tokenizer"},
    "weights": {"tokenizer"},
    "analysis": {"options", *ENGINE, "weights"},
    "training": {"options", *ENGINE, "analysis"},
    "choosing": {"options", *ENGINE, "analysis", "training"},
    "shards": {"options", *ENGINE},
    "charts": {"choosing", "analysis"},
    "display": {"tok", "charts", "tokenizer", "choosing", "analysis", "shards"},
    "api": {"tok", "options", "requests", "display", *CORE},
    "cli": {"options", *FRONT, "display", "choosing", "analysis", "shards"},
    "app": {"options", *CORE, *FRONT, "streamlit"},
    "pages": {"options", *CORE, *FRONT, "streamlit", "app"},
}
MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts): ast.parse(path.read_text(encoding="utf-8"))
    for path in [*ROOT.glob("tok/**/*.py"), *ROOT.glob("pages/*.py"), ROOT / "app.py"]
}


def imports(node):
    """Every module that is imported, within functions and under `if TYPE_CHECKING` too."""
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        assert not node.level, "imports are absolute"
        for inner in (f"{node.module}.{alias.name}" for alias in node.names):
            yield inner if {inner, f"{inner}.__init__"} & MODULES.keys() else node.module
    for child in ast.iter_child_nodes(node):
        yield from imports(child)


def place_of(module):
    first, *rest = module.split(".")
    return "pages" if first == "app" else rest[0] if first == "tok" and rest else first


@pytest.mark.parametrize("place", MAY_IMPORT)
def test_each_package_imports_only_what_it_may(place):
    own = [module for module in MODULES if place_of(module) == place]
    assert own
    for module in own:
        used = {place_of(name) for name in imports(MODULES[module]) if name.split(".")[0] in ("tok", "streamlit")}
        assert used <= {*MAY_IMPORT[place], place, "base"}, module


def test_the_table_covers_every_package():
    assert {path.parent.name for path in ROOT.glob("tok/*/__init__.py")} == MAY_IMPORT.keys() - {"pages"}


def test_nothing_imports_in_a_circle():
    """Within each folder, where a sub-package counts as one. A circle of modules is one in the folder that holds it."""
    needs = defaultdict(set)
    for module, tree in MODULES.items():
        if module == "tok.__init__":  # It only names the public API, which it loads on first use.
            continue
        for name in imports(tree):
            if (target := name if name in MODULES else f"{name}.__init__") in MODULES and target != module:
                ours, theirs = module.split("."), target.split(".")
                depth = next(at for at, pair in enumerate(zip(ours, theirs, strict=False), 1) if pair[0] != pair[1])
                needs[".".join(ours[:depth])].add(".".join(theirs[:depth]))
    assert "tok.corpus" in needs["tok.training"]
    graphlib.TopologicalSorter(needs).prepare()  # its error names the circle


def app_imports(folder):
    """The modules that a folder of tok/app imports."""
    trees = [tree for module, tree in MODULES.items() if module.startswith(f"tok.app.{folder}.")]
    assert trees
    return {name for tree in trees for name in imports(tree)}


def test_no_pages_folder_is_imported_by_another_or_by_what_pages_share():
    pages = {path.stem for path in ROOT.glob("pages/*.py")}
    for folder in [*pages, "logic", "jobs", "state", "widgets"]:
        used = {name.split(".")[2] for name in app_imports(folder) if name.startswith("tok.app.")}
        assert used & pages <= {folder}, folder


@pytest.mark.parametrize("folder", ["logic", "jobs"])
def test_the_apps_logic_is_free_of_streamlit(folder):
    for name in app_imports(folder):
        assert not name.startswith("streamlit")
        assert not name.startswith("tok.app.") or name.startswith(("tok.app.logic", "tok.app.jobs"))
