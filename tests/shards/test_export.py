import csv
import gzip
import json
import pickle
import struct

import numpy as np
import pyarrow.parquet
import pytest

import tok
from tests import helpers
from tests.helpers import DOCUMENTS, raw_documents, real, shard_bytes
from tok.shards.formats import FORMATS, megatron
from tok.tokenizer.tokenizer_json.building import added_token


def read_llmc(path, dtype):
    header = np.fromfile(path, "<i4", 256)
    ids = np.fromfile(path, dtype, offset=1024)
    assert header.tolist() == [*{"uint16": (20240520, 1), "uint32": (20240801, 7)}[dtype], len(ids), *[0] * 253]
    return ids


def read_olmo(path, dtype):
    ids, spans = (
        np.fromfile(path, dtype),
        csv.reader(gzip.decompress(path.with_suffix(".csv.gz").read_bytes()).decode().split()),
    )
    assert [int(end) for _, end in spans] == document_ends(ids)
    return ids


def document_ends(ids):
    return (np.flatnonzero(ids == ids[-1]) + 1).tolist()


def read_datatrove(path, dtype):
    ids = np.fromfile(path, dtype)
    assert np.fromfile(f"{path}.index", "<u8").tolist() == document_ends(ids)
    return ids


def read_megatron(path, dtype):
    ids, index = np.fromfile(path, dtype), path.with_suffix(".idx").read_bytes()
    code, documents = struct.unpack_from("<BQ", index, 17)
    assert code == {"uint16": 8, "int32": 4}[dtype]
    assert np.frombuffer(index, "<i4", documents, 34).cumsum().tolist() == document_ends(ids)
    return ids


READERS = {
    "datatrove": read_datatrove,
    "megatron": read_megatron,
    "llmc": read_llmc,
    "olmo": read_olmo,
    "npy": lambda path, dtype: np.load(path),
    "parquet": lambda path, dtype: np.concatenate(pyarrow.parquet.read_table(path)["input_ids"].to_pylist()),
    "arrow": lambda path, dtype: np.concatenate(pyarrow.ipc.open_stream(path).read_all()["input_ids"].to_pylist()),
}


@pytest.mark.parametrize("width", ["narrow", "wide"])
@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.slow
def test_every_format_holds_the_documents(format, width, tiny, wide, corpus_file, tmp_path, small_parts, monkeypatch):
    monkeypatch.setattr("tok.shards.runs.CHUNK_TOKENS", 300)
    tokenizer, options = tiny if width == "narrow" else wide, {} if format == "nanogpt" else {"shard_tokens": 1500}
    if (format, width) == ("nanogpt", "wide"):
        with pytest.raises(tok.TokError, match="uint16 only"):
            tok.export(corpus_file, tokenizer, tmp_path, format=format)
        return
    manifest = tok.export(corpus_file, tokenizer, tmp_path / "two", format=format, val_frac=0, threads=2, **options)
    ids = np.concatenate(
        [READERS.get(format, np.fromfile)(tmp_path / "two" / file.path, manifest.dtype) for file in manifest.files]
    )
    mark, rows = [0 if width == "narrow" else 70000], tokenizer.encode_batch(DOCUMENTS)
    assert ids.tolist() == [i for row in rows for i in (mark + row if format in ("raw", "llmc", "npy") else row + mark)]
    assert tok.verify(tmp_path / "two").ok
    assert (len(manifest.files) > 1) == (format != "nanogpt")
    assert np.dtype(manifest.dtype).itemsize == (2 if width == "narrow" and format not in ("parquet", "arrow") else 4)

    found = tok.inspect(tmp_path / "two", doc=200)
    assert (found.format, found.tokens, found.documents, found.document.text) == (format, len(ids), 288, DOCUMENTS[200])
    assert (found.lengths.min, found.lengths.max) == (min(map(len, rows)) + 1, max(map(len, rows)) + 1)

    two = shard_bytes(tmp_path / "two")
    tok.export(["other"], tokenizer, tmp_path / "two", format=format, val_frac=0, force=True)
    assert shard_bytes(tmp_path / "two") != two
    tok.export(corpus_file, tokenizer, tmp_path / "two", format=format, val_frac=0, threads=1, force=True, **options)
    assert shard_bytes(tmp_path / "two") == two

    (tmp_path / "two" / "manifest.json").unlink()  # now they are someone else's
    foreign = tok.inspect(
        tmp_path / "two" / "shards", tokenizer, doc=287, dtype=manifest.dtype if format == "raw" else None
    )
    assert (foreign.format, foreign.dtype, foreign.documents, foreign.document.text) == (
        format,
        manifest.dtype,
        288,
        DOCUMENTS[-1],
    )


