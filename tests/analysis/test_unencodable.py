"""A document that a tokenizer's library cannot encode is a bad document like any other."""

import string

import pytest

import tok
from tests import helpers
from tok.analysis.check.usage import usage_in
from tok.api.corpora import whole_corpus
from tok.options.workers import WorkerOptions
from tok.tokenizer.backends.tokenizers_backend import TokenizersBackend
from tok.tokenizer.config import Config
from tok.tokenizer.tokenizer_json.building import added_token, assemble

pytestmark = [pytest.mark.engine, pytest.mark.filterwarnings("ignore::tok.TokWarning")]


def without(letter):
    """Return a tokenizer that has a token for each other character, and no unknown token."""
    vocab = [[token, -1.0] for token in ["</s>", *string.printable.replace(letter, "")]]
    spec = assemble({"type": "Unigram", "vocab": vocab, "unk_id": None}, [], [], [{"type": "Fuse"}])
    spec["added_tokens"] = [added_token("</s>", 0)]
    return tok.Tokenizer(TokenizersBackend.of(spec), Config(), f"no {letter}")


@pytest.fixture
def path(tmp_path):
    return helpers.write_jsonl(tmp_path / "rows.jsonl", ["one", "zebra", "quail", "two"])


VERBS = {
    "count": lambda corpus, _: tok.count(corpus, ["bytes", without("z")]),
    "compare": lambda corpus, _: tok.compare(corpus, ["bytes", without("z")]),
    "export": lambda corpus, folder: tok.export(corpus, without("z"), folder, boundary="</s>", val_frac=0),
    "dry run": lambda corpus, _: tok.export(corpus, without("z"), boundary="</s>", val_frac=0, dry_run=True),
    "diff": lambda corpus, _: tok.diff(without("\f"), without("z"), corpus),
    "uses": lambda corpus, _: usage_in(whole_corpus(corpus, WorkerOptions()), without("z").backend),
    "vocab": lambda corpus, _: tok.vocab(without("z"), corpus),
}


@pytest.mark.parametrize("verb", VERBS)
def test_it_stops_a_job_unless_errors_are_skipped(verb, path, tmp_path):
    with pytest.raises(tok.TokError, match=r"cannot encode.*\. To pass over.*skip"):
        VERBS[verb](path, tmp_path / "stopped")
    VERBS[verb](tok.Corpus(path, on_error="skip"), tmp_path / "skipped")


def test_an_export_counts_it(path, tmp_path):
    manifest = VERBS["export"](tok.Corpus(path, on_error="skip"), tmp_path / "out")
    assert manifest.skipped.counts == manifest.funnel.removed == {"unreadable row": 1}
    assert helpers.raw_documents(tmp_path / "out", without("z")) == ["one", "quail", "two"]


def test_a_count_leaves_it_out_for_all_tokenizers_and_is_not_complete(path):
    count = VERBS["count"](tok.Corpus(path, on_error="skip"), None)
    assert [each.tokens for each in count.results] == [11, 11]
    assert not count.is_complete
    assert "line 2: no z: " in count.unread(1)[0]


@pytest.mark.parametrize("is_stream", [False, True])
def test_a_comparison_leaves_it_out_for_the_tokenizers_of_every_pass(is_stream, path):
    def tokens(*tokenizers):
        corpus = tok.Corpus(iter(helpers.read(path)) if is_stream else path, on_error="skip")
        comparison = tok.compare(corpus, tokenizers)
        return [each.tokens for each in comparison.results], sum(comparison.skipped.counts.values())

    assert tokens("bytes", without("z")) == ([11, 11], 1)
    assert tokens("bytes") == ([16], 0)  # The measurement that lacks a document was not kept.
    assert tokens("bytes", without("z")) == ([11, 11], 1)  # The whole one that was kept is not used.
    assert tokens(without("z"), "bytes", without("q")) == ([6, 6, 6], 2)


def test_training_text_that_is_not_measured_is_not_counted(tmp_path):
    path = helpers.write_jsonl(tmp_path / "rows.jsonl", ["zebra one two"])
    comparison = tok.compare(tok.Corpus(path, on_error="skip"), without("z"), on="val", val_frac=0.3, split_by="tail")
    assert not comparison.skipped.counts


def test_parallel_text_is_not_put_out_of_step(tmp_path):
    (tmp_path / "en.txt").write_text("one\ntwo\n")
    (tmp_path / "de.txt").write_text("eins\nzwei\n")
    with pytest.raises(tok.TokError, match=r"group de, line 2: .*cannot encode"):
        tok.compare(tok.Corpus(tmp_path, on_error="skip"), without("z"), parallel="en")
