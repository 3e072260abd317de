"""`tok.open_shards` and `tok inspect --find`, against the documents that were exported."""

import pickle

import numpy as np
import pytest

import tok
from tests import chats, helpers
from tests.helpers import DOCUMENTS
from tok.shards.formats import FORMATS

TEXTS = DOCUMENTS[::3]


def exported(tokenizer, folder, format, **options):
    sizes = {} if format == "nanogpt" else {"shard_tokens": 700}
    return tok.export(TEXTS, tokenizer, folder, format=format, val_frac=0.2, split_by="hash", **sizes, **options)


@pytest.mark.parametrize(("format", "options"), [*((name, {}) for name in FORMATS), ("raw", {"eos": True})])
@pytest.mark.slow
def test_every_format_gives_its_documents_windows_and_matches(format, options, tiny, tmp_path, monkeypatch):
    for module in ("runs", "reading"):
        monkeypatch.setattr(f"tok.shards.{module}.CHUNK_TOKENS", 300)
    manifest = exported(tiny, tmp_path, format, **options)
    text_of = {(*manifest.ids_before, *tiny.encode(text), *manifest.ids_after): text for text in TEXTS}
    splits = {split: pickle.loads(pickle.dumps(tok.open_shards(tmp_path, split))) for split in ("train", "val")}
    found = [(text_of[tuple(ids)], split) for split, documents in splits.items() for ids in documents]
    assert sorted(text for text, _ in found) == sorted(TEXTS)
    assert [len(documents) for documents in splits.values()] == [each.documents for each in manifest.splits.values()]

    ids = np.concatenate(splits["train"][:]).tolist()
    for seq_len in (97, 1500, len(ids), len(ids) + 1):
        expected = [ids[start : start + seq_len] for start in range(0, len(ids) - seq_len + 1, seq_len)]
        assert [window.tolist() for window in tok.open_shards(tmp_path, seq_len=seq_len)] == expected

    for wanted in ("e ", found[-1][0][3:14]):  # both start inside a token
        expected = [{"document": at, "split": split} for at, (text, split) in enumerate(found) if wanted in text]
        assert [vars(match) for match in tok.inspect(tmp_path, find=wanted).matches] == expected

    (tmp_path / "manifest.json").unlink()  # now they are someone else's
    foreign = tok.open_shards(tmp_path / "shards", "val", tokenizer=tiny, dtype=manifest.dtype)
    assert [each.tolist() for each in foreign] == [each.tolist() for each in splits["val"]]


def test_items_are_a_lists_and_are_the_callers_own(tiny, tmp_path):
    exported(tiny, tmp_path, "megatron")
    documents = tok.open_shards(tmp_path)
    assert documents[-1].tolist() == documents[np.int64(len(documents) - 1)].tolist()
    assert (documents[0].dtype, documents[0].flags.writeable) == (np.int64, True)
    assert documents.loss_mask(0).tolist() == [True] * len(documents[0])
    for index in (len(documents), -len(documents) - 1):
        with pytest.raises(IndexError):
            documents[index]


@pytest.mark.parametrize("format", ["parquet", "arrow"])
def test_packed_chats_come_with_their_masks_and_lengths(format, tmp_path, monkeypatch):
    monkeypatch.setattr("tok.shards.runs.CHUNK_TOKENS", 900)
    options = {"rows": chats.ROWS[:40], "seq_len": 400, "pack": True, "shard_tokens": 2000}
    chats.export(tmp_path / "expected", **options)
    assert len(chats.export(tmp_path / "out", format=format, **options).files) > 1
    sequences = tok.open_shards(tmp_path / "out")
    for index, (ids, row) in enumerate(zip(sequences, chats.table(tmp_path / "expected"), strict=True)):
        assert np.where(sequences.loss_mask(index), ids, -100).tolist() == row["labels"]
        assert sequences.seq_lengths(index).tolist() == row["seq_lengths"]


