"""Packing text for pretraining, read back with pyarrow and NumPy."""

import random
from itertools import accumulate, pairwise

import numpy as np
import pytest

import tok
from tests import helpers
from tests.chats import table
from tok.shards.instructions import instructions


def texts(seed, seq_len):
    """Under `bytes`, with a separator each, these include lengths just below, at and above whole sequences."""
    chance = random.Random(seed)
    lengths = [seq_len - 1, seq_len, 2 * seq_len - 1, *(1 + int(chance.expovariate(2 / seq_len)) for _ in range(200))]
    return ["".join(chance.choices("abcdefgh", k=length)) for length in lengths]


def pieces_of(documents, seq_len, separator):
    rows = [[*tok.load("bytes").encode(text), separator] for text in documents]
    return [row[start : start + seq_len] for row in rows for start in range(0, len(row), seq_len)]


def slow_best_fit(lengths, seq_len):
    """Return the tokens in each sequence, by Algorithm 1 of Ding et al."""
    filled = []
    for length in sorted(lengths, reverse=True):
        if fitting := [tokens for tokens in filled if tokens + length <= seq_len]:
            filled[filled.index(max(fitting))] += length
        else:
            filled.append(length)
    return filled


def unpacked(rows):
    return [row["input_ids"][a:b] for row in rows for a, b in pairwise(accumulate(row["seq_lengths"], initial=0))]


@pytest.mark.parametrize("seq_len", [2, 17, 64])
def test_only_long_documents_are_cut_and_the_fit_is_the_best(seq_len, tmp_path):
    documents = texts(seq_len, seq_len)
    manifest = tok.export(documents, "bytes", tmp_path, format="parquet", seq_len=seq_len, pack=True, val_frac=0)
    rows, pieces = table(tmp_path), pieces_of(documents, seq_len, manifest.boundary_id)
    assert sorted(unpacked(rows)) == sorted(pieces)
    assert sorted(len(row["input_ids"]) for row in rows) == sorted(slow_best_fit(map(len, pieces), seq_len))
    assert vars(manifest.packing["train"]) == {
        "sequences": len(rows),
        "fill": sum(map(len, pieces)) / (seq_len * len(rows)),
        "cut_documents": sum(len(text) + 1 > seq_len for text in documents),
    }
    assert manifest.splits["train"].documents == len(documents)
    assert "padding_free=True" in instructions(manifest, tmp_path).configuration


@pytest.mark.parametrize("options", [{}, {"shuffle": True}, {"tokens": 20_000}])
def test_olmo_has_the_same_sequences_padded_and_masked(options, tmp_path, monkeypatch, small_parts):
    monkeypatch.setattr("tok.shards.export.packing.CHUNK_TOKENS", 1)
    monkeypatch.setattr("tok.shards.export.packing._SEQUENCES_PER_WINDOW", 8)
    helpers.write_jsonl(corpus := tmp_path / "corpus.jsonl", texts(0, 64))
    options = {"seq_len": 64, "pack": True, "val_frac": 0.1, **options}
    tok.export(corpus, "bytes", tmp_path / "parquet", format="parquet", threads=1, **options)
    manifest = tok.export(corpus, "bytes", tmp_path / "olmo", format="olmo", threads=2, **options)
    ids = np.fromfile(tmp_path / "olmo/shards/corpus_train_00000.npy", np.uint16).reshape(-1, 64)
    masks = np.fromfile(tmp_path / "olmo/shards/corpus_train_00000_label_mask.npy", bool).reshape(-1, 64)
    expected = [row["input_ids"] for row in table(tmp_path / "parquet")]
    assert [row[mask].tolist() for row, mask in zip(ids, masks, strict=True)] == expected
    assert set(ids[~masks].tolist()) == {manifest.boundary_id}
    assert tok.verify(tmp_path / "olmo")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"seq_len": 9, "pack": True, "format": "megatron"}, "must be olmo or parquet or arrow with `pack=True`"),
        ({"pack": True}, "`seq_len` is needed for `pack`"),
        ({"seq_len": 9, "pack": True, "too_long": "skip"}, "`too_long` is for conversations"),
    ],
)
def test_refusals(options, message, tmp_path):
    with pytest.raises(tok.TokError, match=message):
        tok.export(["text"], "bytes", tmp_path, **options)
