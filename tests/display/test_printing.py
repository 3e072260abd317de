"""Results print in Python as they do on the command line."""

import copy
import dataclasses
import pickle
import re
from importlib import import_module
from pathlib import Path

import pytest

import tok
from tests import helpers
from tok.base.displayed import Displayed
from tok.display import notebook
from tok.display.blocks import Lines, Table

SAME = {
    "compare parallel-sample -t tok-demo -t bytes": lambda: tok.compare("parallel-sample", ["tok-demo", "bytes"]),
    "count parallel-sample -t tok-demo": lambda: tok.count("parallel-sample", "tok-demo"),
    "sweep parallel-sample -t tok-demo": lambda: tok.sweep("parallel-sample", "tok-demo"),
    "diff tok-demo tok-demo@8000": lambda: tok.diff("tok-demo", "tok-demo@8000"),
    "vocab tok-demo --search tion": lambda: tok.vocab("tok-demo", search="tion"),
    "check bytes": lambda: tok.check("bytes"),
}


@pytest.mark.parametrize("command", SAME)
@pytest.mark.slow
def test_a_result_prints_as_its_command_does(command):
    assert f"{SAME[command]()}\n" == helpers.run(*command.split()).stdout.decode()


def test_every_result_has_a_display():
    records = {name for name in tok.__all__ if dataclasses.is_dataclass(getattr(tok, name))}
    assert {name for name in records if not issubclass(getattr(tok, name), Displayed)} == {
        "Chunk",
        "Token",
        "PaddedBatch",
    }


def test_every_result_has_a_headline_for_its_repr():
    for result in (getattr(tok, name) for name in tok.__all__):
        if dataclasses.is_dataclass(result) and issubclass(result, Displayed):
            assert result.__repr__ is Displayed.__repr__
            assert import_module(f"tok.display.{result.__name__.lower()}").headline


def test_a_repr_is_one_short_line_also_in_a_notebooks_list():
    pretty = pytest.importorskip("IPython.lib.pretty").pretty
    count = tok.count(["abc"], "bytes")
    assert pretty([count]) == repr([count]) == "[<Count: 3 tokens with bytes>]"
    count.results[0].tokenizer = "line\n" * 999
    assert len(repr(count)) < 200
    assert "\n" not in repr(count)


@pytest.mark.slow
def test_python_names_keywords_where_the_command_names_flags(tmp_path):
    corpus = helpers.write_jsonl(tmp_path / "twice.jsonl", ["one", "one", "two"])
    assert "`dedup=True` removes them" in str(tok.export(corpus, "bytes", tmp_path / "a"))
    assert b"--dedup removes them" in helpers.run("export", corpus, "-t", "bytes", "-o", tmp_path / "b").stdout


def test_the_tokenizers_of_earlier_releases_print():
    records = list((Path(__file__).parents[1] / "release").glob("*/data/**/training.json"))
    assert records
    for record in records:
        tokenizer = tok.load(record.parent)
        assert f"{tokenizer.vocab_size:,} tokens" in str(tokenizer)


def test_a_large_result_is_shortened_and_keeps_its_total():
    wide = Table(["<b>"] * 99, [*([row] * 99 for row in range(9999)), ["(total)"] * 99])
    shown = notebook.bundle([wide, "line\n" * 999, Lines(["x" * 9999] * 99)])
    assert len(shown["text/plain"].splitlines()) < 30
    assert len(shown["text/html"]) < 50_000
    assert all("(total)" in form and "print()" in form for form in shown.values())
    assert "<b>" not in shown["text/html"]
    assert "print()" not in notebook.bundle([Table(("a",), [(1,)]), Lines(("b",))])["text/plain"]


def test_a_first_table_that_is_too_tall_is_divided_and_not_hidden():
    findings = Table(("finding",), [(f"row {number} " + "x" * 300,) for number in range(20)], keeps_every_row=True)
    shown, folded = notebook.bundle(["A title", findings, "The end"])["text/html"].split("<details>")
    rows = [re.findall(r"row (\d+)", part) for part in (shown, folded)]
    assert 3 < len(rows[0]) < 10
    assert rows[0] + rows[1] == list(map(str, range(20)))
    assert "The end" in folded


def test_offsets_are_still_a_plain_list_to_programs(tiny):
    tokens = tiny.offsets("a fox")
    assert pickle.loads(pickle.dumps(tokens)) == copy.deepcopy(tokens) == list(tokens)
    assert len(pickle.dumps(tokens)) < 1000
    assert repr(tokens) == repr(list(tokens))


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: tok.count(["a"], "bytes").plot("pie"), "no chart 'pie'. This result has 'Document lengths'"),
        (lambda: tok.check("bytes").plot(), "needs `model`"),
        (lambda: tok.load("bytes").plot(), "extended on a corpus"),
    ],
)
def test_a_chart_that_is_not_there_is_explained(call, cause):
    with pytest.raises(tok.TokError, match=cause):
        call()


def test_a_strict_check_fails_on_a_warning_and_still_prints_the_report(tiny, tmp_path):
    assert helpers.cli("check", "tok-demo", "--strict")[0] == 0
    lossy = helpers.edited(tiny, tmp_path / "t.json", lambda spec: spec.update(normalizer={"type": "Lowercase"}))
    assert helpers.cli("check", lossy)[0] == 0
    done = helpers.run("check", lossy, "--strict", "--json", ok=False)
    code = tok.check(lossy).problems[0].code.encode()
    assert (done.returncode, code in done.stdout, code in done.stderr) == (1, True, True)


def test_a_warning_points_at_the_callers_line():
    with pytest.warns(tok.TokWarning) as warned:
        tok.train(["aaaa"], 300, val_frac=0)
    assert {each.filename for each in warned} == {__file__}