def test_shards_that_are_replaced_meanwhile_are_not_read(tmp_path):
    tok.export(["first"], "bytes", tmp_path, val_frac=0)
    documents = tok.open_shards(tmp_path)
    tok.export(["another"], "bytes", tmp_path, val_frac=0, force=True)
    with pytest.raises(tok.TokError, match="has changed since it was opened"):
        documents[0]


def test_refusals(tmp_path):
    tok.export(["text"], "bytes", out := tmp_path / "out", val_frac=0)
    np.arange(8, dtype="<u2").tofile(bare := tmp_path / "ids.bin")
    for call, message in [
        (lambda: tok.open_shards(out, "val"), "`split` is 'val', and .* has shards only of train"),
        (lambda: tok.open_shards(out, seq_len=0), "`seq_len` must be at least 1"),
        (lambda: tok.open_shards(None), "`folder`"),
        (lambda: tok.open_shards(out).seq_lengths(0), "Only packed"),
        (lambda: tok.open_shards(bare, dtype="uint16"), "Name the tokenizer"),
        (lambda: tok.inspect(out, find=""), "`find` is empty"),
        (lambda: tok.inspect(out, find="\udc80"), "The text to find is not valid Unicode"),
        (lambda: tok.inspect(bare, dtype="uint16", find="a"), "`find` needs the tokenizer"),
    ]:
        with pytest.raises(tok.TokError, match=message):
            call()
    assert tok.open_shards(bare, seq_len=3, dtype="uint16")[1].tolist() == [3, 4, 5]


def test_a_text_is_found_as_the_tokenizer_normalised_it(tiny, tmp_path):
    helpers.edited(tiny, path := tmp_path / "nfc.json", lambda spec: spec.update(normalizer={"type": "NFC"}))
    tok.export(["tea", "caf\u00e9"], path, tmp_path / "out", val_frac=0)
    assert [match.document for match in tok.inspect(tmp_path / "out", find="cafe\u0301").matches] == [1]


@pytest.mark.parametrize("format", ["arrow", "olmo"])
def test_a_text_that_packing_cut_is_found(format, tmp_path):
    long = "abcdefghijklmno山pqrstuvwxyzABCDEFGHIJ"
    tok.export(["12345", long, "678"], "bytes", tmp_path, format=format, seq_len=16, pack=True, val_frac=0)
    rows = [bytes(row[row < 256].tolist()) for row in tok.open_shards(tmp_path)]
    for wanted in ("no山pq", "zABCDEF", long):  # within a character; into the rest; over both cuts
        result = tok.inspect(tmp_path, find=wanted)
        assert [wanted[0].encode() in rows[match.document] for match in result.matches] == [True]
        assert "Packing cut" in result.warnings[0]
    for absent in ("no山x", "CDEFX", "678abc"):
        assert tok.inspect(tmp_path, find=absent).matches == []


def test_the_command_lists_matches_within_documents_only(tmp_path):
    tok.export(["one two", "three", "two"], "bytes", tmp_path, val_frac=0)
    assert helpers.run_json("inspect", tmp_path, "--find", "two")["matches"] == [
        {"document": 0, "split": "train"},
        {"document": 2, "split": "train"},
    ]
    assert b"The text is in 2 documents" in helpers.run("inspect", tmp_path, "--find", "two").stdout
    assert b"No document holds" in helpers.run("inspect", tmp_path, "--find", "twothree").stdout


@pytest.mark.slow
def test_the_datasets_library_loads_an_arrow_export_and_never_an_earlier_ones_cache(tmp_path):
    datasets = pytest.importorskip("datasets")

    def lengths(texts):
        tok.export(texts, "bytes", tmp_path, format="arrow", val_frac=0, shard_tokens=4, force=True)
        train = datasets.load_from_disk(tmp_path / "shards")["train"]
        return list(train.map(lambda row: {"length": len(row["input_ids"])})["length"])

    assert lengths(["one", "three"]) == [4, 6]
    assert list(tmp_path.glob("shards/train/cache-*")) and tok.verify(tmp_path)
    assert lengths(["four", "eleven"]) == [5, 7]
