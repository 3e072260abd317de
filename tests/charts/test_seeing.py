import re
from itertools import combinations
from math import dist

import tok
from tests.helpers import LANGUAGES
from tok.charts import report
from tok.charts.palette import slot_colour


def luminance(colour):
    """As WCAG defines it."""
    linear = [v / 255 / 12.92 if v <= 10 else ((v / 255 + 0.055) / 1.055) ** 2.4 for v in bytes.fromhex(colour[1:])]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


def test_thirty_colours_differ_and_show_on_light_and_dark():
    colours = list(map(slot_colour, range(30)))
    assert min(dist(*(tuple(bytes.fromhex(each[1:])) for each in pair)) for pair in combinations(colours, 2)) > 30
    for colour in colours:
        own = luminance(colour) + 0.05
        assert min(1.05 / own, own / (luminance("#11141B") + 0.05)) > 2


def test_the_report_has_the_groups_and_the_differing_documents(tiny):
    rows = [{"text": line, "g": f"<{name}>"} for name, text in LANGUAGES.items() for line in text.splitlines()]
    comparison = tok.compare(tok.Corpus(rows, group_column="g"), [tiny, "bytes"])
    html = report.as_html(comparison).decode()
    cells = [re.findall("<td>(.*?)</td>", row) for row in html[html.index("Every figure by group") :].split("<tr>")]
    size = str(len(LANGUAGES["pol_Latn"].replace("\n", "").encode()))
    assert ["bytes", "&lt;pol_Latn&gt;", "24", size, size] in [row[:5] for row in cells]
    assert comparison.differing
    for each in comparison.differing:
        assert [str(each.bytes), str(each.tokens), str(each.tokens_against)] in [row[-3:] for row in cells]
