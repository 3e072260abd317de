"""Compressed and archived files give every document or an error."""

import bz2
import gzip
import io
import lzma
import random
import sys
import zipfile

import pyarrow.ipc
import pytest

import tok
from tests import saving
from tests.helpers import DOCUMENTS, read

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

SOME = DOCUMENTS[:12]
FIRST, SECOND = saving.jsonl(SOME[:6]), saving.jsonl(SOME[6:])
MEMBERS = {"a.jsonl": FIRST, "b.jsonl": SECOND}
COMPRESSIONS = {
    "gz": lambda data: gzip.compress(data, mtime=0),
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": lambda data: zstd.compress(data, options={zstd.CompressionParameter.checksum_flag: 1}),
}


def written(path, data):
    path.write_bytes(data)
    return path


def zipped(files, method):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name), data, method)
    return file.getvalue()


def forms():
    """By file name, the pieces that are joined to make it."""
    arrow = saving.arrow(SOME, pyarrow.ipc.new_stream)
    for extension, compress in COMPRESSIONS.items():
        streams = [compress(FIRST), compress(SECOND)]
        yield f"one.jsonl.{extension}", [compress(FIRST + SECOND)]
        yield f"two.jsonl.{extension}", streams
        yield f"a.arrow.{extension}", [compress(arrow)]
        yield f"one.tar.{extension}", [compress(saving.tarred(MEMBERS))]
        yield f"two.tar.{extension}", [compress(saving.tarred({name: data})) for name, data in MEMBERS.items()]
        yield f"{extension}-inside.tar", [saving.tarred({f"a.jsonl.{extension}": b"".join(streams)})]
        yield f"{extension}-inside.zip", [saving.zipped({f"a.jsonl.{extension}": b"".join(streams)})]
    for method in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA):
        yield f"method-{method}.zip", [zipped(MEMBERS, method)]


FORMS = dict(forms())


def flipped(data, at, bits):
    return data[:at] + bytes([data[at] ^ bits]) + data[at + 1 :]


def outcome(path, data):
    try:
        return read(written(path, data))
    except tok.TokError as error:
        return "refused" if path.name in str(error) else error


@pytest.mark.parametrize("name", FORMS)
@pytest.mark.slow
def test_a_cut_or_a_flipped_byte_gives_every_document_or_an_error(name, tmp_path, monkeypatch):
    dice, path, whole = random.Random(name), tmp_path / name, b"".join(FORMS[name])
    between = len(FORMS[name][0])
    assert outcome(path, whole) == SOME
    # Headers, checksums and directories lie at the ends of streams.
    edges = {*range(12), *range(between - 12, between + 12), *range(len(whole) - 130, len(whole))}
    refused = 0
    for at in sorted({*dice.sample(range(len(whole)), 60), *edges} & {*range(len(whole))}):
        monkeypatch.setattr("tok.corpus.sources.archives.SORTED_TAR_BYTES", dice.choice([100, 10**6]))
        cut = outcome(path, whole[:at])
        assert cut == SOME[:6] if at == between else cut in (SOME, "refused"), at  # the first stream is a whole file
        assert outcome(path, flipped(whole, at, 1 << dice.randrange(8))) in (SOME, "refused"), at
        refused += cut == "refused"
    assert refused > 10


@pytest.mark.parametrize(
    ("name", "whole"),
    [("a.tar", saving.tarred(MEMBERS)), ("a.jsonl.zst", zstd.compress(FIRST + SECOND))],
    ids=["tar", "zstd"],
)
def test_without_a_checksum_a_cut_still_shows(name, whole, tmp_path):
    for at in range(0, len(whole), 64):
        assert outcome(tmp_path / name, whole[:at]) in (SOME, "refused")


@pytest.mark.parametrize("extension", COMPRESSIONS)
@pytest.mark.parametrize("padding", [4, 200_000])
def test_nuls_may_follow_each_stream(extension, padding, tmp_path):
    data = b"".join(COMPRESSIONS[extension](piece) + bytes(padding) for piece in (FIRST, b"", SECOND))
    name = f"a.jsonl.{extension}"
    for file, content in ((name, data), ("a.zip", saving.zipped({name: data})), ("a.tar", saving.tarred({name: data}))):
        assert read(written(tmp_path / file, content)) == SOME


