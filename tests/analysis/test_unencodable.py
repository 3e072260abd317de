"""A document that a tokenizer's library cannot encode is a bad document like any other."""

import string
from contextlib import nullcontext

import pytest

import tok
from tests import helpers
from tok.analysis.check.usage import usage_in
from tok.api.corpora import whole_corpus
from tok.options.workers import WorkerOptions
from tok.tokenizer.backends.tokenizers_backend import TokenizersBackend
from tok.tokenizer.comparison.encoders import first_difference
from tok.tokenizer.config import Config
from tok.tokenizer.tokenizer_json.alphabet import CHARACTERS
from tok.tokenizer.tokenizer_json.building import added_token, assemble
from tok.tokenizer.tokenizer_json.engine import IS_VERSION_1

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


def words_only(kind):
    """Return a tokenizer of two words, whose unknown token is not in its vocabulary."""
    model = {"type": kind, "vocab": {"a": 0, "the": 1, "<s>": 2}, "unk_token": "[UNK]"}
    if kind == "WordPiece":
        model |= {"continuing_subword_prefix": "##", "max_input_chars_per_word": 100}
    spec = assemble(model, [], [{"type": "WhitespaceSplit"}], [])
    spec["added_tokens"] = [added_token("<s>", 2)]
    return tok.Tokenizer(TokenizersBackend.of(spec), Config(chat_template="<|user|>{{ messages[0].content }}"), kind)


@pytest.mark.parametrize("kind", ["WordLevel", "WordPiece"])
def test_a_check_reports_the_test_texts_that_cannot_be_encoded(kind):
    findings = tok.check(words_only(kind)).findings
    codes = {finding.code: finding.severity for finding in findings}
    assert codes["unencodable"] == "error"
    assert any(finding.code == "not-checked" and "digits" in finding.message for finding in findings)
    assert "uint16" in codes
    assert "lossless" not in codes


def test_a_check_still_makes_the_checks_whose_texts_can_be_encoded():
    assert helpers.codes(without("z")).keys() >= {"unencodable", "digits", "whitespace", "prompt-endings"}


def test_a_conversion_gives_its_own_reason_for_refusing(tmp_path):
    with pytest.raises(tok.TokError, match="cannot become"):
        tok.convert(words_only("WordPiece"), tmp_path / "out", to="tiktoken")


def test_a_text_that_only_one_encoder_refuses_is_a_difference():
    backend = without("z").backend
    assert first_difference(backend, backend.encode, ["one", "z"]) is None
    assert "'z' gives an error in one and [" in first_difference(backend, without("q").backend.encode, ["one", "z"])


def test_a_diff_of_a_bpe_whose_unknown_token_is_absent_does_not_crash():
    spec = assemble({"type": "BPE", "vocab": {"a": 0}, "merges": [], "unk_token": "[UNK]"}, [], [], [])
    tokenizer = tok.Tokenizer(TokenizersBackend.of(spec), Config(), "broken")
    with pytest.raises(tok.TokError, match="cannot load it") if IS_VERSION_1 else nullcontext():
        tok.diff(tokenizer, tokenizer)


@pytest.mark.skipif(IS_VERSION_1, reason="it does not load a BPE whose unknown token is absent")
def test_a_sweep_leaves_it_out_at_every_size(path):
    vocab = {token: token_id for token_id, token in enumerate([*CHARACTERS.replace("z", ""), "on", "one"])}
    model = {"type": "BPE", "vocab": vocab, "merges": [["o", "n"], ["on", "e"]], "unk_token": "[UNK]"}
    step = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False, "use_regex": True}
    tokenizer = tok.Tokenizer(TokenizersBackend.of(assemble(model, [], [step], [step])), Config(), "no z")
    with pytest.raises(tok.TokError, match=r"line 2: .*cannot encode.*skip"):
        tok.sweep(path, tokenizer, on="all", sizes=[255, 256, 257])
    sweep = tok.sweep(tok.Corpus(path, on_error="skip"), tokenizer, on="all", sizes=[255, 256, 257])
    assert [size.tokens for size in sweep.sizes] == [11, 10, 9]
    assert sum(sweep.skipped.counts.values()) == 1
