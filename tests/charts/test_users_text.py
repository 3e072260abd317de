import csv
import io
import json

import tok
from tok.analysis.vocab import token_table
from tok.charts import comparison_charts, report, tables


def test_users_text_stays_text_in_files_and_charts(tiny):
    names = ["=1+1", "@a", "-x", "<b>", "$1 or $2"]
    comparison = tok.compare(
        tok.Corpus([{"text": "a", "g": name} for name in names], group_column="g"), [tiny, "bytes"]
    )
    rows = list(csv.DictReader(io.StringIO(report.as_csv(comparison).decode("utf-8-sig"))))
    assert {row["group"] for row in rows} == {"", "'=1+1", "'@a", "'-x", "<b>", "$1 or $2"}
    assert set(comparison_charts.by_group(comparison).data[0].y) == {
        "=1+1",
        "@a",
        "-x",
        "&lt;b&gt;",
        "&#36;1 or &#36;2",
    }
    assert json.loads(report.WRITERS[".json"](comparison))["results"][0]["groups"].keys() == set(names)
    assert tiny.sha256.encode() in report.as_html(comparison)
    assert b"\n29,'=," in tables.to_csv(token_table.table(tiny))
