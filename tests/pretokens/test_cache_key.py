"""A compiled kernel is recompiled after any edit that can change it, and not after an unrelated one."""

import ast
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import pytest

from tok.base.paths import PACKAGE
from tok.kernels import cache_key

KERNEL_FILES = [path for path in sorted(PACKAGE.rglob("*.py")) if b"\n@leaf\n" in path.read_bytes()]


@cache
def statements(path):
    return ast.parse(path.read_text(encoding="utf-8")).body


@cache
def names_in(node):
    return {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}


def origin(module, name):
    spec = find_spec(module)
    if spec.submodule_search_locations:
        spec = find_spec(f"{module}.{name}") or spec
    return Path(spec.origin)


def files_behind(path, wanted, seen):
    """Follow the names that compiled code reads through definitions and imports, wherever they lead."""
    yield path
    for node in statements(path):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("tok."):
            for alias in node.names:
                if (alias.asname or alias.name) in wanted:
                    yield from files_behind(origin(node.module, alias.name), {alias.name}, seen)
            continue
        if isinstance(node, ast.Assign):
            defined, read = names_in(ast.Tuple(node.targets)), names_in(node.value)
        elif isinstance(node, ast.FunctionDef):
            defined, read = {node.name}, names_in(node) - {"leaf", "inlined"}
        elif isinstance(node, ast.ClassDef):
            defined, read = {node.name}, names_in(ast.Tuple([n for n in node.body if isinstance(n, ast.AnnAssign)]))
        else:
            continue
        if defined & wanted and (path, node.lineno) not in seen:
            seen.add((path, node.lineno))
            yield from files_behind(path, read, seen)


@pytest.mark.parametrize("path", KERNEL_FILES, ids=lambda path: path.stem)
def test_the_key_covers_all_that_a_kernel_reads(path):
    functions = [node for node in statements(path) if isinstance(node, ast.FunctionDef)]
    kernels = {node.name for node in functions if "leaf" in names_in(ast.Tuple(node.decorator_list))}
    needed = set(files_behind(path, kernels, set()))
    assert PACKAGE / "kernels" / "jit.py" in needed
    assert needed <= cache_key.watched_files(path)


def test_the_key_changes_with_an_indirect_import_and_not_with_a_neighbour(tmp_path, monkeypatch):
    monkeypatch.setattr(cache_key, "PACKAGE", tmp_path)
    folder = tmp_path / "kernels"
    folder.mkdir()
    (folder / "own.py").write_text("from tok.kernels import (\n    helper as other_name,\n)\n")
    (folder / "helper.py").write_text("from tok.kernels.constants import SIZE\n")

    def key_with(constants, neighbour):
        (folder / "constants.py").write_text(constants)
        (folder / "neighbour.py").write_text(neighbour)
        return cache_key.cache_key.__wrapped__(folder / "own.py")

    assert key_with("SIZE = 1", "A = 1") == key_with("SIZE = 1", "A = 2") != key_with("SIZE = 2", "A = 2")
