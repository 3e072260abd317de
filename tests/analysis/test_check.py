import pytest

import tok
from tests.helpers import codes, edited, real
from tok.tokenizer.backends.tokenizers_backend import TokenizersBackend
from tok.tokenizer.config import Config
from tok.tokenizer.tokenizer_json.alphabet import CHARACTERS
from tok.tokenizer.tokenizer_json.building import assemble, split_step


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


@pytest.mark.parametrize(("pattern", "can_be_widened"), [(r"\p{L}+|\P{L}", True), (r"[a-z]+|[^a-z]", False)])
def test_keep_marks_is_advised_only_for_a_pattern_that_it_can_widen(pattern, can_be_widened):
    steps = [
        split_step(pattern, "Isolated"),
        {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False, "use_regex": False},
    ]
    vocab = {token: token_id for token_id, token in enumerate(CHARACTERS)}
    spec = assemble({"type": "BPE", "vocab": vocab, "merges": []}, [], steps, [])
    tokenizer = tok.Tokenizer(TokenizersBackend.of(spec), Config(), "letters")
    [advice] = [finding.advice for finding in tok.check(tokenizer).findings if finding.code == "cuts-marks"]
    assert "--pattern o200k" in advice
    assert ("--keep-marks" in advice) == can_be_widened
