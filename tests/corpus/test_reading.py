import gzip
import json
import random

import pandas
import pytest
from hypothesis import given, settings, strategies

import tok
from tests import helpers, saving
from tests.helpers import DOCUMENTS, read, rows
from tok.api.corpora import as_corpus
from tok.corpus.plan import make_plan
from tok.corpus.preview import columns, preview

SOME = [*DOCUMENTS[::6], 'a "quoted", multi-\nline; cell\twith a tab']


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def utf16(data):
    return data.decode().encode("utf-16")


SAVED_FORMS = {
    "bom.jsonl": b"\xef\xbb\xbf" + saving.jsonl(SOME),
    "utf16.jsonl": utf16(saving.jsonl(SOME)),
    "crlf.JSONL": saving.jsonl(SOME).replace(b"\n", b"\r\n\r\n"),
    "utf16.json": utf16(saving.json_array(SOME)),
    "semicolons.CSV": b"\xef\xbb\xbf" + saving.table(SOME, ";"),
    "utf16.tsv": utf16(saving.table(SOME, "\t")),
    "title.csv": b"My corpus, exported today\r\n,\r\n" + saving.table(SOME) + b",\r\n\r\n",
    "case.csv": saving.table(SOME, header=("Id", " TEXT ")),
}


@pytest.mark.slow
def test_every_format_and_saved_form_gives_the_same_tokenizer_and_shards(tmp_path, small_parts):
    paths = [
        saving.save(tmp_path, name, wrapper, to(SOME))
        for name, to in saving.FORMATS.items()
        for wrapper in saving.WRAPPERS
    ]
    paths += [write(tmp_path, SAVED_FORMS) / name for name in SAVED_FORMS]
    files = {f"{number:03}.md": text.replace("\n", "\r\n").encode() for number, text in reversed(list(enumerate(SOME)))}
    paths += [
        write(tmp_path / "folder", files),
        write(tmp_path, {"texts.tgz": gzip.compress(saving.tarred(files))}) / "texts.tgz",
    ]
    separated = write(tmp_path, {"all.txt": "\n--\n".join(SOME)}) / "all.txt"
    options, results = {"val_frac": 0.2, "split_by": "hash"}, {}
    for corpus in [SOME, tok.Corpus(separated, separator=r"\n--\n"), *paths]:
        trained = tok.train(corpus, 330, **options)
        manifest = tok.export(corpus, trained, tmp_path / "out", shuffle=True, force=True, **options)
        results[str(corpus)[-40:]] = trained.sha256, *(file.sha256 for file in manifest.files)
    assert len(set(results.values())) == 1, results


@pytest.mark.parametrize("name", saving.FORMATS)
@settings(max_examples=30)
@given(
    documents=strategies.lists(
        strategies.text(min_size=1) | strategies.text('a",;\t\r\n \u2028', min_size=1), min_size=1, max_size=5
    )
)
@pytest.mark.slow
def test_any_text_reads_back(name, documents, tmp_path):
    assert read(saving.save(tmp_path, name, "", saving.FORMATS[name](documents))) == documents


@given(strategies.lists(strategies.text("ab\r\nż", min_size=1), min_size=1, max_size=5), strategies.integers(1, 9))
def test_chunk_edges_change_nothing(tmp_path, monkeypatch, documents, chunk):
    monkeypatch.setattr("tok.corpus.readers.records.CHUNK_BYTES", chunk + 3)
    write(
        tmp_path,
        {"a.txt": "<>|".join(documents), "a.json": saving.json_array(documents), "a.csv": saving.table(documents)},
    )
    assert read(tmp_path / "a.txt", separator="<>|", keep_newlines=True) == documents
    assert read(tmp_path / "a.json") == read(tmp_path / "a.csv") == documents


