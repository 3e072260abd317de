import random
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
import regex
from hypothesis import given, settings, strategies

import tok
from tests.helpers import TRICKY
from tok.analysis.measure.text_counts import characters_and_words
from tok.kernels.jit import WORD
from tok.pipeline.diagnostics import Place
from tok.pipeline.documents import Document, Documents
from tok.pretokens import patterns, scanner
from tok.pretokens.counts import PretokenCounts
from tok.pretokens.table import PretokenTable
from tok.tokenizer.tokenizer_json.building import blank_spec
from tok.tokenizer.tokenizer_json.pretokenizer import PreTokenizer


def scanned(texts, name):
    blocks = scanner.scan([text.encode() for text in texts], name)
    pieces = [bytes(data[start:end]) for data, bounds in blocks for start, end in pairwise(bounds)]
    return [piece for piece in pieces if piece != b"\xff"]


def engine(name):
    return PreTokenizer(blank_spec(patterns.NAMED[name], []))


@pytest.mark.parametrize("name", patterns.NAMED)
@pytest.mark.slow
def test_scanner_follows_its_pattern(name):
    random, splitter = np.random.default_rng(0), engine(name)
    texts = ["".join(random.choice(list(TRICKY.replace("\0", "")), random.integers(1, 12))) for _ in range(6000)]
    for text in texts:
        assert scanned([text], name) == splitter.pretokens(text), ascii(text)


@pytest.mark.parametrize("expression", [*patterns.WITH_DIGITS.values(), patterns.PHRASES["phrases/3-right"]])
def test_scanner_follows_a_pattern_with_other_digits(expression):
    dice = random.Random(0)
    splitter, name = PreTokenizer(blank_spec(expression, [])), patterns.scanner_of([expression])
    for characters in ["0123456789٣²  a.\n", "12 abcdefgh ,"] * 60:
        texts = ["".join(dice.choices(characters, k=dice.randint(1, 200))) for _ in "ab"]
        assert scanned(texts, name) == [*splitter.pretokens(texts[0]), *splitter.pretokens(texts[1])], ascii(texts)


@pytest.mark.parametrize(
    "expression", [*patterns.NAMED.values(), *patterns.WITH_DIGITS.values(), *patterns.UNNAMED["tekken"]]
)
@pytest.mark.slow
def test_scanner_follows_its_pattern_64_bytes_at_a_time(expression):
    dice = random.Random(0)
    splitter, name = PreTokenizer(blank_spec(expression, [])), patterns.scanner_of([expression])
    for _ in range(200):
        characters = [*map(chr, dice.sample(range(128), 4)), *dice.sample("   \n\n\r\t//.asAB12'é\xa0\u0301٣", 6)]
        weights = [dice.random() ** 4 for _ in characters]  # uneven, for long runs
        texts = ["".join(dice.choices(characters, weights, k=dice.randint(1, 300))) for _ in "ab"]
        assert scanned(texts, name) == [*splitter.pretokens(texts[0]), *splitter.pretokens(texts[1])], ascii(texts)


@pytest.mark.parametrize("name", patterns.NAMED)
@settings(max_examples=150)
@given(strategies.lists(strategies.text(TRICKY.replace("\x1c", ""), max_size=20), max_size=4))
@pytest.mark.slow
def test_scanner_agrees_with_a_second_regex_engine_across_texts(name, texts):
    expected = [piece.encode() for text in texts for piece in regex.findall(patterns.NAMED[name], text)]
    assert scanned(texts, name) == expected


@pytest.mark.parametrize("name", ["gpt2", "o200k", "qwen35"])
@pytest.mark.slow
def test_scanner_and_engine_agree_on_every_assigned_code_point(name):
    codes = [*range(0xD800), *range(0xE000, 0x33500), *range(0xE0000, 0xE0200), 0x10FFFF]
    text = "".join(f"a{chr(code)}A'{chr(code)}" for code in codes)
    assert scanned([text], name) == engine(name).pretokens(text)


def test_characters_and_words():
    dice = random.Random(0)
    spaces = "".join(regex.findall(r"\p{White_Space}", "".join(map(chr, range(0x110000)))))
    alphabets = "ab \t\n\x0b\r\x08\x0e\x1c!é\xa0", f"aあ…©😀\u200b{spaces}", "a\u3000"
    texts = ["".join(dice.choices(dice.choice(alphabets), k=dice.randrange(150))) for _ in range(2000)]
    characters, words = characters_and_words(Documents.of([Document(text.encode(), "", Place("")) for text in texts]))
    assert characters.tolist() == [len(text) for text in texts]
    assert words.tolist() == [len(regex.findall(r"\P{White_Space}+", text)) for text in texts]


def test_a_text_longer_than_a_block_splits_the_same(monkeypatch):
    text = "It's 12345   spaces\n\n and ÉCOLE " * 50
    whole = scanned([text, text], "o200k")
    monkeypatch.setattr("tok.pretokens.blocks.BLOCK_PRETOKENS", 7)
    assert scanned([text, text], "o200k") == whole


@given(strategies.lists(strategies.text("ab \0", min_size=1, max_size=40), max_size=30))
def test_counts_equal_a_counter(texts):
    counts = PretokenCounts(scanner.scan([text.encode() for text in texts], "gpt2"))
    data, bounds = counts.table.data, counts.table.bounds
    found = {bytes(data[bounds[n] : bounds[n + 1]]): count for n, count in enumerate(counts.counts) if count}
    assert found == Counter(scanned(texts, "gpt2"))


@pytest.mark.parametrize(
    ("pattern", "message"),
    [
        ("gpt5", "Unknown pattern"),
        ("(a", "not a valid regular expression"),
        (r"\pL+", "disagree"),
        (r"\d{1,3}+|.", "disagree"),
        ("[[:alpha:]]+", "disagree"),
        ("(a|aa)+b|(a+)+$", "seconds"),
        ("(a{9999}){9999}", "repeat counts"),
    ],
)
def test_bad_patterns_are_refused(pattern, message, monkeypatch):
    monkeypatch.setattr("tok.base.limits.REGEX_SECONDS", 0.2)
    with pytest.raises(tok.TokError, match=message):
        patterns.resolve(pattern)


def test_the_table_numbers_pieces_as_a_dict_does():
    """Pieces of every length around the keys' widths, which differ in one byte or only by NULs."""
    dice = random.Random(0)
    pieces = [bytes(dice.choices(b"\0a\xff", [20, 1, 1], k=dice.randint(1, 34))) for _ in range(60_000)]
    table, numbers, expected = PretokenTable(), [], {}
    for some in (pieces[:100], pieces[100:]):
        data = np.frombuffer(bytearray().join([*some, bytes(WORD)]), np.uint8)
        numbers += table.number(data, np.cumsum([0, *map(len, some)])).tolist()
    assert numbers == [expected.setdefault(piece, len(expected)) for piece in pieces]
    assert table.data[: table.bytes].tobytes() == b"".join(expected)
