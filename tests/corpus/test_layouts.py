"""Corpora of several kinds of file, and the layouts of parallel text."""

import gzip

import pytest

import tok
from tests import saving
from tests.helpers import read
from tok.app.logic import corpus_overview
from tok.corpus.plan import make_plan


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def test_columns_of_every_table_among_text_files(tmp_path):
    write(tmp_path, {"a.txt": "line\n" * 99, "b.csv": "id,body\n1,x\n", "c.csv": "body,lang\ny,en\n"})
    assert corpus_overview.column_names(tok.Corpus(tmp_path, separator="\n")) == ["id", "body", "lang"]
    assert corpus_overview.column_names(tok.Corpus(tmp_path / "a.txt")) == []


def test_examples_show_each_kind_of_file_by_its_own_name(tmp_path, small_parts):
    files = {f"{number:02}.txt": "word " * 500 for number in range(40)} | {"sub/z.csv": "text\nrow\n"}
    examples = corpus_overview.overview(tok.Corpus(write(tmp_path / ".upload-1", files))).preview.examples
    assert [label.partition(",")[0] for label, _ in examples] == ["00.txt", "sub/z.csv", "06.txt"]
    assert examples[1].document.data == b"row"


@pytest.mark.parametrize(
    "layout",
    [
        "{part}/{code}.{part}",
        "{code}/{part}.txt",
        "{part}/{code}/a.txt",
        "{part}.{code}",
        "{part}-v7.de-en.{code}",
        "{part}.{code}.txt",
        "{code}/{part}.{code}",
    ],
)
def test_parallel_layouts(layout, tmp_path):
    texts = {("en", "dev"): "a\n", ("en", "test"): "b\nc\n", ("de", "dev"): "aa\n", ("de", "test"): "bb\ncc\n"}
    files = {layout.format(code=code, part=part): text for (code, part), text in texts.items()}
    write(tmp_path, files | {"README.md": "about"})
    assert corpus_overview.overview(tok.Corpus(tmp_path)).languages == ["de", "en"]
    result = tok.compare(tmp_path, "bytes", parallel="en")
    assert {name: group.premium for name, group in result.results[0].groups.items()} == {"de": 2, "en": 1}
    assert sum(result.skipped.counts.values()) == 1


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["en/en.txt", "en/de.txt", "de/en.txt", "de/de.txt"], "by file name .* or by folder"),
        (["en/a.txt", "de/b.txt"], "No other group"),
        (["x.de-en.de", "x.de-en.en", "x.fr-en.en", "x.fr-en.fr"], "include="),
        (["x.de", "x.fr"], "not one of: de, fr"),
    ],
)
def test_unclear_layouts_are_refused(names, message, tmp_path):
    with pytest.raises(tok.TokError, match=message):
        tok.compare(write(tmp_path, dict.fromkeys(names, "a\n")), "bytes", parallel="en")


SENTENCES = {"en": ["One.", 'He said "two".', "Three."], "ru": ["Один.", "Он сказал «два».", "Три."]}


def save_sentences(path, sentences):
    path.parent.mkdir(exist_ok=True)
    format = path.name.split(".")[1]
    data = saving.FORMATS[f"a.{format}"](sentences) if format not in ("txt", "fa") else "\n".join(sentences).encode()
    path.write_bytes(gzip.compress(data) if path.suffix == ".gz" else data)


@pytest.mark.parametrize(
    "names",
    [
        *((f"en.{kind}", f"ru.{kind}") for kind in ("txt", "jsonl", "jsonl.gz", "parquet", "arrow", "csv", "fa")),
        ("en.txt", "ru.parquet"),
        ("en/test.jsonl.gz", "ru/test.txt"),
    ],
    ids=" ".join,
)
def test_premiums_do_not_depend_on_the_format(names, tmp_path):
    for name, sentences in zip(names, SENTENCES.values(), strict=True):
        save_sentences(tmp_path / name, sentences)
    (tmp_path / "metadata.tsv").write_text("topic\ncounting\n")
    [result] = tok.compare(tmp_path, "bytes", parallel="en").results
    english, russian = (len("".join(sentences).encode()) for sentences in SENTENCES.values())
    assert (result.documents, result.groups["ru"].premium) == (6, russian / english)


def test_parallel_tables_are_read_by_their_text_column(tmp_path):
    write(tmp_path, {"en.csv": 'line,topic\n"a\nb",x\nc,y\n', "de.csv": "line,topic\naaaaaa,x\ncc,y\n"})
    result = tok.compare(tok.Corpus(tmp_path, text_column="line", group_column="topic"), "bytes", parallel="en")
    assert {name: group.premium for name, group in result.results[0].groups.items()} == {"de": 2, "en": 1}
    assert "--group-column has no effect" in result.skipped.lines()[0]
    with pytest.raises(tok.TokError, match=r"text_column=\.\.\.\)` from: line, topic"):
        tok.compare(tmp_path, "bytes", parallel="en")


@pytest.mark.parametrize("ending", ["", "\n", "\n\n\n", "\n  \n", "\r\n\r\n"])
def test_blank_lines_at_the_end_do_not_shift_the_next_file(ending, tmp_path):
    files = {"en/a.txt": "a\nb\n", "en/b.txt": "c\n", "de/a.txt": f"aa\nbb{ending}", "de/b.txt": "cc\n"}
    plan = make_plan(tok.Corpus(write(tmp_path, files)), parallel="en")
    assert [(row.place.number, row.data) for row in plan.documents()][:3] == [(1, b"aa"), (2, b"bb"), (3, b"cc")]


@pytest.mark.parametrize("missing", ["null", '""'])
def test_a_sentence_that_one_language_lacks_is_left_out_of_all(missing, tmp_path):
    files = {"en/a.txt": "a\n", "en/b.txt": "a long one\nc\n", "de/a.txt": "aa\n"}
    files["de/b.jsonl"] = f'{{"text": {missing}}}\n{{"text": "cc"}}\n'
    result = tok.compare(write(tmp_path, files), "bytes", parallel="en")
    assert result.results[0].groups["de"].premium == 2
    assert result.skipped.examples["line that another group lacks"] == ["group en, line 2"]


def test_a_stray_nul_does_not_make_a_text_file_binary(tmp_path):
    text = "A sentence that a database exported.\0"
    write(tmp_path, {"a.txt": text, "b.csv": f"text\n{text}\n", "c.bin": text, "d.txt": "\0" * 100})
    assert read(tmp_path) == [text, text]