@given(strategies.lists(strategies.text(min_size=1, max_size=60), min_size=1, max_size=12), strategies.integers(1, 90))
def test_byte_ranges_read_each_line_once(tmp_path, monkeypatch, documents, size):
    monkeypatch.setattr("tok.corpus.plan.PART_BYTES", size)
    found = rows(saving.save(tmp_path, "a.jsonl", "", saving.jsonl(documents)))
    assert [(row.data.decode(), str(row.place).rsplit(" ")[-1]) for row in found] == [
        (d, str(n)) for n, d in enumerate(documents, 1)
    ]


@pytest.mark.parametrize("wrapper", saving.WRAPPERS)
@pytest.mark.slow
def test_damage_gives_a_result_or_a_message(wrapper, tmp_path, small_parts):
    dice, messages = random.Random(wrapper), []
    for name, to in {
        **saving.FORMATS,
        "a.txt": lambda texts: "\n".join(texts).encode(),
        "a.fa": lambda _: b">a\nACGT\n" * 9,
    }.items():
        path = saving.save(tmp_path, name, wrapper, to(SOME))
        whole = path.read_bytes()
        for attempt in range(12):
            at = dice.randrange(len(whole))
            path.write_bytes(whole[:at] + (dice.randbytes(3) + whole[at + 3 :] if attempt % 2 else b""))
            try:
                read(path, on_error="skip" if attempt % 3 == 0 else "stop")
            except tok.TokError as error:
                messages.append(path.name in str(error))
    assert len(messages) > 30
    assert all(messages)


def test_a_tar_cut_between_members_is_not_taken_for_whole(tmp_path):
    write(tmp_path, {"a.tar": saving.tarred({"a.txt": b"a", "b.txt": b"b"})[:1024]})
    with pytest.raises(tok.TokError, match="cut short"):
        read(tmp_path / "a.tar")


def test_a_large_compressed_tar_streams_in_stored_order(tmp_path, monkeypatch):
    monkeypatch.setattr("tok.corpus.sources.archives.SORTED_TAR_BYTES", 100)
    write(tmp_path, {"a.tgz": gzip.compress(saving.tarred({"b.txt": b"b", "a.txt": b"a"}))})
    assert read(tmp_path / "a.tgz") == ["b", "a"]


def test_folders_groups_and_what_is_skipped(tmp_path):
    files = {
        "pl/x/a.txt": "1",
        "en/b.md": "2",
        "top.en.txt": "3",
        ".git/c": "4",
        "logo.png": b"\x89\0",
        "en/empty.txt": "",
    }
    write(tmp_path / "d", files)
    write(tmp_path, {"d.zip": saving.zipped({f"d/{name}": data for name, data in files.items()})})
    for source in (tmp_path / "d", tmp_path / "d.zip", f"{tmp_path}/d/**"):
        assert [(row.data, row.group) for row in rows(source)] == [(b"2", "en"), (b"1", "pl"), (b"3", "top")]
    skipped = tok.compare(tmp_path / "d", "bytes").skipped
    assert skipped.counts == {"hidden file or folder": 1, "empty document": 1, "binary file": 1}
    assert skipped.examples["binary file"] == [str(tmp_path / "d" / "logo.png")]
    assert (
        read(tmp_path / "d", include="*.txt", exclude="pl")
        == read(tmp_path / "d.zip", include="*.txt", exclude="pl")
        == ["3"]
    )


def test_over_250_loose_files_make_one_group(tmp_path):
    assert {row.group for row in rows(write(tmp_path / "many", {f"{n}.txt": "x" for n in range(251)}))} == {"many"}


def test_text_is_neither_stripped_nor_otherwise_changed(tmp_path):
    write(
        tmp_path,
        {
            "a.txt": " a\r\nb\rc \n",
            "b.jsonl": '{"text": "a\\r\\nb\u2028c"}\n',
            "c.csv": "text\nnull\nNA\n007\n" + "x" * 10**6,
        },
    )
    assert read(tmp_path) == [" a\nb\nc \n", "a\r\nb\u2028c", "null", "NA", "007", "x" * 10**6]
    assert read(tmp_path / "a.txt", keep_newlines=True) == [" a\r\nb\rc \n"]


