"""What is read, though perhaps not as its user expects, is said once with its total."""

import pytest

import tok
from tests import helpers
from tok.base import progress


class Heard(progress.Listener):
    def __init__(self):
        self.lines = []

    def note(self, message):
        self.lines.append(message)


def notes(verb, *arguments, **options):
    with progress.listening(heard := Heard()):
        verb(*arguments, **options)
    return [line.partition(" (first: ")[0] for line in heard.lines if "(first: " in line]


@pytest.fixture
def folder(tmp_path, small_parts):
    (tmp_path / "texts").mkdir()
    for number in range(5):
        text = f"line {number} of text\r\n" * 100 + ("--\rthe end" if number == 0 else "")
        (tmp_path / "texts" / f"{number}.txt").write_bytes(text.encode())
    return tmp_path / "texts"


def test_each_job_gives_each_note_once(folder, tmp_path, cluster):
    corpus = tok.Corpus(folder, separator="--", group_column="lang")
    expected = [
        "Files read as text, where --group-column has no effect: 5",
        "Line ends in CRLF or CR that were read as LF: 501",
        "Files in which --separator never matches: 4",
    ]
    assert notes(tok.train, corpus, 270) == expected
    assert notes(tok.export, corpus, "bytes", tmp_path / "a") == expected
    assert notes(tok.export, corpus, "bytes", tmp_path / "b", cluster=cluster.scheduler_address) == expected
    assert notes(tok.compare, corpus, "bytes") == notes(tok.compare, corpus, "bytes") == expected  # made, then stored
    assert tok.compare(corpus, "bytes").skipped.counts == {}


def test_prepare_counts_line_ends(folder, tmp_path):
    said = notes(tok.prepare, folder, tmp_path / "out", vocab_size=270)
    assert set(said) == {"Line ends in CRLF or CR that were read as LF: 501"}


def test_a_note_comes_before_the_last_document_that_is_taken(folder):
    assert len(notes(tok.compare, tok.Corpus(folder / "1.txt", separator="--", max_docs=1), "bytes")) == 2


def test_nothing_is_noted_where_nothing_happened(folder, tmp_path):
    assert notes(tok.compare, tok.Corpus(folder, keep_newlines=True, separator="of"), "bytes") == []
    for name in ("en.txt", "pl.txt"):
        (tmp_path / name).write_text("one line")
    assert notes(tok.compare, tok.Corpus(tmp_path / "*.txt"), "bytes", parallel="en") == []


def test_a_file_in_many_parts_counts_once(tmp_path, small_parts):
    corpus = tok.Corpus(helpers.write_jsonl(tmp_path / "a.jsonl", helpers.DOCUMENTS), separator="--")
    assert notes(tok.compare, corpus, "bytes") == ["Files read as jsonl, where --separator has no effect: 1"]


def test_quotes_taken_off_tab_separated_cells_are_counted(tmp_path):
    (tmp_path / "a.tsv").write_text('id\ttext\n1\t"Stop"\n2\tsaid "he"\n3\t"Go"\n')
    (said,) = notes(tok.compare, tmp_path / "a.tsv", "bytes")
    assert said.endswith("(--quoting none keeps them): 2")
