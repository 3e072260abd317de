"""--skip-repeated-lines. The oracle is plain training on text from which the copies were removed beforehand."""

import json
import random
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, strategies

import tok
from tests.helpers import DOCUMENTS
from tok.api.corpora import split_corpus
from tok.options.split import SplitOptions
from tok.options.workers import WorkerOptions
from tok.pipeline.batch import Batch
from tok.pipeline.diagnostics import Place
from tok.pipeline.documents import Document, Documents
from tok.pretokens.spans import Spans
from tok.training.long_lines import LongLines
from tok.training.seen_lines import DropSeenLines

pytestmark = pytest.mark.filterwarnings("ignore::tok.TokWarning")

LICENCE = "Zyxwort grants leave to copy this quizzical work, é and all"
WORDS = sorted({word for document in DOCUMENTS for word in document.split() if word.isalpha()})


def lines(count, seed=0):
    dice = random.Random(seed)
    return [" ".join(dice.choices(WORDS[:300], k=12)) for _ in range(count)]


def vocab(corpus, size=500, **options):
    return tok.train(corpus, size, **{"val_frac": 0} | options).backend.vocab


def saved(path, **groups):
    rows = [json.dumps({"text": text, "group": group}) for group, texts in groups.items() for text in texts]
    path.write_text("\n".join(rows))
    return tok.Corpus(path, group_column="group")


def documents_of(texts):
    return Documents.of([Document(text.encode(), "", Place("", "line", 1)) for text in texts])


@pytest.mark.parametrize("options", [{}, {"normalize": "nfc"}, {"added_token": ["<think>"]}])
def test_a_long_line_counts_once_and_token_counts_stay_true(options):
    own = [f"{line} e\u0301<think>so\nshort and repeated\n" for line in lines(100)]
    texts = [f"{text}{LICENCE}\n" for text in own]
    trained = tok.train(texts, 500, skip_repeated_lines=True, val_frac=0, **options)
    assert trained.backend.vocab == vocab([texts[0], *own[1:]], **options) != vocab(texts, **options)
    assert trained.training["train"]["tokens"] == sum(map(len, trained.encode_batch(texts)))
    assert trained.training["repeated_lines"] == {"lines": 99, "bytes": 99 * len(f"{LICENCE}\n".encode())}


def test_superbpe_and_extend_skip_them_too(tiny):
    texts = [f"{line}\n{LICENCE}\n{other}" for line, other in zip(lines(100), lines(100, 1), strict=True)]
    phrases = tok.train(texts, 600, method="superbpe", transition=400, skip_repeated_lines=True, val_frac=0)
    assert phrases.training["train"]["tokens"] == sum(map(len, phrases.encode_batch(texts)))
    extended = tok.extend(tiny, texts, 50, skip_repeated_lines=True, val_frac=0)
    for tokenizer in (phrases, extended):
        assert not any(b"Zyx" in token for token in tokenizer.backend.token_bytes)
    assert any(b"Zyx" in token for token in tok.extend(tiny, texts, 50, val_frac=0).backend.token_bytes)


@pytest.mark.slow
def test_the_result_is_the_same_on_any_workers(tmp_path, small_parts, cluster):
    texts = lines(60)
    corpus = saved(tmp_path / "a.jsonl", a=texts * 3)
    for workers in ({"threads": 1}, {"threads": 3}, {"cluster": cluster.scheduler_address}):
        assert vocab(corpus, skip_repeated_lines=True, **workers) == vocab(texts)


def test_a_held_out_copy_does_not_stand_for_the_line():
    texts = lines(40)
    trained = tok.train(
        [f"{number}\n" + "\n".join(texts) + "\n" for number in range(10)], 400, val_frac=0.5, skip_repeated_lines=True
    )
    assert trained.training["val"]["documents"]
    assert trained.training["repeated_lines"]["lines"] == 40 * (trained.training["train"]["documents"] - 1)


@pytest.mark.parametrize("options", [{"weight": {"a": 0}}, {"weight": {"b": 9}}, {"mix": {"b": 1}}])
def test_the_group_of_the_highest_weight_keeps_a_line(options, tmp_path):
    first, second = lines(50), [*lines(50, 1), LICENCE]
    with_copies = saved(tmp_path / "copies.jsonl", a=[*second, *first], b=second)
    without = saved(tmp_path / "without.jsonl", a=first, b=second)
    options = {"min_frequency": 0, **options}
    assert vocab(with_copies, skip_repeated_lines=True, **options) == vocab(without, **options)


