"""What a table's reader works out, what it refuses to, and the options that say so."""

import csv
import io
import json

import pytest

import tok
from tests import helpers
from tests.helpers import read
from tok.app.jobs.command_lines import corpus_arguments
from tok.app.logic import saved
from tok.base.files import digest
from tok.corpus.plan import make_plan

SPOKEN = ['"Stop, he said', "Then a pause", 'and left"']


def table(folder, content, name="a.csv"):
    (folder / name).write_bytes(content.encode())
    return folder / name


@pytest.mark.parametrize("texts", [SPOKEN, SPOKEN[::2], ['"Stop," he said', "Fine"], ['"Never closed', "Fine"]])
@pytest.mark.parametrize("row", ["{}", "1\t{}", "{}\t1", "1\t{}\tx"])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_tsv_whose_quotes_are_text(texts, row, end, tmp_path):
    path = table(tmp_path, "".join(row.format(text) + end for text in ["text", *texts]), "a.tsv")
    with pytest.raises(tok.TokError, match=r'a\.tsv, line 2: .*quoting="none"'):
        read(path)
    assert read(path, quoting="none") == texts


def test_quotes_that_join_rows_or_cells_are_obeyed_only_when_that_is_said(tmp_path):
    path = table(tmp_path, 'id\ttext\n1\t"a\n2\tb"\n', "a.tsv")
    with pytest.raises(tok.TokError, match='quoting="double"'):
        read(path, on_error="skip")
    assert read(path, quoting="double") == ["a\n2\tb"]
    with pytest.raises(tok.TokError, match='quoting="double"'):
        read(table(tmp_path, 'text\tgloss\n"a\tb"\n', "a.tsv"))


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_a_tsv_that_is_plainly_quoted_needs_no_option(quoting, tmp_path):
    texts, file = ["two\nlines", 'say "no"', "a\ttab", '"a\nb\tc'], io.StringIO()
    writer = csv.writer(file, delimiter="\t", quoting=quoting, lineterminator="\n")
    writer.writerows([("id", "text"), *enumerate(texts)])
    assert read(table(tmp_path, file.getvalue(), "a.tsv")) == texts


@pytest.mark.parametrize(
    "content",
    [
        "id,body\n\n1,text\n2,other\n",
        "id,body\n\na,text\nb,other\n",
        "id, body\n\n1,text\n2,other\n",
        "id,body\na,text,more\nb,other\n",
        "id;body\na;b,text\nc;d,other\n",
        "body\nhello\ntext\nother\n",
        "body\n\ntext\nother\n",
        "body\nhello, text\nbye, now\n",
    ],
)
def test_a_row_of_data_is_not_taken_for_the_header(content, tmp_path):
    with pytest.raises(tok.TokError, match=r"no column 'text'.*skip_rows="):
        read(table(tmp_path, content))


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ('made,"today\n\nid,text\n1,a\n', {"skip_rows": 1}, ["a"]),
        ("x,y\n" * 300 + "id,text\n1,a\n", {"skip_rows": 300}, ["a"]),
        ("\n" * 300 + "id,text\n1,a\n", {}, ["a"]),
        ("text\nid,text\n1,a\n", {"skip_rows": 0}, ["id,text", "1,a"]),
        ("id:text\n1:a, b\n", {"delimiter": ":"}, ["a, b"]),
        ("a,text,b\ttext\n1,2,3\tc\n", {"delimiter": r"\t"}, ["c"]),
        ('id,text\n1,"a"\n', {"quoting": "none"}, ['"a"']),
    ],
    ids=["open quote", "long preamble", "blank lines", "none", "colon", "tab", "quotes"],
)
def test_options_say_what_is_not_worked_out(content, options, expected, tmp_path):
    assert read(table(tmp_path, content), **options) == expected


def test_lines_keep_their_numbers_below_skipped_rows(tmp_path):
    path = table(tmp_path, 'a,b\nc,d\n\nid,text\n1,"a\nb"\n2,c\n')
    assert [row.place.number for row in helpers.rows(path, skip_rows=2)] == [5, 7]
    assert tok.compare(tok.Corpus(path, skip_rows=2), "bytes").skipped.counts == {"line above the header": 2}


@pytest.mark.parametrize("options", [{"delimiter": ";;"}, {"delimiter": '"'}, {"skip_rows": -1}, {"quoting": "single"}])
def test_bad_values(options):
    with pytest.raises(tok.TokError, match=rf"Corpus\({next(iter(options))}=\.\.\.\)` (is|must)"):
        tok.Corpus("a.csv", **options)


def test_the_command_line_takes_the_options(tmp_path):
    options = {"delimiter": ":", "skip_rows": 1, "quoting": "none"}
    corpus = tok.Corpus(table(tmp_path, 'a:b\nid:text\n1:"a\n'), **options)
    saved.add_corpus("table", corpus, {})
    helpers.run("export", *corpus_arguments("table"), "-t", "bytes", "-o", tmp_path / "out", "--val-frac", 0)
    assert helpers.raw_documents(tmp_path / "out", tok.load("bytes")) == ['"a']
    assert json.loads((tmp_path / "out" / "manifest.json").read_text())["corpus"]["options"] == options


def test_the_options_change_a_fingerprint_only_when_set(tmp_path):
    path = table(tmp_path, "text\na\n")
    stored = {
        **{"text_column": "text", "group_column": None, "separator": None, "encoding": "utf-8", "keep_newlines": False},
        **{"read_as": None, "max_docs": None, "max_bytes": None, "include": (), "exclude": (), "uppercase": False},
        **{"window": None, "on_error": "stop", "dataset": None, "dataset_config": None, "dataset_split": "train"},
    }
    files = digest([(str(path), path.stat().st_size, str(path.stat().st_mtime_ns))])
    assert make_plan(tok.Corpus(path)).fingerprint == digest(files, ["a"], stored, None, None)
    variants = [{}, {"delimiter": ","}, {"skip_rows": 0}, {"quoting": "none"}]
    assert len({make_plan(tok.Corpus(path, **options)).fingerprint for options in variants}) == 4