def test_raw_shards_are_exactly_as_long_as_asked(tiny, corpus_file, tmp_path):
    manifest = tok.export(corpus_file, tiny, tmp_path, shard_tokens="1k", prefix="p", val_frac=0.1)
    train = [file for file in manifest.files if file.split == "train"]
    assert {file.tokens for file in train[:-1]} == {1000}
    assert (train[1].path, manifest.files[-1].path) == ("shards/p_train_000001.bin", "shards/p_val_000000.bin")
    assert sorted(raw_documents(tmp_path, tiny) + raw_documents(tmp_path, tiny, "val")) == sorted(DOCUMENTS)
    assert tok.load(tmp_path).sha256 == tiny.sha256


def test_trainers_own_rules(tiny, corpus_file, tmp_path):
    tok.export(corpus_file, tiny, tmp_path / "n", format="nanogpt", val_frac=0.1)
    assert sorted(path.name for path in (tmp_path / "n" / "shards").iterdir()) == ["meta.pkl", "train.bin", "val.bin"]
    assert pickle.loads((tmp_path / "n" / "shards" / "meta.pkl").read_bytes()) == {"vocab_size": 900}
    assert [len(FORMATS["megatron"].cuts(tokens, None)) + 1 for tokens in (10**6, 5 * 10**9, 10**13)] == [1, 5, 64]
    assert list(FORMATS["llmc"].cuts(2003, 1000)) == [1000, 1502]
    for options, cause in (
        ({"format": "llmc", "shard_tokens": "2G"}, "`shard_tokens`"),
        ({"format": "npy", "prefix": "pretrain"}, "prefix"),
        ({"prefix": "../x"}, "prefix"),
        ({"format": "x"}, "format"),
    ):
        with pytest.raises(tok.TokError, match=cause):
            tok.export(corpus_file, tiny, tmp_path / "refused", **options)


def test_a_megatron_index_past_4_gib():
    index = b"".join(megatron.index(np.full(4, 2**30, np.int32), np.dtype("<i4")))
    assert struct.unpack("<9sQBQQ4i4q5q", index) == (
        b"MMIDIDX\0\0",
        1,
        4,
        4,
        5,
        *[2**30] * 4,
        0,
        2**32,
        2**33,
        3 * 2**32,
        0,
        1,
        2,
        3,
        4,
    )


def ids_of(documents, tokenizer, folder, **options):
    manifest = tok.export(documents, tokenizer, folder, val_frac=0, force=True, **options)
    return np.fromfile(folder / manifest.files[0].path, manifest.dtype).tolist()


@pytest.mark.engine
def test_a_special_string_in_a_document_is_plain_text(tiny, tmp_path):
    assert ids_of(["x<|endoftext|>y"], tiny, tmp_path).count(0) == 1
    assert raw_documents(tmp_path, tiny) == ["x<|endoftext|>y"]
    assert ids_of(["x<|endoftext|>y"], tiny, tmp_path, allow_special=True).count(0) == 2


def test_marks(tmp_path):
    roberta = real("roberta-base")
    assert ids_of(["hi"], roberta, tmp_path) == [2, 3592]
    assert ids_of(["hi"], roberta, tmp_path, bos=True) == [0, 3592]
    assert ids_of(["hi", "hi"], roberta, tmp_path, bos=True, eos=True) == [0, 3592, 2] * 2
    assert ids_of(["hi", "hi"], real("gpt2"), tmp_path, bos=True, eos=True) == [50256, 5303, 50256] * 2
    assert (tok.inspect(tmp_path).documents, tok.inspect(tmp_path, doc=1).document.text) == (2, "hi")
    assert tok.export(["hi"], real("smollm2"), tmp_path, force=True).boundary_token == "<|endoftext|>"
    with pytest.raises(tok.TokError, match="`boundary`"):
        tok.export(["hi"], real("bert-base-uncased"), tmp_path, force=True)


