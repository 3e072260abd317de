"""A tokenizer's record of what it has seen, and the warnings and defaults that read it."""

import shutil

import pytest

import tok
from tests import helpers, saving
from tests.helpers import DOCUMENTS
from tok.app.library import rename_and_delete
from tok.app.logic import saved

A, B = DOCUMENTS[:144], DOCUMENTS[144:]


@pytest.fixture
def a(tmp_path):
    return helpers.write_jsonl(tmp_path / "a.jsonl", A)


@pytest.fixture
def b(tmp_path):
    return helpers.write_jsonl(tmp_path / "b.jsonl", B)


def has_seen(tokenizer, corpus):
    comparison = tok.compare(corpus, tokenizer)
    warned = any("was trained on this corpus" in warning for warning in comparison.warnings)
    assert warned == comparison.results[0].trained_on_corpus == ("trained on this text" in comparison.verdict)
    return warned


def test_it_lasts_through_extending_pruning_cutting_and_converting(a, b, tmp_path):
    first, third = tok.train(a, 400), ["a third corpus", "of other words"]
    assert (has_seen(first, a), has_seen(first, b)) == (True, False)
    later = tok.prune(tok.extend(first, b, 50), third, 420).at_size(400)
    tok.convert(later, tmp_path / "ranks", to="tiktoken", rename={"<|endoftext|>": "<e>"})
    assert [has_seen(tmp_path / "ranks", corpus) for corpus in (a, b, third, ["unrelated"])] == [
        True,
        True,
        True,
        False,
    ]
    assert [each["kind"] for each in later.training["seen"]] == ["trained", "extended", "pruned"]


def test_a_corpus_is_known_by_its_content(a, b, tmp_path):
    saved.add_corpus("mine", tok.Corpus("unused"), {"a.jsonl": a.read_bytes()})
    trained = tok.train("mine", 300)
    rename_and_delete.rename("corpora", "mine", "renamed")
    parquet = saving.save(tmp_path, "a.parquet", "", saving.parquet(A[::-1]))
    as_text = tok.Corpus(shutil.copy(a, tmp_path / "a.txt"))
    for corpus in ("renamed", parquet, iter(A), A[:40], tok.Corpus(a, b), as_text):
        assert has_seen(trained, corpus), corpus
    on_a = tok.train(a, 300)
    helpers.write_jsonl(a, [*B, A[0]])  # the same path, and one line of boilerplate
    assert not has_seen(on_a, a)


def test_a_licence_in_common_is_not_the_same_corpus(tmp_path):
    for name, documents in (("a", A), ("b", B)):
        (tmp_path / name).mkdir()
        helpers.write_jsonl(tmp_path / name / "rows.jsonl", documents)
        (tmp_path / name / "LICENSE").write_text("Anyone may use this text.")
    assert not has_seen(tok.train(tmp_path / "a", 300), tmp_path / "b")


def test_nothing_is_claimed_of_a_tokenizer_with_no_record_or_of_another_stream():
    import fsspec

    fsspec.filesystem("memory").pipe("/unstamped/a.txt", b"some text")
    assert not has_seen("bytes", "memory://unstamped/a.txt")
    assert not has_seen("bytes", iter(A))
    assert not has_seen(tok.train(iter(A), 300), iter(B))


@pytest.mark.parametrize("options", [{"split_by": "tail"}, {"val_frac": 0.3, "seed": 7}, {}])
def test_a_tokenizer_is_measured_and_exported_on_what_was_held_out_from_it(options, a, tmp_path):
    trained = tok.train(a, 400, **options)
    moved, held = a.rename(tmp_path / "moved.jsonl"), trained.training["val"]
    comparison, sweep = tok.compare(moved, ["bytes", trained], on="val"), tok.sweep(moved, trained, on="val")
    assert comparison.results[1].tokens == sweep.sizes[-1].tokens == held["tokens"]
    assert comparison.warnings == sweep.warnings == []
    assert tok.export(moved, trained, tmp_path / "out").splits["val"].bytes == held["bytes"]
    assert tok.extend(trained, moved, 5).training["split"] == trained.training["split"]


def test_on_another_corpus_its_split_does_not_apply(a, b, tmp_path):
    assert tok.export(b, tok.train(a, 300, val_frac=0.5), tmp_path / "out").split.val_frac == 0.01


def test_different_splits_are_compared_on_what_none_has_seen_or_with_a_warning(a):
    def train(**options):
        return tok.train(a, 300, split_by="hash", **options)

    wide, narrow, other = train(val_frac=0.5), train(val_frac=0.2), train(val_frac=0.2, seed=1)
    shared = tok.compare(a, [wide, narrow], on="val")
    assert (shared.results[1].tokens, shared.warnings) == (narrow.training["val"]["tokens"], [])
    for comparison in (
        tok.compare(a, [narrow, other], on="val"),
        tok.compare(a, [wide, narrow], on="val", val_frac=0.5),
        tok.compare(a, [narrow, train(val_frac=0)], on="val"),
        tok.compare(iter(A), [narrow, other], on="val", val_frac=0.2),
    ):
        assert [result.may_have_seen_text for result in comparison.results] == [False, True]
        assert "may have seen this held-out text" in comparison.warnings[0]
    assert "may have seen" in tok.sweep(a, narrow, on="val", split_by="tail").warnings[0]
    assert "may have seen" in tok.prune(narrow, a, 290, seed=1).training["warnings"][0]


def test_other_documents_from_the_same_file_are_not_held_out(tmp_path):
    (path := tmp_path / "book.txt").write_text("\n".join(DOCUMENTS), encoding="utf-8")
    trained = tok.train(path, 300)
    [warning] = tok.compare(tok.Corpus(path, separator=r"\n"), trained, on="val").warnings
    assert "other reading options" in warning
