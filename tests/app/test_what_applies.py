"""What is on screen is what applies, and a result says what it is a result of. No browser is needed."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest

import tok
from tests import helpers
from tests.app.test_pages import again, drawn, field, finished, mine, no_scripts, words  # noqa: F401
from tok.app.export import export_estimate
from tok.app.jobs import recipes
from tok.app.logic import corpus_overview, saved
from tok.options.exporting import ChatShardOptions, ShardOptions
from tok.workspace import jobs, store

pytestmark = pytest.mark.usefixtures("mine", "supervise")

EARLIER = "This result is for earlier settings"


def start(page, kind, key="start"):
    again(page.button(key=key).click())
    return jobs.newest(kind)


def keys(page):
    return {each.key.partition(" ")[2] for each in page if getattr(each, "key", None)}


def change(page, key, value):
    [widget] = (each for each in page if (getattr(each, "key", None) or "").partition(" ")[2] == key)
    return again(widget.set_value(value))


def test_languages_in_folder_names_are_not_taken_for_parallel_text(tmp_path):
    for language in ("eng_Latn", "deu_Latn"):
        (tmp_path / "web" / language).mkdir(parents=True)
        helpers.write_jsonl(tmp_path / "web" / language / "train.jsonl", [language])
    saved.add_corpus("web", tok.Corpus(tmp_path / "web"), {})
    assert "--parallel" not in start(drawn("compare", corpus="web", t="bytes"), "compare").requests[0].command()


@pytest.mark.slow
def test_a_result_is_marked_while_its_settings_are_changed(supervise):
    page = drawn("export", corpus="texts", t="mine")
    assert "Before you export" in words(page)
    supervise(start(page, "export"))
    assert EARLIER not in words(again(page))
    assert "Before you export" not in words(page)
    assert EARLIER in words(change(page, "shuffle", True))
    assert "Before you export" in words(page)
    assert EARLIER not in words(again(field(page, "Restore its settings").click()))
    assert EARLIER in words(drawn("export", corpus="texts", t="bytes"))  # as a link from another page gives


@pytest.mark.parametrize("is_chat", [False, True])
def test_a_mix_that_is_hidden_does_not_apply(is_chat, tmp_path):
    (tmp_path / "chats.csv").write_text("prompt,completion\nHi,Hello\n")
    (template := tmp_path / "chat.jinja").write_text("{% for m in messages %}{{ m.content }}<|endoftext|>{% endfor %}")
    saved.add_corpus("chats", tok.Corpus(tmp_path / "chats.csv"), {})
    earlier = {"tokens": "9000", "mix_temperature": "2", "ngram": "9", "chat_template": str(template)}
    page = drawn("export", corpus="chats" if is_chat else "texts", t="mine", **earlier)
    assert not keys(page) & {"tokens", "mix", "mix_temperature", "ngram"}
    command = start(page, "export").requests[0].command()
    assert not {"--tokens", "--mix-temperature", "--ngram"} & set(command)
    assert ("--chat-template" in command) == is_chat


def test_more_options_on_export_are_grouped():
    assert {"**Shards**", "**Split**"} <= {each.value for each in drawn("export", t="mine").markdown}


def test_a_mistyped_value_leaves_the_button_and_starts_nothing():
    page = drawn("export", corpus="sample", t="bytes", mixing="True", **{"share.code": "70,5"})
    assert "needs a number such as 70 or 70.5 for 'code', not '70,5'" in words(page)
    assert start(page, "export") is None


def test_each_way_to_train_has_its_own_settings():
    page = drawn("train", corpus="texts", special="<|endoftext|>", min_frequency="5", vocab_size="8,192")
    command = start(change(page, "mode", "Extend"), "train").requests[0].command()
    assert command[0] == "extend"
    assert not {"--special", "--min-frequency"} & set(command)
    command = start(change(page, "mode", "New"), "train").requests[0].command()
    assert {"8192", "--special", "--min-frequency"} <= set(command)


@pytest.mark.parametrize("is_uploaded", [False, True])
def test_extending_with_ones_own_words(is_uploaded, supervise):
    page = drawn("train", mode="Extend", corpus="texts", t="mine", add="0", min_frequency="5")
    if is_uploaded:
        again(page.file_uploader[0].set_value(("words.txt", "\ufeffKubernetes\r\nżółw".encode(), "text/plain")))
    else:
        change(page, "own_words", "Kubernetes\nżółw")
    assert supervise(start(page, "train")).state == "done"
    assert [len(tok.load("mine-extended").encode(word)) for word in ("Kubernetes", " żółw")] == [1, 1]


@pytest.mark.slow
def test_a_prune_shows_what_its_job_said_and_its_tokenizer_leads(supervise, tiny):
    the = tiny.token_to_id("Ġt")
    page = drawn("train", mode="Prune", corpus="texts", t="mine", remove_ids=f"5,{the}")
    supervise(start(page, "train"))
    shown = words(again(page))
    assert shown.count("these ids stay: 5") == shown.count("goes too") == 1
    assert page.session_state["followed tokenizer"] == (jobs.newest("train").made,)


def test_the_true_held_out_share_is_given_with_its_reason(supervise):
    page = drawn("export", corpus="texts", t="bytes")
    splits = supervise(start(page, "export")).result(0)["splits"]
    share = 100 * splits["val"]["tokens"] / (splits["val"]["tokens"] + splits["train"]["tokens"])
    assert share > 5
    assert f"{share:.2g}% of the text is held out, not 1%: to have enough to measure" in words(again(page))


def test_llmc_says_before_the_job_that_it_needs_narrow_ids(wide):
    saved.add_tokenizer("wide", wide)
    assert "needs 16-bit ids" in words(drawn("export", corpus="texts", t="wide", format="llmc"))


def test_the_main_button_resumes_a_cancelled_export(supervise):
    page = drawn("export", corpus="texts", t="mine")
    (job := start(page, "export")).cancel()
    assert supervise(job).state == "cancelled"
    assert field(again(page), "Output folder").value == job.requests[0].output_dir
    assert supervise(start(page, "export")).state == "done"
    assert ([each.id for each in jobs.every()], store.names("exports")) == ([job.id], ["texts-raw"])


@pytest.mark.parametrize("damage", ["older", "stray"])
def test_an_export_is_not_called_verified_once_its_files_have_changed(damage, supervise, tmp_path):
    job = finished(supervise, recipes.exporting(helpers.picked("texts"), "mine", str(tmp_path / "out"), {}))
    assert "matched their checksums" in words(drawn("export", job=job))
    shard = next((tmp_path / "out").rglob("*.bin"))
    (other := tmp_path / "other.bin").write_bytes(bytes(shard.stat().st_size))
    os.utime(other, (0, 0))
    shutil.copy2(other, shard if damage == "older" else shard.with_name("stray.bin"))
    shown = words(drawn("export", job=job))
    assert "no longer as it was made" in shown
    assert "matched their checksums" not in shown


def test_the_width_of_a_bare_shard_is_asked_for_at_its_field(tmp_path):
    np.arange(100, dtype="<u2").tofile(path := tmp_path / "ids.bin")
    page = drawn("export", mode="Inspect shards", path=str(path))
    assert start(page, "inspect", key="inspect") is None
    assert [each for each in page.get("html") if 'class="fault"' in each.proto.body and "bare ids" in each.proto.body]


@pytest.mark.filterwarnings("ignore::tok.TokWarning")
@pytest.mark.parametrize("written", ["uint8", "uint16", "uint32"])
@pytest.mark.parametrize("read", ["uint16", "uint32"])
def test_a_wrong_width_is_noticed(written, read, tiny, tmp_path):
    text = "".join(helpers.DOCUMENTS)
    np.array(list(text.encode())[:4000] if written == "uint8" else tiny.encode(text)[:4000], written).tofile(
        path := tmp_path / "ids.bin"
    )
    is_noticeable = written != read and (written, read) != ("uint8", "uint16")  # pairs of bytes look like any ids
    assert bool(tok.inspect(path, dtype=read).warnings) == is_noticeable


def test_the_estimate_of_an_export_counts_text_that_a_preview_does_not_reach(tmp_path, monkeypatch):
    monkeypatch.setattr("tok.corpus.preview._ROWS_PER_PART", 100)
    rows = [{"text": f"{number} short"} for number in range(500)] + [{"text": "long " * 99}] * 500
    looked = corpus_overview.overview(tok.Corpus(helpers.write_jsonl(tmp_path / "rows.jsonl", rows)))
    expected = export_estimate.estimate_export(looked, tok.load("bytes"), Path(), ShardOptions(), ChatShardOptions())
    assert expected.tokens == sum(len(row["text"]) + 1 for row in rows)


def test_a_field_that_the_browser_builds_afresh_starts_at_what_is_shown():
    page = again(drawn("export", t="mine", format="npy", prefix="mine", shuffle="True"))
    defaults = {each.key: each.proto.default for each in (*page.selectbox, *page.text_input, *page.checkbox)}
    assert (defaults["export prefix"], defaults["export shuffle"]) == ("mine", True)
    assert "(npy)" in page.selectbox(key="export format").options[defaults["export format"]]


def test_an_unknown_role_is_asked_for_at_its_own_field(tmp_path):
    row = {"messages": [{"role": "user", "content": "Hello"}, {"role": "oracle", "content": "Good day"}]}
    (tmp_path / "chats.jsonl").write_text(json.dumps(row))
    saved.add_corpus("chats", tok.Corpus(tmp_path / "chats.jsonl"), {})
    page = drawn("export", corpus="chats", t="tok-demo")
    assert "Choose the role that 'oracle' stands for." in words(page)
    assert "“Roles" not in words(page)  # the form has no such field
    assert start(page, "export") is None
    assert "tokens carry loss" in words(change(page, "role oracle", "assistant"))


def test_a_trainer_whose_label_changes_is_sent_to_the_browser_again(tmp_path):
    """Otherwise the browser reports the old label, which is no format, and the default takes its place."""
    (tmp_path / "chats.csv").write_text("prompt,completion\nHi,Hello\n")
    saved.add_corpus("chats", tok.Corpus(tmp_path / "chats.csv"), {})
    page = drawn("export", corpus="chats", t="bytes", format="arrow")
    sent = field(change(page, "chat", False), "Which trainer will read it?").proto
    assert sent.set_value
    assert sent.raw_value == "Hugging Face load_from_disk (arrow)"