@pytest.mark.engine
def test_a_boundary_id_inside_a_document_is_caught(tmp_path):
    tokens = [*"fine9 ow$", "<unk>"]  # the EOS is one character, so plain text has no other spelling of it
    vocab = {token: i for i, token in enumerate(tokens)}
    model = {"type": "BPE", "unk_token": "<unk>", "vocab": vocab, "merges": []}
    added = [added_token(name, vocab[name]) for name in ("$", "<unk>")]
    spec = {"version": "1.0", "model": model, "added_tokens": added, "decoder": {"type": "Fuse"}}
    (tokenizer := tmp_path / "tokenizer.json").write_text(json.dumps(spec))
    (tmp_path / "tokenizer_config.json").write_text('{"eos_token": "$"}')
    documents = ["fine", "9$ now", "狐"]
    with pytest.raises(tok.TokError, match=r'row 2: .*on_error="skip"'):
        tok.export(documents, tokenizer, tmp_path / "out")
    manifest = tok.export(tok.Corpus(documents, on_error="skip"), tokenizer, tmp_path / "out", val_frac=0)
    assert (manifest.skipped.counts, manifest.splits["train"].documents) == ({"boundary id inside the document": 1}, 2)
    assert manifest.warnings[0].startswith("The tokenizer loses text in 1")


def test_the_byte_tokenizer_reports_bytes_that_pass_for_specials(tmp_path):
    assert "row 2: id 1" in tok.export(["a", "b\x01"], "bytes", tmp_path, val_frac=0).warnings[0]
    with pytest.raises(tok.TokError, match="row 1"):
        tok.export(["a\0"], "bytes", tmp_path, force=True)


@pytest.mark.engine
def test_a_million_spaces_and_a_huge_document(tmp_path):
    cl100k, huge = real("cl100k_base"), "".join(helpers.LANGUAGES.values()) * 200
    ids_of([" " * 1_100_000 + "x"], cl100k, tmp_path)
    assert raw_documents(tmp_path, cl100k) == [" " * 1_100_000 + "x"]
    assert ids_of([huge], cl100k, tmp_path)[1:] == cl100k.encode(huge)


def test_shuffle(tiny, tmp_path, monkeypatch):
    monkeypatch.setattr("tok.shards.export.shuffle.BUCKET_TOKENS", 1500)
    monkeypatch.setattr("tok.shards.export.shuffle._MOST_BUCKETS", 4)  # so that buckets are dealt again

    def shuffled(seed):
        tok.export(
            tok.Corpus("parallel-sample", separator=r"\n"),
            tiny,
            tmp_path,
            shuffle=True,
            seed=seed,
            val_frac=0,
            force=True,
        )
        return raw_documents(tmp_path, tiny)

    order = shuffled(1)
    assert sorted(order) == sorted(DOCUMENTS)
    assert order == shuffled(1) != shuffled(2)
    assert set(order[:72]) & set(DOCUMENTS[:24])
    assert set(order[:72]) & set(DOCUMENTS[-24:])
    assert abs(np.corrcoef(range(288), list(map(DOCUMENTS.index, order)))[0, 1]) < 0.2


def flip(path):
    path.write_bytes(bytes([path.read_bytes()[0] ^ 1]) + path.read_bytes()[1:])


@pytest.mark.parametrize(
    ("damage", "problem"),
    [
        (flip, "has changed"),
        (lambda shard: shard.write_bytes(shard.read_bytes()[:-2]), "bytes, not"),
        (lambda shard: shard.unlink(), "is missing"),
        (lambda shard: shard.with_name("corpus_train_000009.bin").touch(), "not in the manifest"),
        (lambda shard: tok.train(["aa"], 257).save(shard.parents[1], force=True), "tokenizer.json"),
        (lambda shard: (shard.parents[1] / "manifest.json").unlink(), "did not finish"),
    ],
)
def test_verify_catches(damage, problem, tiny, tmp_path):
    damage(tmp_path / tok.export(DOCUMENTS, tiny, tmp_path).files[0].path)
    result = tok.verify(tmp_path)
    assert not result.ok
    assert problem in " ".join(result.problems)


def test_inspect_asks_for_the_width_and_warns_of_foreign_ids(tiny, tmp_path):
    np.array([0, 5, 6, 60000], "<u2").tofile(tmp_path / "train.bin")
    with pytest.raises(tok.TokError, match='dtype="uint16"'):
        tok.inspect(tmp_path / "train.bin")
    assert tok.inspect(tmp_path / "train.bin", dtype="uint16").documents is None
    assert tok.inspect(tmp_path / "train.bin", tiny, dtype="uint16").warnings[0].startswith("The shards hold 1 id ")
