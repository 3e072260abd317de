"""A large JSON Lines file is read in byte ranges, and its lines keep their numbers."""

import random

import pytest

import tok
from tok.corpus.plan import make_plan
from tok.pipeline import line_numbers
from tok.pipeline.diagnostics import Skip


def write_with_empty_rows(path, seed):
    """Returns the places of the empty rows."""
    chance = random.Random(seed)
    lines = [chance.choice(["", f'{{"text": "{"x" * chance.choice([1, 50, 3000])}"}}']) for _ in range(400)]
    empty = sorted(chance.sample(range(1, 401), 10))
    for number in empty:
        lines[number - 1] = '{"text": ""}'
    path.write_bytes(chance.choice(["\n", "\r\n"]).join(lines).encode())
    return [f"{path}, line {number}" for number in empty]


@pytest.mark.parametrize("threads", [1, 4])
def test_skipped_rows_have_their_true_lines(threads, tmp_path, small_parts):
    for seed in range(5):
        expected = write_with_empty_rows(path := tmp_path / "a.jsonl", seed)
        assert tok.count(path, "bytes", threads=threads).skipped.examples["empty document"] == expected


@pytest.mark.parametrize("seed", range(5))
def test_parts_may_be_read_in_any_order(seed, tmp_path, small_parts):
    expected = write_with_empty_rows(path := tmp_path / "a.jsonl", seed)
    parts = make_plan(tok.Corpus(path)).parts
    random.Random(seed).shuffle(parts)
    found = [row.place.brief for part in parts for row in part.rows() if isinstance(row, Skip)]
    assert sorted(found) == sorted(expected)


def test_only_an_error_is_worth_reading_a_huge_file_again(tmp_path, small_parts, monkeypatch):
    monkeypatch.setattr(line_numbers, "_SPARE_READING_BYTES", 0)
    (path := tmp_path / "a.jsonl").write_text('{"text": "x"}\n' * 1000)
    *_, last = make_plan(tok.Corpus(path)).parts[-1].documents()
    assert "after byte" in last.place.brief
    assert str(last.place) == f"{path}, line 1000"
    expected = write_with_empty_rows(path, 0)  # a whole pass has counted the lines on its way
    assert tok.count(path, "bytes", threads=1).skipped.examples["empty document"] == expected
