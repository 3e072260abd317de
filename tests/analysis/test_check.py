import pytest

import tok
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


@pytest.mark.parametrize(
    ("name", "verdict", "joins_differ"),
    [("bytes", "Every digit", False), ("gpt2", "unevenly", True), ("cl100k_base", "threes from the left", True)],
)
def test_digits_and_prompt_endings(name, verdict, joins_differ):
    findings = {each.code: each for each in tok.check(name if name == "bytes" else real(name)).findings}
    assert verdict in findings["digits"].message
    assert ("a space" in findings["prompt-endings"].message) == joins_differ
