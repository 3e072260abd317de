"""Programs that were written against a release keep working."""

import json
from pathlib import Path

import pytest

from tests.release.surface import PARTS

RELEASES = sorted(Path(__file__).parent.glob("*/surface.json"))


def required(items):
    return {item for item in items if item.endswith("*")}


@pytest.mark.parametrize("part", PARTS)
def test_nothing_is_gone_and_nothing_new_is_required(part):
    today = PARTS[part]()
    pinned = (entry for path in RELEASES for entry in json.loads(path.read_text(encoding="utf-8")).items())
    released = [(key.split()[1], items) for key, items in pinned if key.startswith(f"{part} ")]
    assert released
    for name, items in released:
        assert {item.rstrip("*") for item in items} <= {item.rstrip("*") for item in today[name]}, name
        assert required(today[name]) <= required(items), name
