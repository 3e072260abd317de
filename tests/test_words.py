"""What users read is in the field's usual words, with numbers as people write them."""

import ast
import re

import pytest

import tok
from tests import helpers
from tests.base.test_messages import nodes
from tok.analysis.sweep.size_advice import Model
from tok.base.encoding_path import EncodingPath, describe
from tok.base.units import byte_count, change, quantity, short, signed_percent, typed_bytes
from tok.charts.report import as_html
from tok.choosing import explanation
from tok.choosing.result import Candidate, Choice
from tok.options.exporting import MixOptions
from tok.options.reading import ReadingOptions

PRIVATE_WORDS = re.compile(
    r"(bytes|characters) a token|tokens a (byte|shard)|compiled path|\bweighed\b|^standing$|worst.served|sweep it"
    r"|parallel text, against|^width\b|\bentries\b|\bspecials |boundary token|rare share",
    re.IGNORECASE,
)


def test_no_text_for_users_has_a_private_word():
    docstrings = {node.value for _, node in nodes(ast.Expr)}
    found = [
        f"{path}:{node.lineno}"
        for path, node in nodes(ast.Constant)
        if isinstance(node.value, str) and node not in docstrings and node.value != "width"
        if PRIVATE_WORDS.search(node.value)
    ]
    assert found == []


def test_billions_are_b_and_gigabytes_are_g():
    assert (short(10**9), short(999_600_000), short(1.5e9, "B")) == ("1B", "1B", "1.5 GB")
    assert quantity(short(7 * 10**9)) == byte_count(typed_bytes(7 * 10**9)) == 7 * 10**9
    assert MixOptions(tokens="10G").flags() == ["--tokens", "10B"]
    assert ReadingOptions(max_bytes="2G").flags() == ["--max-bytes", "2G"]


@pytest.mark.parametrize(
    ("difference", "shown"),
    [(-0.0004, "0.0%"), (-0.0, "0.0%"), (0.0004, "0.0%"), (-0.0006, "-0.1%"), (1.727, "+172.7%")],
)
def test_a_change_that_rounds_to_zero_has_no_sign(difference, shown):
    assert signed_percent(difference) == change(10**6, round(10**6 * (1 + difference))) == shown


def test_every_signed_percentage_goes_through_the_helper():
    formats = [(path, node) for path, node in nodes(ast.FormattedValue) if node.format_spec]
    by_hand = {path for path, node in formats if "+.1%" in ast.unparse(node.format_spec)}
    assert by_hand == {"tok/base/units.py"}


def test_one_document_is_not_plural(tmp_path):
    assert b"1 document, 1 byte." in as_html(tok.compare(["a"], "bytes"))
    manifest = tok.export(["a <|endoftext|>"], tok.train(["ab"] * 2, 258, val_frac=0), tmp_path, val_frac=0)
    assert "in 1 document (" in manifest.warnings[0]


@pytest.mark.parametrize("baseline", [0, 1])
def test_the_verdict_gives_the_figure_that_the_table_shows(tiny, baseline):
    tokenizers = [tiny, tok.load("bytes")]
    comparison = tok.compare(helpers.DOCUMENTS[:5], tokenizers, baseline=tokenizers[baseline].name)
    in_table = comparison.results[1 - baseline].difference_text(comparison.baseline)
    assert f" {in_table[1:]} {'more' if in_table[0] == '+' else 'fewer'}" in comparison.verdict


def candidate(name, method, cost):
    curve = [(1024, 3.0)]
    return Candidate(name, method, 1024, 3.0, cost, {"en": 3.0, "hi": 2.0}, "hi", "", [], [], curve)


def test_choose_says_what_each_candidate_is_and_gives_the_tables_figures():
    candidates = [new, _] = [candidate("bpe-gpt2", "bpe", 1.0), candidate("gpt2", None, 2.727)]
    new.ties_with_cheapest = True
    model = Model(10**9, 2048, 10**10)
    reasons = " ".join(explanation.reasons(candidates, new, model))
    rows = Choice(candidates, "bpe-gpt2", [], [], model, {}, None, "", "", "", None, []).summary()
    assert [row["what it is"] for row in rows] == ["new BPE with the split pattern of gpt2", "existing tokenizer"]
    assert [row["cost vs. the choice"] for row in rows] == ["0.0%", "+172.7%"]
    assert "gpt2 costs 172.7% more" in reasons
    assert "1B parameters and hidden size 2,048" in reasons


def test_the_encoder_that_was_used_is_explained():
    said = describe([("a", EncodingPath(True)), ("b", EncodingPath(False, "it is not a BPE."))])
    assert "fast encoder was used for a; it gives the same ids" in said
    assert "b was encoded by its library, which is slower, since it is not a BPE." in said
