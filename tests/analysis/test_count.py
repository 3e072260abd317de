import json
import math
import random
import shutil
import subprocess
import sys
from collections import Counter
from dataclasses import astuple
from pathlib import Path

import numpy as np
import pytest
import tokenizers

import tok
from tests import helpers, saving
from tests.helpers import DOCUMENTS
from tok.analysis.count.lengths import Fit, Lengths


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def counted_files(folder, *sources, **options):
    [result] = tok.count(tok.Corpus(*sources or [folder]), "bytes", **options).results
    return {Path(each.path).relative_to(folder).as_posix(): each.tokens for each in result.files}


@pytest.mark.parametrize("small_bytes", [0, 10**6])
def test_counts_and_lengths_are_the_librarys(tiny, corpus_file, small_parts, small_bytes, monkeypatch):
    monkeypatch.setattr("tok.tokenizer.fast.lazy_encoder.SMALL_BYTES", small_bytes)
    library = tokenizers.Tokenizer.from_str(tiny.backend.data.decode())
    library = library.compile() if hasattr(library, "compile") else library
    lengths = [len(library.encode(text).ids) for text in DOCUMENTS]
    [counted] = tok.count(corpus_file, tiny, seq_len=20).results
    assert (counted.tokens, counted.documents) == (sum(lengths), len(lengths))
    assert list(astuple(counted.lengths)[:4]) == list(np.percentile(lengths, [50, 90, 99, 100], method="inverted_cdf"))
    assert counted.fit.tokens_cut == sum(max(0, length - 20) for length in lengths) > 0
    for _ in ("measured", "stored"):
        [compared] = tok.compare(corpus_file, tiny, seq_len=20).results
        assert (compared.lengths, compared.fit) == (counted.lengths, counted.fit)


def test_counts_are_tiktokens():
    import tiktoken

    [result] = tok.count("parallel-sample", helpers.real("cl100k_base")).results
    encode = tiktoken.get_encoding("cl100k_base").encode_ordinary
    expected = Counter({name: len(encode(text)) for name, text in helpers.LANGUAGES.items()})
    assert [(Path(each.path).stem, each.tokens) for each in result.files] == expected.most_common()


@pytest.mark.parametrize("seed", range(20))
def test_fit_and_histogram_are_those_of_one_document_at_a_time(seed):
    chance = random.Random(seed)
    lengths, size = [chance.randint(1, 5 + 4 * seed) for _ in range(200)], chance.randint(8, 64)
    kept, rooms = sorted((min(length, size) for length in lengths), reverse=True), []
    for length in kept:
        if fitting := [room for room in rooms if room >= length]:
            rooms[rooms.index(min(fitting))] -= length
        else:
            rooms.append(size - length)
    fit = Fit.of(Counter(lengths), size)
    assert (fit.documents_cut, fit.sequences_packed) == (sum(length > size for length in lengths), len(rooms))
    assert math.isclose(fit.padding, sum(size - length for length in kept) / (200 * size))
    assert math.isclose(fit.padding_packed, sum(rooms) / (len(rooms) * size), abs_tol=1e-12)
    bins = Lengths.of(Counter(lengths)).histogram
    assert [each.documents for each in bins] == [sum(b.least <= n <= b.most for n in lengths) for b in bins]
    assert sum(each.documents for each in bins) == 200


@pytest.mark.skipif(not shutil.which("git"), reason="git is the oracle")
def test_gitignore_is_read_as_git_reads_it(tmp_path):
    names = "a.py a.log keep.log top.txt src/top.txt src/b.log src/c.tmp src/deep/c.tmp build/x.py build/keep.log"
    write(tmp_path, dict.fromkeys([*names.split(), "logs/a.txt", "logs/b.txt", "src/build"], "text"))
    rules = "*.log\n!keep.log\n/top.txt\nbuild/\nlogs/**\n!logs/b.txt\na.py\\\n!\n[z-a]\n[\nx\fa.py\n"
    write(tmp_path, {".gitignore": rules, "src/.gitignore": "!b.log\n/c.tmp\n"})
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    listed = subprocess.check_output(["git", "ls-files", "-o", "--exclude-standard"], cwd=tmp_path, text=True)
    wanted = {name for name in listed.split() if ".gitignore" not in name}
    assert counted_files(tmp_path).keys() == counted_files(tmp_path, tmp_path / "**").keys() == wanted
    assert counted_files(tmp_path, tmp_path / "src").keys() == {name for name in wanted if name.startswith("src")}
    assert "build/x.py" in counted_files(tmp_path, tmp_path / "build")
    assert len(counted_files(tmp_path, no_gitignore=True)) == 13


