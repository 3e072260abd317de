"""The Export page's form for a mix, which has a row for each group."""

import json

import pytest

import tok
from tests import helpers
from tests.options.test_trip import labelled, page, press, rerun  # noqa: F401
from tok.app.logic import saved


@pytest.mark.slow
def test_the_rows_become_the_mix_and_a_share_of_zero_leaves_a_group_out(press):  # noqa: F811
    form = page("export", corpus="sample", t="bytes")
    assert not form.get("plotly_chart")
    labelled(form, "Mix the groups").set_value(True)
    labelled(rerun(form), "Share of code").set_value("70")
    labelled(form, "Share of prose").set_value("30 %")
    labelled(form, "Training tokens").set_value("8M")
    assert "2.4M" in rerun(form).get("plotly_chart")[0].proto.spec
    assert any("More than 4 epochs of prose" in each.proto.body for each in form.get("html"))
    assert "--mix code=70.0 --mix prose=30.0 --tokens 8M" in " ".join(press(form))
    labelled(form, "Share of prose").set_value("0")
    assert "--mix code=70.0 --tokens 8M" in " ".join(press(rerun(form)))


def mixing_a_sample(tmp_path, documents, max_bytes):
    """A sampled corpus with a usual and a rare group, and the Export form that mixes them."""
    rows = [{"text": f"document number {n}", "kind": "usual" if n % 20 else "rare"} for n in range(documents)]
    corpus = tok.Corpus(helpers.write_jsonl(tmp_path / "rows.jsonl", rows), group_column="kind", max_bytes=max_bytes)
    saved.add_corpus("rows", corpus, {})
    form = page("export", corpus="rows", t="bytes")
    labelled(form, "Mix the groups").set_value(True)
    return corpus, form


@pytest.mark.slow
def test_the_forecast_of_a_sampled_corpus_is_of_the_sample_that_the_mix_draws(tmp_path):
    corpus, form = mixing_a_sample(tmp_path, documents=4000, max_bytes=6000)
    labelled(rerun(form), "Share of rare").set_value("50")
    labelled(form, "Share of usual").set_value("50")
    available, _ = json.loads(rerun(form).get("plotly_chart")[0].proto.spec)["data"]
    expected = tok.export(corpus, "bytes", mix={"rare": 50, "usual": 50}, dry_run=True).groups
    assert sorted(available["x"]) == sorted(group.available for group in expected.values())


@pytest.mark.slow
def test_untouched_shares_keep_all_the_text_of_groups_that_only_the_rows_tell(press, tmp_path, small_parts):  # noqa: F811
    rows = [{"text": f"document number {n}", "kind": "rare" if 200 <= n < 210 else "usual"} for n in range(4000)]
    corpus = tok.Corpus(helpers.write_jsonl(tmp_path / "rows.jsonl", rows), group_column="kind")
    saved.add_corpus("rows", corpus, {})
    form = page("export", corpus="rows", t="bytes")
    labelled(form, "Mix the groups").set_value(True)
    assert float(labelled(rerun(form), "Share of rare").value) == pytest.approx(0.22, abs=0.03)
    command = " ".join(press(form))
    assert "--mix-temperature 1" in command
    assert "--mix " not in command
    mixed, plain = (
        tok.export(corpus, "bytes", tmp_path / "a", mix_temperature=1),
        tok.export(corpus, "bytes", tmp_path / "b"),
    )
    assert mixed.groups == plain.groups


@pytest.mark.slow
def test_the_forecast_of_a_sampled_corpus_follows_the_temperature(tmp_path):
    corpus, form = mixing_a_sample(tmp_path, documents=1000, max_bytes=3000)
    labelled(rerun(form), "Temperature").set_value("3")
    available, wanted = json.loads(rerun(form).get("plotly_chart")[0].proto.spec)["data"]
    expected = tok.export(corpus, "bytes", mix_temperature=3, dry_run=True).groups.values()
    assert sorted(available["x"]) == sorted(group.available for group in expected)
    assert sorted(wanted["x"]) == sorted(group.tokens for group in expected)
