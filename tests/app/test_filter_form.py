"""The Export page's filters, its funnel, and its mixes of conversations."""

import pytest

import tok
from tests import helpers
from tests.app.test_pages import again, drawn, mine, no_scripts, words  # noqa: F401
from tests.app.test_what_applies import change, start
from tests.chats import row
from tests.shards.test_filters import CLEAN, ITEM
from tok.app.logic import saved
from tok.workspace import jobs

pytestmark = [pytest.mark.usefixtures("mine", "supervise"), pytest.mark.slow]


def tables(page):
    return [frame.value.to_dict("list") for frame in page.dataframe]


def test_a_benchmark_is_checked_before_the_click_and_the_result_has_the_funnel(supervise, tmp_path):
    saved.add_corpus("docs", tok.Corpus(helpers.write_jsonl(tmp_path / "docs.jsonl", [CLEAN, CLEAN, ITEM])), {})
    benchmark = helpers.write_jsonl(tmp_path / "test.jsonl", [{"id": 1}])
    page = drawn("export", corpus="docs", t="bytes", dedup="True", decontaminating="True", held_out="0")
    assert "“Benchmarks” is empty" in words(page)
    assert "test.jsonl, which holds no text" in words(change(page, "decontaminate", f'"{benchmark}"'))
    assert start(page, "export") is None

    helpers.write_jsonl(benchmark, [{"question": ITEM}])
    supervise(start(page, "export"))
    funnel, matches = tables(again(page))
    assert funnel["Documents"] == [3, -1, -1, 0, 1]
    assert matches["Benchmark item"] == [f"{benchmark}, line 1"]


def test_conversations_are_mixed_with_their_tokens_with_loss_before_and_after(supervise, tmp_path):
    (folder := tmp_path / "chats").mkdir()
    helpers.write_jsonl(folder / "a.jsonl", [row(f"Question {number}", "Yes") for number in range(100, 150)])
    helpers.write_jsonl(folder / "b.jsonl", [{"prompt": "Why?", "completion": f"{n} times"} for n in range(100, 150)])
    (template := tmp_path / "chat.jinja").write_text("{% for m in messages %}{{ m.content }}<eos>{% endfor %}")
    saved.add_corpus("chats", tok.Corpus(folder), {})
    asked = {"chat_template": str(template), "mixing": "True", "tokens": "2000", "share.a": "50", "share.b": "50"}
    page = drawn("export", corpus="chats", t="bytes", **asked)
    [before] = tables(page)
    job = supervise(start(page, "export"))
    assert "--tokens" in jobs.command(job.requests[0])
    after = tables(again(page))[0]
    assert before["Tokens with loss, about"] == pytest.approx(after["Tokens with loss"], rel=0.02)


@pytest.mark.parametrize(("query", "is_in_address"), [("", True), ("?signature=abc123", False)])
def test_a_benchmarks_signed_url_stays_out_of_the_address(query, is_in_address):
    page = drawn("export", corpus="texts", t="bytes", decontaminate=f"http://127.0.0.1/test.jsonl{query}")
    assert ("decontaminate" not in page.session_state["hidden on export"]) == is_in_address
