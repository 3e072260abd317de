import shutil
from pathlib import Path

import pytest


@pytest.fixture
def stored(request, tmp_path, monkeypatch):
    """A copy of what the test module's RELEASE stored, with its workspace in use."""
    root = shutil.copytree(Path(__file__).parent / request.module.RELEASE / "data", tmp_path / "data")
    for path in (root / "tok").rglob("*.json"):
        is_in_export = "shards" in path.relative_to(root).parts[:2]
        is_identified = path.name == "training.json" and path.with_name(".identity.json").exists()
        if not (is_in_export or is_identified):  # those are under checksums
            path.write_bytes(path.read_bytes().replace(b"/data/", f"{root}/".encode()))
    monkeypatch.setenv("TOK_HOME", str(root / "tok"))
    return root
