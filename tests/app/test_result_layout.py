"""A result begins with its answer, and its tables are in words."""

import re

import pytest

import tok
from tests import helpers
from tests.app.test_pages import drawn, finished, mine, no_scripts, words  # noqa: F401
from tests.helpers import real
from tok.analysis.check.findings import Finding
from tok.analysis.vocab.listing import Listing
from tok.app.jobs import recipes
from tok.charts import tables
from tok.charts.comparison_charts import CAPTIONS, figures
from tok.charts.palette import Palette

GPT2, BERT, T5 = "openai-community/gpt2", "google-bert/bert-base-uncased", "google-t5/t5-small"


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
    parts = [
        getattr(each.proto, "body", "") if each.type == "html" else each.type for each in drawn("compare", job=job).main
    ]
    signs = ("notice success", "<table>", "download_button", "plotly_chart")
    places = [next(place for place, part in enumerate(parts) if sign in part) for sign in signs]
    assert places == sorted(places)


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
