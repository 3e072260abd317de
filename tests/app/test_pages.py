"""What pages draw from an address, with no browser."""

import html
import re
import shutil

import pytest
from streamlit.testing.v1 import AppTest

import tok
from tests import helpers
from tests.release.conftest import stored  # noqa: F401
from tok.app.jobs import migration, recipes, submit
from tok.app.library import rename_and_delete
from tok.app.logic import saved
from tok.base.paths import app_folder
from tok.workspace import jobs, refs, store

RELEASE = "first"


@pytest.fixture(autouse=True)
def no_scripts(monkeypatch):
    monkeypatch.setattr("tok.app.state.view.write_address", lambda *_: None)


@pytest.fixture
def mine(corpus_file, tiny):
    saved.add_corpus("texts", tok.Corpus(corpus_file), {})
    tiny.save(store.folder("tokenizers", "mine"))  # `add_tokenizer` would check it on thousands of texts each time
    return refs.pin("tokenizers", "mine")


def drawn(name, script=None, **asked):
    script = script or f"import runpy\nrunpy.run_path({str(app_folder() / 'pages' / f'{name}.py')!r})"
    page = AppTest.from_string(f"from tok.app.state import view\nview.arrive({name!r})\n{script}", default_timeout=120)
    page.query_params = asked
    return again(page)


def again(page):
    page = page.run()
    assert not page.exception
    return page


def field(page, label):
    [found] = (each for each in page if getattr(each, "label", None) == label)
    return found


def words(page):
    return html.unescape(re.sub("<[^>]+>", " ", " ".join(each.proto.body for each in page.get("html"))))


def finished(supervise, recipe):
    return supervise(submit.start("page", {"form": [repr(recipe)]}, lambda: recipe)).id


@pytest.mark.parametrize(
    ("name", "asked", "named"),
    [
        ("train", {"held_out": "5", "seed": "3", "vocab_size": "300"}, "“Held out, %”, “Seed”"),
        ("export", {"force": "True", "held_out": "5"}, "“Replace an earlier export”"),
        ("compare", {"seed": "3"}, "“Seed”"),
    ],
)
def test_closed_options_say_which_are_set(name, asked, named, mine):
    assert f"Set under More options: {named} " in words(drawn(name, **asked))
    assert "Set under" not in words(drawn(name))


@pytest.mark.parametrize(
    ("asked", "is_own"),
    [({}, True), ({"seed": "7", "held_out": "30.0"}, True), ({"seed": "3"}, False), ({"split_by": "tail"}, False)],
)
def test_a_split_is_called_the_tokenizers_own_only_where_it_is(asked, is_own, mine):
    saved.add_tokenizer("split", tok.train("texts", 300, val_frac=0.3, seed=7))
    page = drawn("export", t="split", **asked)
    assert ("the same documents are held out" in words(page), "may have seen" in words(page)) == (is_own, not is_own)
    assert field(page, "Seed").placeholder == ("7" if is_own else "42")


def test_the_baseline_stays_when_another_tokenizer_changes(mine):
    page = drawn("compare", t=["bytes", "mine"])
    page = again(field(page, "Baseline").set_value(mine))
    page = again(field(page, "Tokenizers").set_value(["gpt2", "mine"]))
    assert field(page, "Baseline").value == mine


def test_parallel_text_can_be_measured_as_any_other(mine, supervise):
    page = drawn("compare", corpus="parallel-sample", t="bytes")
    assert field(page, "Parallel text: reference language").value == "eng_Latn"
    page = again(field(page, "Parallel text: reference language").set_value(None))
    again(page.button(key="start").click())
    assert "--parallel" not in jobs.newest("compare").requests[0].command()


def test_messages_name_fields_and_not_flags(tmp_path):
    (folder := tmp_path / "mixed").mkdir()
    (folder / "a.txt").write_text("Some text.")
    (folder / "b.csv").write_text("id,body\n1,More text.\n")
    page = drawn("library", "from tok.app.widgets import corpus_form\ncorpus_form.add_corpus()")
    page = again(field(page, "File, folder, glob or URL").set_value(str(folder)))
    assert "where “Text column” has no effect" in words(page)


@pytest.mark.parametrize(("settings", "is_zipped"), [('{"name": "x"}', False), ("{} // a", False), ('{"a": 1}', True)])
def test_a_code_repository_can_be_added(settings, is_zipped, tmp_path):
    (folder := tmp_path / "code").mkdir()
    (folder / "a.js").write_text("let a")
    (folder / "package.json").write_text(settings)
    path = shutil.make_archive(folder, "zip", folder) if is_zipped else str(folder)
    page = drawn("library", "from tok.app.widgets import corpus_form\ncorpus_form.add_corpus()")
    page = again(field(page, "File, folder, glob or URL").set_value(path))
    page = again(field(page, "Text column").set_value("None: read every file as text"))
    again(field(page, "Add corpus").click())
    assert tok.count("code", "bytes").results[0].tokens == len("let a" + settings)


def test_the_other_vocabulary_is_filtered_by_its_own_scripts(mine):
    page = drawn("vocabulary", t="bytes", beside="mine", list="Only in the other")
    assert "Cyrillic" in field(page, "Script").options
    assert "Cyrillic" not in field(drawn("vocabulary", t="bytes", beside="mine"), "Script").options