def test_an_older_encoding_is_named_and_never_guessed(tmp_path):
    path = write(tmp_path, {"old.txt": "zażółć".encode("cp1250")}) / "old.txt"
    with pytest.raises(tok.TokError, match=r"old\.txt: byte 2 .*encoding="):
        read(path)
    assert read(path, encoding="cp1250") == ["zażółć"]
    path.write_bytes("zażółć".encode("utf-32"))
    assert read(path, encoding="utf-32") == ["zażółć"]


@pytest.mark.parametrize(
    "bad", [rb'{"text": "a\ud83db"}', b'{"text": "cut', b'{"text": 7}', b'{"text": "\xbf"}', b"[" * 5000]
)
def test_a_bad_line_is_located_or_skipped_and_counted(bad, tmp_path, small_parts):
    path = write(tmp_path, {"a.jsonl": saving.jsonl(DOCUMENTS) + bad + b'\n{"text": "last", "score": NaN}'}) / "a.jsonl"
    with pytest.raises(tok.TokError, match=r'a\.jsonl, line 289: .*tok\.Corpus\(on_error="skip"\)'):
        read(path)
    manifest = tok.export(tok.Corpus(path, on_error="skip"), "bytes", tmp_path / "out", val_frac=0)
    assert (manifest.splits["train"].documents, manifest.skipped.counts) == (289, {"unreadable row": 1})


def test_columns(tmp_path):
    path = helpers.write_jsonl(
        tmp_path / "a.jsonl", [{"meta": {"body": "a", "lang": "pl"}}, {"meta": {"body": None, "lang": 1}}]
    )
    assert [(row.data, row.group) for row in rows(path, text_column="meta.body", group_column="Meta.Lang")] == [
        (b"a", "pl")
    ]
    assert columns(make_plan(tok.Corpus(path))) == ["meta.body", "meta.lang"]
    for source in (
        path,
        saving.save(tmp_path, "a.parquet", "", saving.parquet(["a"])),
        write(tmp_path, {"a.csv": "id;body\n1;a"}) / "a.csv",
    ):
        with pytest.raises(tok.TokError, match=r"no column 'nope'.*(meta\.body|text|id, body)"):
            read(source, text_column="nope")


def test_a_row_with_too_many_cells_is_not_cut_short(tmp_path):
    with pytest.raises(tok.TokError, match="line 2: the row has 3 cells"):
        read(write(tmp_path, {"a.csv": "id,text\n1,hello, world"}))


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("Text\nid,text\n1,hello\n2,bye\n", ["hello", "bye"]),
        ("A title\ntext\na, b\nc\n", ["a, b", "c"]),
        ('text,"id\nno"\nhello,1\n', ["hello"]),
        ('id, text\n1, "a, b"\n', ["a, b"]),
        ("text,\nhello,\n", ["hello"]),
        ("id,type,body\n1,text,hello\n2,image,cat\n", "no column 'text'.*id, type, body"),
        ('id,body\n1,"a\ntext\nb"\n2,c\n', "no column 'text'.*id, body"),
        ("id,text,\n1,hello, world\n", "3 cells"),
    ],
)
def test_finding_the_header(content, expected, tmp_path):
    path = write(tmp_path, {"a.csv": content}) / "a.csv"
    if isinstance(expected, list):
        assert read(path) == expected
    else:
        with pytest.raises(tok.TokError, match=expected):
            read(path)


def test_an_open_quote_counts_every_line_that_it_swallows(tmp_path):
    write(tmp_path, {"a.csv": 'id,text\n0,fine\n1,"oops\n' + "2,lost\n" * 9})
    assert tok.compare(tok.Corpus(tmp_path, on_error="skip"), "bytes").skipped.counts == {"unreadable line": 10}


