"""A result begins with its answer, and its tables are in words."""

import re

import pytest

import tok
from tests import helpers
from tests.app.test_pages import drawn, finished, mine, no_scripts, words  # noqa: F401
from tests.helpers import real
from tok.analysis.check.findings import Finding
from tok.analysis.sweep.size_advice import Model
from tok.analysis.vocab.listing import Listing
from tok.app.jobs import recipes
from tok.app.logic import saved
from tok.charts import tables
from tok.charts.comparison_charts import CAPTIONS, figures
from tok.charts.palette import Palette
from tok.choosing.result import Candidate
from tok.pipeline.diagnostics import Diagnostics

GPT2, BERT, T5 = "openai-community/gpt2", "google-bert/bert-base-uncased", "google-t5/t5-small"


def assert_in_order(page, *signs):
    parts = [each.proto.body if each.type == "html" else each.type for each in page.main]
    places = [next(place for place, part in enumerate(parts) if sign in part) for sign in signs]
    assert places == sorted(places)


@pytest.mark.slow
@pytest.mark.parametrize("other", [BERT, T5])
def test_a_listing_and_a_diff_give_one_count_and_no_python_literals(other):
    first, second = real(GPT2), real(other)
    counts, diff = Listing(first, None, second).figures, tok.diff(first, second)
    assert f"{counts['Only here']:,} tokens only in {first.name}" in diff.differences[0].message
    assert f"{counts['Only in the other']:,} tokens only in {second.name}" in diff.differences[1].message
    table = tables.differences_html(diff)
    assert table.count("Tokens that the other lacks") == 1
    assert not re.search(r"\[\{|: (True|None)|Wrapping\(", table)


def test_a_comparison_has_verdict_table_and_downloads_before_any_chart(mine, supervise):  # noqa: F811
    job = finished(supervise, recipes.comparing(helpers.picked("texts"), [mine, "bytes"], "bytes", {}))
    assert_in_order(drawn("compare", job=job), "notice success", "<table>", "download_button", "plotly_chart")


def test_headers_are_words_and_every_chart_has_a_caption(tiny):
    comparison = tok.compare("parallel-sample", [tiny, "bytes"], parallel="eng_Latn")
    frame = comparison.to_frame(by_group=True)
    assert "premium_low" in frame.columns
    assert not re.search("_|remium", " ".join(tables.with_headers(frame).columns))
    assert set(figures(comparison, Palette())) == set(CAPTIONS)


def test_findings_come_by_severity_under_a_verdict(monkeypatch):
    findings = [Finding("digits", "info", "A fact."), Finding("padding", "warning", "A trap.")]
    health = tok.Health("bytes", "bytes", 256, [*findings, Finding("round-trip", "error", "A loss.")])
    monkeypatch.setattr("tok.app.widgets.job_status.result", lambda *_: health)
    script = (
        "from tok.app.vocabulary import check_result\n"
        "from tok.requests.vocabulary import CheckRequest\n"
        "from tok.workspace import jobs\n"
        "request = CheckRequest.from_words({'tokenizer': 'bytes'})\n"
        "check_result.result(jobs.new('check', 'Checking', [request], jobs.Context('sample')))"
    )
    in_order = "1 error and 1 warning.*Errors.*Round trip +A loss.*Warnings.*A trap.*Notes.*A fact"
    assert re.search(in_order, words(drawn("vocabulary", script)), re.DOTALL)


def test_a_choice_has_its_candidates_and_buttons_before_its_reasons(monkeypatch):
    best = Candidate("best", "bpe", 1024, 4.0, 1.0, {"": 4.0}, "", "", [], [], [(1024, 4.0)])
    choice = tok.Choice(
        [best], "best", ["It is cheapest."], [], Model(1, 1, 1), {}, None, "", "", "", Diagnostics(), []
    )
    monkeypatch.setattr("tok.app.widgets.job_status.result", lambda *_: choice)
    script = (
        "from tok.app.choose import choice_result\n"
        "from tok.workspace import jobs\n"
        "choice_result.result(jobs.new('choose', 'Choosing', [], jobs.Context('sample')))"
    )
    assert_in_order(drawn("choose", script), "Use best", "<table>", "download_button", "It is cheapest.")


def test_skipped_rows_are_not_listed_again_below_their_warning(supervise, tmp_path):
    (tmp_path / "rows.jsonl").write_text('{"text": "Some text."}\n{broken\n')
    saved.add_corpus("rows", tok.Corpus(tmp_path / "rows.jsonl", on_error="skip"), {})
    job = finished(supervise, recipes.exporting(helpers.picked("rows"), "bytes", str(tmp_path / "out"), {}))
    assert words(drawn("export", job=job)).count("Skipped ") == 1
