"""The Export page's row a group."""

from tests.options.test_trip import labelled, page, press, rerun  # noqa: F401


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
