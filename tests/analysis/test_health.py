import pytest

from tests.helpers import codes, edited, real


@pytest.mark.engine
def test_health(tiny, tmp_path):
    assert set(codes(tiny).values()) == {"info"}
    assert {"digits", "whitespace", "uint16"} <= codes(tiny).keys()
    assert (
        codes(edited(tiny, tmp_path / "twins.json", lambda spec: spec["model"]["vocab"].update(twin=300)))[
            "duplicate-ids"
        ]
        == "error"
    )
    assert codes(real("smollm2"))["missing-bytes"] == codes(real("smollm2"))["round-trip"] == "error"
    assert codes(real("t5-small"))["special-in-text"] == "warning"
    assert codes(real("cl100k_base"))["uint16"] == "warning"