def test_a_group_keeps_its_share_of_a_mix_however_often_it_repeats_itself(tmp_path):
    first, second, mix = lines(50), [line.upper() for line in lines(50, 1)], {"a": 3, "b": 2}
    with_copies = saved(tmp_path / "copies.jsonl", a=first * 5, b=second)
    without = saved(tmp_path / "without.jsonl", a=first, b=second)
    assert vocab(with_copies, skip_repeated_lines=True, mix=mix) == vocab(without, mix=mix)


def test_boilerplate_is_still_skipped_when_lines_must_be_forgotten(tmp_path, small_parts, monkeypatch):
    monkeypatch.setattr("tok.training.repeated_lines._MAX_ROWS", 40)
    corpus = saved(tmp_path / "a.jsonl", a=[f"{line}\n{LICENCE}" for line in lines(300)])
    record = tok.train(corpus, 300, skip_repeated_lines=True, val_frac=0).training
    assert record["repeated_lines"]["lines"] == 299
    assert any("too many distinct lines" in warning for warning in record["warnings"])


def test_a_stream_is_refused():
    with pytest.raises(tok.TokError, match="reads the corpus twice"):
        tok.train(iter(DOCUMENTS), 300, skip_repeated_lines=True)


LINES = strategies.sampled_from(["", "a" * 39, "a" * 40, "a" * 39 + "b", "é" * 20, "a" * 70, "b" + "a" * 69])
ENDED_LINES = strategies.tuples(LINES, strategies.sampled_from(["\n", "\r\n", ""])).map("".join)
TEXTS = strategies.lists(strategies.lists(ENDED_LINES, max_size=5).map("".join), max_size=4)


@given(TEXTS)
@pytest.mark.slow
def test_long_lines_are_found_and_told_apart(texts):
    expected = [line for text in texts for line in text.encode().splitlines(True) if len(line.rstrip()) >= 40]
    hashes, *places = LongLines.of(documents_of(texts))
    assert [texts[row].encode()[start:end] for row, start, end in zip(*places, strict=True)] == expected
    contents = [line.rstrip() for line in expected]
    assert len(set(contents)) == len(set(hashes)) == len(set(zip(contents, hashes, strict=True)))


def test_lines_that_training_saw_leave_the_held_out_text():
    fresh = lines(1)[0]
    texts = [f"{LICENCE}\n", f"a\n{LICENCE}\r\n{LICENCE}\n{fresh}\n{LICENCE}", LICENCE, f"{LICENCE}\n{LICENCE}\nb"]
    batch = Batch.of(documents_of(texts))
    batch = replace(batch, cuts=np.array([batch.cuts[0], 0, 0, batch.cuts[0]]))
    cleaned = DropSeenLines(LongLines.of(documents_of([LICENCE])).hashes)(batch)
    assert cleaned.split("train").documents.texts() == batch.split("train").documents.texts()
    assert cleaned.split("val").documents.texts() == [f"a\n{fresh}\n".encode(), b"b"]


def test_the_seen_lines_are_those_in_both_splits(tmp_path):
    texts = [f"{line}\n{LICENCE}" for line in lines(40)]
    corpus = split_corpus(saved(tmp_path / "a.jsonl", a=texts), SplitOptions(val_frac=0.5), WorkerOptions())
    assert DropSeenLines.of(corpus).hashes.tolist() == LongLines.of(documents_of([LICENCE])).hashes.tolist()


EDGES = strategies.lists(strategies.integers(0, 30), unique=True).map(
    lambda edges: sorted(edges)[: len(edges) // 2 * 2]
)


def spans_of(edges):
    return Spans(np.array(edges[::2], np.int64), np.array(edges[1::2], np.int64))


def bytes_in(spans):
    return [at for start, end in zip(*spans, strict=True) for at in range(start, end)]


@given(strategies.sets(strategies.integers(0, 30), min_size=2).map(sorted), EDGES, EDGES)
def test_cutting_spans_out_of_pretokens_agrees_with_sets(bounds, first, second):
    hidden = {*bytes_in(spans_of(first)), *bytes_in(spans_of(second))}
    pretokens = [set(range(bounds[number], bounds[number + 1])) for number in range(len(bounds) - 1)]
    overlapping, parts = spans_of(first).union(spans_of(second)).cut_out_of(np.array(bounds))
    assert overlapping.tolist() == [number for number, pretoken in enumerate(pretokens) if pretoken & hidden]
    assert bytes_in(parts) == sorted(at for pretoken in pretokens if pretoken & hidden for at in pretoken - hidden)
    assert not any(start < bound < end for start, end in zip(*parts, strict=True) for bound in bounds)
