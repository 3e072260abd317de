"""The compiled readers, against orjson, hashlib and Tok's own reading without them."""

import gzip
import json
import random
import zlib
from hashlib import blake2b

import numpy as np
import orjson
import pyarrow
import pyarrow.parquet as parquet
import pytest

import tok
from tests.helpers import as_documents
from tok.corpus.kernels.digests import digests
from tok.corpus.kernels.json_lines import cells
from tok.corpus.plan import make_plan
from tok.corpus.split.rules import Split
from tok.corpus.survey.groups import Survey
from tok.pipeline.batch import Batch
from tok.pipeline.checksums import crc32_of_each
from tok.pipeline.corpus_stats import signature_hashes

CHARACTERS = 'ab /\\"\n\r\t\b\f\0\x1f\x7f\x80ż\u07ff\u0800\u2028中\ud7ff\ue000\ufeff\uffff\U00010000😀\U0010ffff'
DAMAGE = [
    *(bytes([byte]) for byte in b'{}[]",:\\ \t\r\0\x1f-+.0e1u\x80\xbf\xc0\xc2\xe0\xed\xf0\xf4\xf5\xff'),
    *(b"", b"\\ud800", b"\\udc00", b"\\uD83D\\uDE00", b"\\u00g0", b"\\/", b"\\x", b"NaN", b"tru", b"\xef\xbb\xbf"),
    *(b"\xc1\xbf", b"\xe0\x9f\xbf", b"\xed\xa0\x80", b"\xf0\x8f\xbf\xbf", b"\xf4\x90\x80\x80", b"\xf5\x80\x80\x80"),
    *(b',"text":"again"', b',"t\\u0065xt":"spelled"', b',"text":null', b',"group":1', b',"a":' + b"[" * 70),
]


def text(dice):
    return "".join(dice.choices(CHARACTERS, k=dice.randint(1, 9))) + "x" * dice.choice([0, dice.randrange(140)])


def value(dice, depth=3):
    kinds = [text(dice), dice.choice([True, False, None, 0, -12, 1.5, -2e-7, 3e40, ""])]
    if depth:
        members = [value(dice, depth - 1) for _ in range(dice.randrange(3))]
        kinds += [members, dict(zip(["text", "group"], members, strict=False))]
    return dice.choice(kinds)


def sound_line(dice):
    members = [("text", text(dice)), ("group", text(dice)), ("tex", value(dice)), ("texts", value(dice))]
    separators = dice.choice([(",", ":"), (", ", ": "), (" \t,", " :\t")])
    return json.dumps(dict(dice.sample(members, 4)), ensure_ascii=dice.random() < 0.3, separators=separators).encode()


def damaged_line(dice):
    line = sound_line(dice)
    at = dice.choice([dice.randrange(len(line) + 1)] * 5 + [len(line) - 1, len(line)])
    return line[:at] + dice.choice(DAMAGE) + line[at + dice.choice([0, 0, 1, 1, 2, 999]) :]


def lines_read(block):
    """Where each line ends, its text and its group."""
    line_ends, strings, *bounds = cells(block, b"text", b"group")
    for end, text, text_end, group, group_end in zip(line_ends, *bounds, strict=True):
        yield end, strings[text:text_end].tobytes(), strings[group:group_end].tobytes()


def test_every_sound_line_is_read_as_orjson_reads_it():
    dice = random.Random(0)
    lines = [sound_line(dice) + dice.choice([b"\n", b"\r\n", b" \n"]) for _ in range(2000)]
    expected = [(record["text"].encode(), record["group"].encode()) for record in map(orjson.loads, lines)]
    assert [row[1:] for row in lines_read(b"".join(lines))] == expected


@pytest.mark.slow
def test_a_damaged_line_is_read_as_orjson_reads_it_or_left_alone():
    dice, taken = random.Random(1), 0
    for line in (damaged_line(dice) + b"\n" for _ in range(20_000)):
        for end, found, group in lines_read(line):
            assert end == len(line)
            if found:
                record, taken = orjson.loads(line), taken + 1
                assert (found.decode(), group.decode()) == (record["text"], record["group"])
    assert 2000 < taken < 15_000


def outcome(corpus, compiled):
    try:
        return [row for part in make_plan(corpus).parts for row in part.rows(compiled=compiled)]
    except tok.TokError as error:
        return str(error)


@pytest.mark.parametrize("name", ["a.jsonl", "a.jsonl.gz"])
@pytest.mark.slow
def test_rows_errors_and_their_places_are_those_of_the_real_parser(name, tmp_path, monkeypatch, small_parts):
    monkeypatch.setattr("tok.corpus.readers.jsons.LEAST_COMPILED_BYTES", 0)
    dice, path, kinds = random.Random(2), tmp_path / name, set()
    for _ in range(150):
        for module in ("readers.records", "parts"):
            monkeypatch.setattr(f"tok.corpus.{module}.CHUNK_BYTES", dice.choice([90, 1500]))
        lines = [sound_line(dice) for _ in range(12)]
        odd = [b"", "\u2028".encode(), b'"bare"', b'{"text": ""}', b'{"Text": "a"}', b"\xef\xbb\xbf" + lines[0]]
        lines[dice.randrange(12)] = dice.choice([damaged_line(dice)] * 8 + odd)
        data = dice.choice([b"\n", b"\n", b"\r\n", b"\r"]).join(lines) + dice.choice([b"", b"\n"])
        path.write_bytes(gzip.compress(data) if name.endswith("gz") else data)
        options = dice.choice([{}, {"group_column": "group"}, {"uppercase": True}, {"window": 20}])
        corpus = tok.Corpus(path, on_error=dice.choice(["stop", "skip"]), **options)
        found = outcome(corpus, True)
        assert found == outcome(corpus, False)
        kinds.add(type(found))
    assert kinds == {str, list}


