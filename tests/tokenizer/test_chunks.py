"""Counting a text's tokens, and cutting it into chunks."""

import random
from itertools import pairwise

import pandas
import pyarrow
import pytest
import regex

import tok
from tests import helpers
from tests.helpers import DOCUMENTS, LANGUAGES, TRICKY

WITHOUT_SPACES = ["မႂ်ႇသုင်ၶႃႈ။", "ภาษาไทยไม่เว้นวรรค", "བཀྲ་ཤིས་བདེ་ལེགས།", "ភាសាខ្មែរ", "தமிழ்மொழி"]
LONG_CHARACTERS = ["👩‍👩‍👧‍👦", "🇵🇱🇯🇵🇧🇷", "e" + "\u0301" * 30, "\r\n", " \u0301"]
ODDITIES = ["\n\n", " " * 150, "x" * 150, "." * 40, "<|endoftext|>", "ﬃ ㍿", TRICKY]
TRAINED = ["bpe", "superbpe", "unigram", "wordpiece", "sentencepiece"]
PUBLISHED = ["bytes", "gpt2", "bert-base-uncased", "t5-small", "tokenizer.model"]


def family(name):
    if name in TRAINED:
        return tok.train(DOCUMENTS, 1500, method=name, val_frac=0)
    if name == "tokenizer.model":  # which the sentencepiece library runs
        return tok.load(helpers.packaged("mistral_common", "data/tokenizer.model.v1"))
    return helpers.real(name)


def random_text(dice):
    kinds = dice.choices([DOCUMENTS, WITHOUT_SPACES, LONG_CHARACTERS, ODDITIES], [4, 3, 1, 1], k=dice.randint(1, 12))
    return "".join(dice.choice(kind) + dice.choice(["", "", " ", "\n"]) for kind in kinds)


@pytest.mark.parametrize("name", [*TRAINED, *PUBLISHED])
@pytest.mark.slow
def test_chunks_fit_and_cover_the_text_and_keep_characters_whole(name):
    tokenizer, dice = family(name), random.Random(name)
    for _ in range(30):
        text, limit, allow_special = random_text(dice), dice.choice([16, 17, 40, 128]), dice.random() < 0.3
        overlap = dice.choice([0, 0, 3, limit // 2, limit - 1])

        def size(piece, allow_special=allow_special):
            return len(tokenizer.encode(piece, allow_special=allow_special))

        chunks = tokenizer.chunks(text, limit, overlap, allow_special=allow_special)
        assert (chunks[0].chars[0], chunks[-1].chars[1]) == (0, len(text))
        for chunk in chunks:
            assert chunk.text == text[slice(*chunk.chars)]
            assert chunk.tokens == size(chunk.text) <= limit
        for (start, end), (next_start, next_end) in pairwise(chunk.chars for chunk in chunks):
            assert start < next_start <= end < next_end
            assert size(text[next_start:end]) <= overlap if overlap else next_start == end
        cuts = {at for chunk in chunks for at in chunk.chars}
        for character in regex.finditer(r"\X", text):
            if cuts.intersection(range(character.start() + 1, character.end())):
                assert size(character[0]) > limit


@pytest.mark.parametrize(
    ("limit", "expected"),
    [
        (30, ["One two. Three.\n\n", "Four. Five six seven"]),
        (14, ["One two. ", "Three.\n\n", "Four. Five ", "six seven"]),
        (12, ["Pi is now ", "3.14159"]),
        (24, ["def f():\n    a = 1\n", "    b = 2\n"]),
        (15, ["你好。", "再见了。"]),
        (28, ["One two three.\n\n", "## Four\n\nFive six seven"]),
        (31, ["One two three.\r\n\r\n", "# Four?\r\n\r\nFive six seven"]),
        (22, ["Do this:\n1. Open\n", "2. Shut it"]),
        (28, ["Use a good tool. ", "Say, e.g. this one"]),
        (12, ["- 注意到", "语言设置"]),
        (12, ["- ภาษ", "าไทย"]),
        (6, ["a ", "banana"]),
        (4, ["bana", "na"]),
        (6, ["\n\nbana", "nas"]),
        (21, ["ሰላም፡", "ኢትዮጵያ"]),
    ],
)
def test_a_chunk_ends_at_the_best_place_that_fits(limit, expected):
    assert [chunk.text for chunk in tok.load("bytes").chunks("".join(expected), limit)] == expected


def test_an_overlap_repeats_whole_words():
    chunks = tok.load("bytes").chunks("aa bb cc dd ee ff", 9, overlap=4)
    assert [chunk.text for chunk in chunks] == ["aa bb cc ", "cc dd ee ", "ee ff"]


@pytest.mark.parametrize("unit", [LANGUAGES["eng_Latn"][:500], WITHOUT_SPACES[0] * 20, " " * 300, "🇵🇱" * 50])
def test_ten_times_the_text_is_ten_times_the_work(unit, monkeypatch):
    tokenizer, sizes = tok.load("bytes"), []
    encode = tokenizer.backend.encode
    monkeypatch.setattr(
        tokenizer.backend, "encode", lambda texts, **options: sizes.append(len(texts[0])) or encode(texts, **options)
    )
    tokenizer.chunks(unit * 3, 64, 8)
    small = sum(sizes)
    sizes.clear()
    tokenizer.chunks(unit * 30, 64, 8)
    assert 8 < sum(sizes) / small < 12


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("a🦊", 3), "character 1, '🦊', needs 4 tokens"),
        (("a", 0), "at least 1"),
        (("a", 4, 4), "`overlap` must be from 0 to 3"),
        ((["a"], 4), "`text` takes a string"),
        (("a\ud800", 4), "lone surrogate"),
    ],
)
def test_chunks_that_cannot_be_made_are_refused(arguments, cause):
    with pytest.raises(tok.TokError, match=cause):
        tok.load("bytes").chunks(*arguments)


def test_no_text_has_no_chunks(tiny):
    assert tiny.chunks("", 5) == []


def test_count_takes_a_text_or_a_column(tiny):
    texts = DOCUMENTS * 4
    assert tiny.count(iter(texts)) == list(map(len, tiny.encode_batch(texts)))
    assert (tiny.count("<|endoftext|>", allow_special=True), len(tiny)) == (1, 900)
    by_bytes = tok.load("bytes")
    for dtype in (object, "string", "category"):
        column = pandas.Series(["ab", None, "ż"], index=[7, 5, 3], dtype=dtype)
        assert by_bytes.count(column).to_dict() == {7: 2, 5: 0, 3: 2}
        assert [by_bytes.count(text) for text in column] == [2, 0, 2]
    assert by_bytes.count(pyarrow.chunked_array([["ab"], [None]])) == by_bytes.count(["ab", float("nan")]) == [2, 0]
    with pytest.raises(tok.TokError, match="one column"):
        by_bytes.count(pandas.DataFrame({"text": ["a"]}))


def test_berts_cls_and_sep_are_its_bos_and_eos(tmp_path):
    bert = helpers.real("bert-base-uncased")
    assert bert.encode("hello", bos=True, eos=True) == [101, 7592, 102]
    assert (bert.config.bos_token, bert.config.eos_token) == (None, None)  # as transformers has them
    tok.export(["hello"], bert, tmp_path, bos=True, eos=True, val_frac=0)
    assert tok.open_shards(tmp_path)[0].tolist() == [101, 7592, 102]