@pytest.mark.parametrize("extension", COMPRESSIONS)
@pytest.mark.slow
def test_streams_larger_and_smaller_than_a_buffer(extension, tmp_path):
    text = random.Random(0).randbytes(100_000).hex() + "a" * 1_200_000
    data = text.encode("utf-16")
    streams = map(COMPRESSIONS[extension], (data[:1], data[1:]))
    assert read(written(tmp_path / f"a.txt.{extension}", b"".join(streams))) == [text]


def test_zstd_with_the_longest_window_and_a_skippable_frame(tmp_path):
    compressor = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 31})
    data = compressor.compress(FIRST) + compressor.flush() + b"\x50\x2a\x4d\x18\2\0\0\0hi" + zstd.compress(SECOND)
    assert read(written(tmp_path / "a.jsonl.zst", data)) == SOME


def test_the_checksum_after_the_end_of_a_streamed_tar_is_compared(tmp_path, monkeypatch):
    monkeypatch.setattr("tok.corpus.sources.archives.SORTED_TAR_BYTES", 100)
    data = gzip.compress(saving.tarred({"a.txt": b"text"}) + bytes(3_000_000), 0)
    assert outcome(tmp_path / "a.tgz", data) == ["text"]
    assert outcome(tmp_path / "a.tgz", data.replace(b"text", b"test")) == "refused"


@pytest.mark.parametrize("sorted_bytes", [100, 10**6], ids=["streamed", "held"])
@pytest.mark.parametrize("size", [1, 300, 511])
def test_after_a_tars_end_part_of_a_block_may_be_padding_but_no_header(size, sorted_bytes, tmp_path, monkeypatch):
    monkeypatch.setattr("tok.corpus.sources.archives.SORTED_TAR_BYTES", sorted_bytes)
    whole = saving.tarred(MEMBERS)
    for name, compress in (("a.tar", bytes), ("a.tgz", gzip.compress)):
        assert outcome(tmp_path / name, compress(whole + bytes(size))) == SOME
        assert outcome(tmp_path / name, compress(whole + whole[:size])) == "refused"


def test_joined_tars_are_all_read_and_a_blank_header_is_no_end(tmp_path):
    assert outcome(tmp_path / "a.tar", saving.tarred({"a.jsonl": FIRST}) + saving.tarred({"b.jsonl": SECOND})) == SOME
    data = saving.tarred({"a.txt": b"a", "b.txt": b"b"})
    assert outcome(tmp_path / "a.tar", data[:1024] + bytes(512) + data[1536:]) == "refused"


def test_a_zip_whose_directory_leaves_members_out(tmp_path):
    path, data = tmp_path / "a.zip", saving.zipped(MEMBERS)
    assert outcome(path, saving.zipped({"c.txt": b"c"}) + data) == "refused"
    assert outcome(path, flipped(data, data.index(b"PK\1\2") + 33, 1)) == "refused"  # the length of a comment
    assert outcome(path, flipped(data, data.rindex(b"a.jsonl") + 6, ord("l") ^ ord("/"))) == "refused"


def test_damage_that_makes_a_member_look_binary(tmp_path):
    data = zipped({"a.txt": b"x" + b"text" * 50_000, "b.txt": b"b"}, zipfile.ZIP_STORED)
    assert outcome(tmp_path / "a.zip", data.replace(b"xtext", b"\0text")) == "refused"


def test_arrow_streams_are_read_to_the_last_end_marker(tmp_path):
    first, second = (saving.arrow(half, pyarrow.ipc.new_stream) for half in (SOME[:6], SOME[6:]))
    assert outcome(tmp_path / "a.arrow", first + second) == SOME
    assert outcome(tmp_path / "a.arrow", first[:-8]) == "refused"