def test_a_mistyped_second_tokenizer_leaves_the_first_listed(mine):
    page = drawn("vocabulary", t="mine", beside="mistyped")
    assert words(page).count("There is no tokenizer") == len(page.dataframe) == 1


def test_each_export_is_decoded_with_its_own_tokenizer(mine, supervise, tmp_path):
    paths = [str(tmp_path / name) for name in ("mine", "bytes")]
    for path, name in zip(paths, ("mine", "bytes"), strict=True):
        tok.export(["\nFirst line."], name, path, val_frac=0)
        saved.add_export(tmp_path / name)
    page = drawn("export", mode="Inspect shards", path=paths[0], decode_with="mine")
    page = again(field(page, "An export, a folder of shards or one shard").set_value(paths[1]))
    again(page.button(key="inspect").click())
    shown = words(drawn("export", job=supervise(jobs.newest("inspect")).id))
    assert re.search("Decoded with the export's own tokenizer, bytes +\nFirst line", shown)


def test_an_export_opens_without_its_job(mine, supervise):
    folder = saved.fresh_export_folder("out")
    jobs.get(finished(supervise, recipes.exporting(helpers.picked("texts"), mine, str(folder), {}))).delete()
    assert "Lines to paste" in words(drawn("export", export=refs.pin("exports", "out")))


@pytest.mark.slow
def test_sizes_count_tokens_and_lead_on_after_a_rename(mine, supervise):
    job = finished(supervise, recipes.sizes_of_existing(helpers.picked("texts"), mine, []))
    rename_and_delete.rename("tokenizers", "mine", "other")
    page = drawn("sizes", job=job, size="512")
    tokens = helpers.count(tok.load("other@512"), helpers.DOCUMENTS)
    assert field(page, "Tokens").value == f"{tokens:,}"
    assert not field(page, "Compare it").disabled


def test_the_first_training_is_announced_after_a_reload(supervise, monkeypatch):
    monkeypatch.setattr(recipes, "_FIRST_SIZE", 300)
    job = finished(supervise, recipes.first_tokenizer())
    page = drawn("explore", "from tok.app.explore import first_steps\nfirst_steps.draw()", job=job)
    assert "sample-bpe is trained" in words(page)
    assert page.session_state["views"]["explore"]["t"] == [jobs.get(job).made]


@pytest.mark.usefixtures("stored")
def test_the_first_releases_jobs_open_with_their_own_forms():
    migration.upgrade_jobs()
    page = drawn("train", job=jobs.newest("train").id)
    labels = "What to do", "Start from", "Also measure on"
    assert [field(page, label).value for label in labels] == ["Extend", "first", "uploaded"]
    assert field(drawn("sizes", job=jobs.newest("sizes").id), "Tokenizer").value == "first"


def test_a_count_lists_files_and_is_held_against_a_limit(supervise, tmp_path):
    (folder := tmp_path / "code" / "src").mkdir(parents=True)
    for name, text in {"a.py": "pass", "src/b.py": "import this", "old.py": "x", ".gitignore": "old.py"}.items():
        (folder.parent / name).write_text(text)
    saved.add_corpus("code", tok.Corpus(folder.parent), {})
    again(drawn("compare", mode="Count tokens", corpus="code", t="bytes").button(key="start").click())
    job = supervise(jobs.newest("count")).id
    page = drawn("compare", job=job, limit="14")
    assert list(page.dataframe[0].value["bytes"].items()) == [("src/b.py", 11), ("a.py", 4)]
    assert "Over the limit of 14: 15 tokens with bytes." in words(page)
    assert "Within the limit of 15." in words(drawn("compare", job=job, limit="15"))


@pytest.mark.parametrize("in_the_dialog", [True, False])
def test_a_count_shows_what_it_left_out(in_the_dialog, supervise, tmp_path):
    (folder := tmp_path / "code").mkdir()
    for name, data in {"a.py": b"pass", "old.c": b"caf\xe9", "logo.png": b"\0"}.items():
        (folder / name).write_bytes(data)
    if in_the_dialog:
        dialog = drawn("library", "from tok.app.widgets import corpus_form\ncorpus_form.add_corpus()")
        dialog = again(field(dialog, "File, folder, glob or URL").set_value(str(folder)))
        assert "old.c: byte 3 is not valid utf-8" in words(dialog)
        again(field(dialog, "Add corpus").click())
    else:  # as when the file came later
        saved.add_corpus("code", tok.Corpus(folder), {})
    again(drawn("compare", mode="Count tokens", corpus="code", t="bytes").button(key="start").click())
    page = drawn("compare", job=supervise(jobs.newest("count")).id, limit="100")
    assert "old.c: byte 3 is not valid utf-8" in words(page)
    assert "may be over the limit of 100" in words(page)
    assert [what.partition(":")[0] for what in page.dataframe[1].value["What"]] == ["old.c", "logo.png"]


def test_what_differs_is_shown_beside_a_vocabulary_and_a_comparison(mine, supervise, tiny):
    saved.add_tokenizer("twin", tiny)
    assert "mine and twin give the same ids." in words(drawn("vocabulary", t="mine", beside="twin", diff="True"))
    job = finished(supervise, recipes.comparing(helpers.picked("texts"), [mine, f"{mine}@899"], mine, {}))
    assert "different ids" not in words(drawn("compare", job=job))
    page = drawn("compare", job=job, diff="True")
    assert "They differ in: vocabulary, merges." in words(page)
    assert re.search(r"Tokens that the other lacks +1: \S+ +none", words(page))