def test_a_data_frame_is_read_by_rows_and_a_dict_is_refused():
    assert read(pandas.DataFrame({"text": ["a", None, "b"], "id": [1, 2, 3]})) == ["a", "b"]
    with pytest.raises(tok.TokError, match=r"not dict. Pick one entry, such as \['text'\]"):
        tok.Corpus({"text": ["a"]})


def test_fasta(tmp_path):
    path = write(tmp_path, {"a.fa.gz": gzip.compress(b">one x\r\nACgt\r\nAC\r\n\r\n>two\nGGG\n")}) / "a.fa.gz"
    assert read(path) == ["ACgtAC", "GGG"]
    assert read(path, uppercase=True, window=3) == ["ACG", "TAC", "GGG"]


def test_max_docs_counts_empty_rows_and_max_bytes_takes_whole_documents(tmp_path, corpus_file, small_parts):
    assert read(helpers.write_jsonl(tmp_path / "a.jsonl", ["a", "", "b", "c"]), max_docs=3) == ["a", "b"]
    assert read(corpus_file, max_docs=200) == read(iter(DOCUMENTS), max_docs=200) == DOCUMENTS[:200]
    assert read(helpers.write_jsonl(tmp_path / "a.jsonl", ["x" * 20, "a", "b"]), max_bytes=10) == ["a", "b"]
    sample = read(corpus_file, max_bytes="5k")
    assert 4000 < len("".join(sample).encode()) <= 5000
    assert sample == [document for document in DOCUMENTS if document in sample] != DOCUMENTS[: len(sample)]


def test_a_list_of_file_names_is_not_taken_for_text(corpus_file):
    with pytest.raises(tok.TokError, match=r"Corpus\(\*paths\)"):
        tok.Corpus([str(corpus_file)])
    assert read([corpus_file]) == DOCUMENTS


def test_sample_and_preview():
    seen = preview(make_plan(as_corpus("sample")))
    assert seen.groups.keys() == {"code", "prose"}
    assert seen.text_bytes == sum(len(row.data) for row in rows("sample")) > 2_000_000


def test_a_remote_folder():
    import fsspec

    fsspec.filesystem("memory").pipe({"/corpus/en/a.txt": b"one", "/corpus/pl/b.txt": b"two", "/corpus/.hidden": b"x"})
    assert [(row.data, row.group) for row in rows("memory://corpus")] == [(b"one", "en"), (b"two", "pl")]


@pytest.mark.slow
def test_training_from_a_data_set(tmp_path):
    (tmp_path / "stories").mkdir()
    helpers.write_jsonl(tmp_path / "stories" / "train.jsonl", DOCUMENTS)
    options = [
        "--dataset",
        tmp_path / "stories",
        "--preset",
        "bos-eos",
        "--val-frac",
        0,
        "--output-dir",
        tmp_path / "out",
    ]
    environment = helpers.environment(HF_HOME=tmp_path / "hf", HF_HUB_OFFLINE=1)
    done = helpers.run("train", *options, "--num-samples", 100, "--vocab-size", 400, env=environment)
    assert b"little fox" in done.stdout
    assert tok.load(tmp_path / "out").sha256 == tok.train(DOCUMENTS[:100], 400, preset="bos-eos", val_frac=0).sha256
    record = json.loads((tmp_path / "out" / "training.json").read_text())
    assert (record["corpus"]["options"]["max_docs"], record["special_ids"]["<eos>"]) == (100, 3)
    failed = helpers.run("train", *options, "--force", "--text-column", "story", ok=False, env=environment)
    assert b"from: text" in failed.stderr


def test_a_corpus_whose_rows_were_all_skipped_is_not_called_empty(tmp_path):
    (tmp_path / "rows.jsonl").write_text('{"text": ""}\n')
    with pytest.raises(tok.TokError, match=r"^No text is left of .*rows.jsonl\. Skipped: empty document: 1"):
        tok.train(tmp_path / "rows.jsonl", 300)