def test_a_repositorys_settings_are_text_and_its_tables_are_rows(tmp_path):
    write(tmp_path, {"a.py": "pass", "package.json": '{"name": "x"}', "rows.csv": "id,text\n1,hello\n"})
    assert counted_files(tmp_path) == {"package.json": 13, "rows.csv": 5, "a.py": 4}
    write(tmp_path, {"labels.json": '{"text": "Text", "save": "Save"}'})
    assert counted_files(tmp_path)["labels.json"] == 32
    assert counted_files(tmp_path, tmp_path / "a.py", tmp_path / "package.json") == {"package.json": 13, "a.py": 4}


UNREADABLE = {
    "old.c": ("/* café */".encode("latin-1"), "byte 6 is not valid utf-8"),
    "events.jsonl": (b'{"body": "x"}\n' * 500, "no column 'text'"),
    "table.parquet": (b"PAR1 cut short", "damaged"),
    "broken.zip": (b"PK cut short", "damaged"),
    "broken.txt.gz": (b"not gzip", "damaged"),
    "windows.txt": ("some text".encode("utf-16-le"), "--encoding utf-16-le"),
    "page.html": ("<p>Привет, мир</p>".encode("utf-16-be"), "--encoding utf-16-be"),
    "wide.c": ("int a;".encode("utf-32-le"), "--encoding utf-32-le"),
    "marked.srt": ("\ufeffsome text".encode("utf-32-be"), "--encoding utf-32"),
    "rows.jsonl": (b'{"text": ""}\n{"text": \n', "line 2"),
}


@pytest.mark.parametrize("name", UNREADABLE)
def test_an_unreadable_file_is_listed_and_fails_a_limit(name, tmp_path, small_parts):
    data, cause = UNREADABLE[name]
    write(tmp_path, {"a.py": "pass"})
    (tmp_path / name).write_bytes(data)
    count = tok.count(tmp_path, "bytes", limit=100)
    assert (count.results[0].tokens, count.is_complete, count.over_limit) == (4, False, ["bytes"])
    [line] = count.unread(10)
    assert line.startswith(str(tmp_path / name))
    assert cause in line
    assert line in helpers.run("count", tmp_path, "-t", "bytes").stdout.decode()
    assert b"could not be read" in helpers.run("count", tmp_path, "-t", "bytes", "--limit", 100, ok=False).stderr
    helpers.run("count", tmp_path, "-t", "bytes", "--limit", 100, "--exclude", name)
    with pytest.raises(tok.TokError):
        tok.count(tmp_path / name, "bytes")


@pytest.mark.parametrize(
    "data",
    [
        pytest.param(bytes.fromhex("789c4bcac94f523065c8c9cc4b05141e0b"), id="compressed, with no NUL"),
        pytest.param(bytes(number for low in range(256) for number in (low, 0)), id="16-bit numbers"),
        pytest.param(bytes(number for low in range(256) for number in (low, 0, 0, 0)), id="32-bit numbers"),
        pytest.param(bytes(64), id="zeros"),
    ],
)
def test_a_binary_file_does_not_fail_a_limit(data, tmp_path):
    write(tmp_path, {"a.py": "pass"})
    (tmp_path / "object").write_bytes(data)
    count = tok.count(tmp_path, "bytes", limit=100)
    assert (count.skipped.counts, count.over_limit) == ({"binary file": 1}, [])


def test_every_unreadable_file_is_listed_also_in_an_archive(tmp_path):
    files = {f"{number}.c": b"caf\xe9" for number in range(30)}
    (path := tmp_path / "code.zip").write_bytes(saving.zipped(files | {"a.py": b"pass"}))
    count = tok.count(path, "bytes")
    assert (count.results[0].tokens, len(count.unread(100)), count.unread(10)[-1]) == (4, 30, "and 20 more")


