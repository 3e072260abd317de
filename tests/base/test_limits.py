"""Each stated limit at its real value, in a process whose memory and CPU time are capped."""

import gzip
import resource
import zipfile

import pytest

from tests import helpers
from tok.base import limits

pytestmark = pytest.mark.slow


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (2 * 10**9, 2 * 10**9))
    resource.setrlimit(resource.RLIMIT_CPU, (60, 60))


def refusal(*arguments):
    return helpers.run(*arguments, ok=False, preexec_fn=capped).stderr.decode()


def export(path, *options):
    return refusal("export", path, "-t", "bytes", "-o", path.parent / "out", "--threads", 1, *options)


def sparse(path, size, head=b""):
    with path.open("wb") as file:
        file.write(head)
        file.truncate(size)
    return path


@pytest.mark.parametrize(
    ("name", "head"),
    [("a.txt", b"a"), ("a.jsonl", b'{"text": "' + b"a" * 9000), ("a.csv", b"text\n" + b"a" * 9000)],
    ids=["text", "jsonl", "csv"],
)
def test_a_document(name, head, tmp_path):
    assert "more than 500 MB" in export(sparse(tmp_path / name, 20 * limits.DOCUMENT_BYTES, head))


@pytest.mark.parametrize("name", ["a.jsonl", "a.json"])
def test_json_nesting(name, tmp_path):
    (tmp_path / name).write_text('{"text":' * 200_000 if name == "a.jsonl" else "[" * 200_000)
    assert "nested too deeply" in export(tmp_path / name)


def test_expansion(tmp_path):
    (tmp_path / "a.txt.gz").write_bytes(gzip.compress(b"a" * 10**7) * 100)
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(tmp_path / "a.txt.gz", "a.txt.gz")
    assert "500 times its size" in export(tmp_path / "a.txt.gz", "--window", "1M")
    assert "500 times its size" in export(tmp_path / "a.zip")


def test_a_tokenizer_file(tmp_path):
    assert "over 200 MB" in refusal("check", sparse(tmp_path / "tokenizer.json", 10**10, b"{"))


def test_a_vocabulary(tmp_path):
    (tmp_path / "t.json").write_text('{"model": {"type": "BPE", "vocab": {"a": 4000000000}, "merges": []}}')
    assert "2,000,000" in refusal("check", tmp_path / "t.json")
    assert "2,000,000" in refusal("train", "sample", "--vocab-size", "4G")


def test_a_regular_expression():
    assert "more than 2 seconds" in refusal("train", "sample", "--pattern", "(a|aa)+b|(a+)+$")


def test_groups(tmp_path):
    path = helpers.write_jsonl(tmp_path / "a.jsonl", [{"text": "a", "id": number} for number in range(40_000)])
    assert "more than 1,000 groups" in refusal("compare", path, "-t", "bytes", "--group-column", "id", "--threads", 1)
