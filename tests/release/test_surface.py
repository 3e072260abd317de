"""Programs that were written against a release keep working."""

import json
from pathlib import Path

import pytest

from tests.release.surface import PARTS

RELEASED = json.loads((Path(__file__).parent / "first" / "surface.json").read_text(encoding="utf-8"))


def required(items):
    return {item for item in items if item.endswith("*")}


@pytest.mark.parametrize("part", PARTS)
def test_nothing_is_gone_and_nothing_new_is_required(part):
    today = PARTS[part]()
    released = {key.split()[1]: items for key, items in RELEASED.items() if key.startswith(f"{part} ")}
    assert released
    for name, items in released.items():
        assert {item.rstrip("*") for item in items} <= {item.rstrip("*") for item in today[name]}, name
        assert required(today[name]) <= required(items), name