def test_a_folder_of_tables_or_of_nothing_readable_stops_the_count(tmp_path):
    write(tmp_path, {"data/a.jsonl": '{"text": "x"}\n', "data/b.jsonl": '{"body": "x"}\n', "old/.keep": ""})
    with pytest.raises(tok.TokError, match="text_column="):
        tok.count(tmp_path / "data", "bytes")
    (tmp_path / "old" / "a.txt").write_bytes(b"caf\xe9")
    with pytest.raises(tok.TokError, match="encoding="):
        tok.count(tmp_path / "old", "bytes")


@pytest.mark.parametrize("body", [b"%\xe2\xe3\xcf\xd3\n", b"1 0 obj\n"])
def test_a_pdf_is_binary_even_with_no_nul(body, tmp_path):
    write(tmp_path, {"a.py": "pass"})
    (tmp_path / "paper.pdf").write_bytes(b"%PDF-1.4\n" + body * 2000)
    count = tok.count(tmp_path, "bytes", limit=4)
    assert (count.results[0].tokens, count.over_limit, count.skipped.counts) == (4, [], {"binary file": 1})
    with pytest.raises(tok.TokError, match="is a PDF"):
        tok.count(tmp_path / "paper.pdf", "bytes")


@pytest.mark.parametrize("rows", [[{"text": "hello"}] * 2, [{"id": 1, "text": "long " * 9000}]], ids=["short", "long"])
@pytest.mark.slow
def test_piped_json_lines_count_as_their_file_does(rows):
    data = "".join(f"{json.dumps(row)}\n" for row in rows).encode()
    for options, tokens in (([], sum(len(row["text"]) for row in rows)), (["--read-as", "text"], len(data))):
        assert helpers.run_json("count", "-", "-t", "bytes", *options, input=data)["results"][0]["tokens"] == tokens


def test_a_chat_is_counted_as_its_template_prints_it(tmp_path):
    write(tmp_path, {"chat.jinja": "{% for m in messages %}{{ m.role }}: {{ m.content }};{% endfor %}"})
    rows = [{"messages": [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]}]
    [result] = tok.count(rows, "bytes", chat=True, chat_template=tmp_path / "chat.jinja").results
    assert result.tokens == len("user: Hi;assistant: Hello;")


def test_the_limit_decides_the_exit_status(tmp_path):
    write(tmp_path, {"a.txt": "12345"})
    assert helpers.cli("count", tmp_path, "-t", "bytes", "--limit", 5)[0] == 0
    failed = helpers.run("count", tmp_path, "-t", "b=bytes", "--limit", 4, "--json", ok=False)
    assert json.loads(failed.stdout)["over_limit"] == ["b"]


def test_a_small_input_loads_no_kernels(tiny, tmp_path):
    rows, folder = helpers.write_jsonl(tmp_path / "rows.jsonl", DOCUMENTS * 4), tiny.save(tmp_path / "tiny")
    script = "import sys, tok; tok.count(*sys.argv[1:]); assert 'numba' not in sys.modules"
    subprocess.run([sys.executable, "-c", script, rows, folder], check=True)


def test_a_short_name_yields_to_a_path(tiny, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tiny.save("lr=bytes")
    assert [tok.load(name).vocab_size for name in ("lr=bytes", "lr=bytes@300", "a=lr=bytes@300")] == [900, 300, 300]
    assert [each.tokenizer for each in tok.compare(DOCUMENTS, ["a=lr=bytes", "b=bytes"]).results] == ["a", "b"]


def test_encode_shows_each_tokens_text():
    assert helpers.run("encode", "-t", "bytes", "--text", "a b", "--tokens").stdout.decode() == "97\ta\n32\t␣\n98\tb\n"


@pytest.mark.parametrize("merge", [5, ["a", "b", "c"]])
def test_a_malformed_merge_is_refused_in_a_small_count_too(merge, tiny, tmp_path):
    spec = json.loads(tiny.backend.data)
    spec["model"]["merges"].append(merge)
    write(tmp_path, {"broken.json": json.dumps(spec)})
    with pytest.raises(tok.TokError, match="cannot load"):
        tok.count(["the cat"], tmp_path / "broken.json")


@pytest.mark.parametrize(("sample", "file"), [("parallel-sample", "eng_Latn.txt"), ("sample", "prose.jsonl")])
def test_the_files_of_a_sample_are_printed_under_its_name(sample, file):
    count = tok.count(tok.Corpus(sample, include=file, max_docs=1), "bytes")
    assert str(count).splitlines()[1].split()[0] == f"{sample}/{file}"
    assert Path(count.results[0].files[0].path).is_file()