@pytest.mark.parametrize("kind", [pyarrow.string(), pyarrow.large_string()])
def test_parquet_text_keeps_its_rows_and_skips(kind, tmp_path):
    parquet.write_table(pyarrow.table({"text": pyarrow.array(["ż", None, "", "b"], kind)}), tmp_path / "a.parquet")
    rows = [(row[0], row.place.number) for row in outcome(tok.Corpus(tmp_path / "a.parquet"), True)]
    assert rows == [("ż".encode(), 1), ("null cell", 2), ("empty document", 3), (b"b", 4)]


@pytest.mark.parametrize("names", [["b", None, "", "ż"], [7, None, 0, -1], [None, None, None, "a"], [0.5, 1, 2, None]])
@pytest.mark.parametrize("is_dictionary", [False, True])
def test_parquet_groups_are_the_same_as_a_column_and_row_by_row(names, is_dictionary, tmp_path):
    dice = random.Random(6)
    groups = pyarrow.array(dice.choices(names, k=1100))
    texts = dice.choices(["a", "ż", None, ""], [40, 40, 1, 1], k=1100)
    table = pyarrow.table({"text": texts, "kind": groups.dictionary_encode() if is_dictionary else groups})
    parquet.write_table(table, tmp_path / "a.parquet")
    corpus = tok.Corpus(tmp_path / "a.parquet", group_column="kind")
    assert outcome(corpus, True) == outcome(corpus, False)
    assert len({row.group for row in outcome(corpus, True) if hasattr(row, "group")}) > 1


def test_a_survey_keeps_what_a_loop_over_the_documents_would():
    dice = random.Random(7)
    texts = dice.choices([dice.randbytes(dice.choice([2, 30, 1500])).hex().encode() for _ in range(900)], k=1200)
    [found] = Survey.of(Batch.of(as_documents(texts)), 3, compiled=True).groups.values()
    sizes = {Split(seed=3).digest(text): len(text) for text in texts}
    assert list(found.largest) == sorted(sizes, key=lambda digest: (sizes[digest], digest))[-10:]
    assert list(found.lowest.items()) == sorted(sizes.items())[: len(found.lowest)]
    assert 20_480 <= sum(min(size, 80) for size in found.lowest.values()) < 20_480 + 80
    assert not found.lists_every_document
    assert sum(found.bins.values()) == found.bytes == sum(map(len, texts))
    keys = random.Random("3 0 0")
    stretches = [(keys.random(), text[at : at + 2000].decode()) for text in texts for at in range(0, len(text), 2000)]
    assert found.excerpts == sorted(stretches)[:512]


def test_small_files_are_read_as_large_ones_are(tmp_path, monkeypatch):
    contents = ["ż\n".encode(), b"", b"a\r\nb", b"a\0", b"\xef\xbb\xbfa", "a".encode("utf-16"), b"\xff", b"\x1f\x8b"]
    for number, content in enumerate(contents):
        (tmp_path / f"{number}.txt").write_bytes(content)
    corpora = [tok.Corpus(tmp_path, on_error="skip", **more) for more in ({}, {"uppercase": True}, {"skip_rows": 1})]
    quick = [outcome(corpus, True) for corpus in corpora]
    monkeypatch.setattr("tok.corpus.sources.unpacking._SMALL_BYTES", 0)
    assert quick == [outcome(corpus, True) for corpus in corpora]


def test_digests_are_blake2b():
    dice = random.Random(3)
    texts = [dice.randbytes(size) for size in dice.sample([*range(400), 70_000], 401)]
    expected = [int.from_bytes(blake2b(b"12345678" + text, digest_size=8).digest(), "little") for text in texts]
    assert digests(b"12345678", as_documents(texts)).tolist() == expected


def test_checksums_are_zlibs():
    dice = random.Random(5)
    texts = [dice.randbytes(size) for size in dice.sample([*range(200), 70_000], 201)]
    documents, seeds = as_documents(texts), [dice.randrange(2**32) for _ in texts]
    assert crc32_of_each(documents).tolist() == list(map(zlib.crc32, texts))
    assert crc32_of_each(documents, np.array(seeds)).tolist() == list(map(zlib.crc32, texts, seeds))
    assert signature_hashes(documents).tolist() == signature_hashes(documents, compiled=False).tolist()


def test_a_batch_is_split_as_its_documents_are_one_by_one():
    dice, split = random.Random(4), Split(val_frac=0.5, seed=7)
    documents = as_documents([dice.randbytes(size) for size in (*[900] * 50, 200_000, *[700] * 50)])
    assert split.cuts(documents).tolist() == list(map(split.held_out_from, documents))
