"""Unigram, SentencePiece's BPE and WordPiece."""

import math
import random
from functools import cache

import numpy as np
import pytest

import tok
from tests.helpers import DOCUMENTS, LANGUAGES, VARIED
from tok.tokenizer.comparison.texts import trial_texts
from tok.training.characters import unigram
from tok.training.characters.words import Words, ids_by_code_point

METHODS = ["unigram", "sentencepiece", "wordpiece", "min-tokens"]
SIZE = 2800
CODE = ["def f(x):\n    if x:\n        return x  # twice\n## Heading\n#### " + "=" * 120 + "\n"] * 5
LOOKALIKES = ["<0x41>", "a<0x41><0xff>b", "<unk>", "[UNK]", "<|endoftext|>", "##", "###a", "a##b ## c", "a" * 333]
ANY_WORD = r"\S+|\s+"


@cache
def trained(method, pattern=None):
    return tok.train([*DOCUMENTS, *CODE, *LOOKALIKES * 9], SIZE, method=method, pattern=pattern, val_frac=0)


def learned_tokens(tokenizer):
    return [token.decode(errors="ignore") for token in tokenizer.backend.token_bytes[len(tokenizer.special_tokens) :]]


@pytest.mark.parametrize(
    ("method", "kind"), [("unigram", "Unigram"), ("sentencepiece", "BPE"), ("wordpiece", "WordPiece")]
)
def test_the_size_and_the_record(method, kind, tmp_path):
    options = {"special": ["<s>"], "eos_token": "</s>", "added_token": ["<think>"], "val_frac": 0.1}
    tokenizer = tok.load(tok.train(DOCUMENTS, 1300, method=method, **options).save(tmp_path / "made"))
    assert (tokenizer.kind, tokenizer.vocab_size, tokenizer.eos_id) == (kind, 1300, 1)
    assert tokenizer.backend.token_strings[:4] == ["<s>", "</s>", tokenizer.config.unk_token, "<think>"]
    assert 3 in tokenizer.encode("a<think>b")
    record = tokenizer.training
    assert record["settings"]["pattern"] == ("none" if method == "sentencepiece" else "o200k")
    assert record["val"]["tokens"] > 0
    assert record["train"]["tokens"] + record["val"]["tokens"] == sum(map(len, tokenizer.encode_batch(DOCUMENTS)))


@pytest.mark.parametrize("method", METHODS)
def test_a_stream_gets_its_token_counts(method):
    texts = [*DOCUMENTS[::4], *CODE, *LOOKALIKES, "write to zqxjkv@example.org"]
    tokenizer = tok.train(iter(texts), 600, method=method, pattern="o200k", val_frac=0.2)
    counts = [tokenizer.training[split]["tokens"] for split in ("train", "val")]
    assert min(counts) > 0
    assert sum(counts) == sum(map(len, tokenizer.encode_batch(texts)))


def test_a_unigrams_tokens_stay_short_with_no_limit_on_pretokens():
    tokenizer = tok.train([" " * 3000], 400, method="unigram", max_piece_bytes=0, val_frac=0)
    assert max(map(len, tokenizer.backend.token_bytes)) == 256


@pytest.mark.parametrize("pattern", ["o200k", ANY_WORD, "none"])
@pytest.mark.parametrize("method", ["unigram", "sentencepiece"])
def test_byte_fallback_loses_nothing(method, pattern):
    tokenizer = trained(method, pattern)
    texts = [*LOOKALIKES, *trial_texts(tokenizer.backend)[::7]]
    if pattern == "none":
        texts = [text.replace("▁", "") for text in texts]
    rows = tokenizer.encode_batch(texts)
    assert [tokenizer.decode(ids) for ids in rows] == texts
    assert set(tokenizer.special_tokens.values()).isdisjoint(token_id for ids in rows for token_id in ids)


@pytest.mark.parametrize("pattern", ["o200k", ANY_WORD])
def test_wordpiece_loses_only_words_with_unseen_characters(pattern):
    tokenizer = trained("wordpiece", pattern)
    texts = [*DOCUMENTS, *CODE, *(text for text in LOOKALIKES if text != "[UNK]"), "  a\t\r\n ~`"]
    assert [tokenizer.decode(ids) for ids in tokenizer.encode_batch(texts)] == texts
    assert tokenizer.decode(tokenizer.encode("a\nᚠᚢ\nb")) == "a\n[UNK]\nb"


def test_the_text_that_will_be_lost_is_named():
    [warning] = tok.train(DOCUMENTS, 400, method="wordpiece", val_frac=0).training["warnings"]
    assert "becomes [UNK]" in warning and "--vocab-size" in warning
    warnings = tok.train(["a▁b a▁b"], 300, method="sentencepiece", val_frac=0).training["warnings"]
    assert any("holds ▁ 2 times" in warning for warning in warnings)


@pytest.mark.parametrize("method", METHODS)
def test_the_pattern_holds_in_encoding(method):
    tokenizer = tok.train(["123 234 345 456 567 x"] * 9, 400, method=method, pattern="o200k", digits="3-right")
    assert [tokenizer.decode([each]) for each in tokenizer.encode("1234567")] == ["1", "234", "567"]


def test_indentation_leaves_a_word_its_space_with_no_pattern():
    tokenizer = trained("sentencepiece")
    assert [tokenizer.backend.token_strings[each] for each in tokenizer.encode("    if")] == ["▁▁▁", "▁if"]


@pytest.mark.slow
@pytest.mark.parametrize("method", METHODS)
def test_any_number_of_threads_gives_the_same_file(method, small_parts, corpus_file, monkeypatch):
    monkeypatch.setattr(unigram, "_SLICE_CHARACTERS", 500)
    one, three = (tok.train(corpus_file, 2400, method=method, threads=threads).backend.data for threads in (1, 3))
    assert one == three


@pytest.mark.parametrize("method", METHODS)
def test_weights_move_tokens_to_a_group(method):
    rows = [{"text": LANGUAGES[name], "lang": name} for name in ("eng_Latn", "pol_Latn")]

    def polish_tokens(weight):
        corpus = tok.Corpus(rows, group_column="lang")
        tokenizer = tok.train(corpus, 450, method=method, weight={"pol_Latn": weight}, val_frac=0)
        return len(tokenizer.encode(LANGUAGES["pol_Latn"]))

    assert polish_tokens(9) < 0.9 * polish_tokens(0.1)


@pytest.mark.parametrize("method", METHODS)
def test_secrets_are_not_learned(method):
    tokenizer = tok.train(["write to zqxjkv@example.org today"] * 50, 400, method=method, val_frac=0)
    assert any("today" in token for token in learned_tokens(tokenizer))
    assert not any("zq" in token for token in learned_tokens(tokenizer))


@pytest.mark.parametrize("method", METHODS)
def test_nfc_and_long_pretokens(method):
    texts = ["cafe\u0301 " * 9, "".join(random.Random(0).choices("ACGT中", k=20_000))]
    tokenizer = tok.train(texts, 400, method=method, normalize="nfc", max_piece_bytes=50, val_frac=0)
    assert tokenizer.vocab_size == 400
    assert [tokenizer.decode(ids) for ids in tokenizer.encode_batch(texts)] == ["café " * 9, texts[1]]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("text", ["a", "one two"])
def test_a_tiny_corpus_gives_a_smaller_vocabulary(method, text):
    tokenizer = tok.train([text], 5000, method=method, val_frac=0)
    assert tokenizer.decode(tokenizer.encode(text)) == text
    assert f"has {tokenizer.vocab_size} tokens and not 5,000" in tokenizer.training["warnings"][0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "unigram", "transition": 500}, "`transition` is only for"),
        ({"method": "wordpiece", "dev": "parallel-sample"}, "`dev` is only for"),
        ({"method": "wordpiece", "pattern": "none"}, "`pattern` cannot be none"),
        ({"method": "bpe", "pattern": "none"}, "`pattern` cannot be none"),
        ({"method": "sentencepiece", "digits": 3}, "`digits` needs a pattern"),
        ({"method": "unigram", "vocab_size": 260}, "`vocab_size` must be at least 287"),
        ({"method": "unigram", "special": ["中"]}, "would also stand for ordinary text"),
        ({"method": "sentencepiece", "special": ["<0x41>"]}, "would also stand for ordinary text"),
        ({"method": "sentencepiece", "special": ["<end of text>"]}, "can hold neither"),
        ({"method": "wordpiece", "special": ["##END"]}, "continues a word"),
    ],
)
def test_what_a_method_cannot_honour_is_refused(options, message):
    with pytest.raises(tok.TokError, match=message):
        tok.train(VARIED, **options)


def test_they_do_not_extend_a_byte_level_bpe(tiny):
    with pytest.raises(tok.TokError, match="only trains a new tokenizer"):
        tok.extend(tiny, DOCUMENTS, add=10, method="unigram")


def splits(word, tokens):
    """Every way to split a word. The character ? has no token, and is passed over."""
    if not word:
        return [[]]
    if word[0] == "?":
        return splits(word[1:], tokens)
    return [[token, *rest] for token in tokens if word.startswith(token) for rest in splits(word[len(token) :], tokens)]


@pytest.mark.parametrize("seed", range(5))
def test_the_lattice_agrees_with_listing_every_split(seed):
    chance = random.Random(seed)
    longer = {"".join(chance.choices("ab", k=chance.randint(2, 5))) for _ in range(12)}
    scores = {token: -chance.uniform(1, 6) for token in ["a", "b", *sorted(longer)]}
    counts = {"".join(chance.choices("aaabbb?", k=chance.randint(1, 9))): chance.randint(1, 5) for _ in range(20)}
    expected = dict.fromkeys(scores, 0.0)
    for word, count in counts.items():
        weighted = [(split, math.exp(sum(map(scores.get, split)))) for split in splits(word, scores)]
        for split, weight in weighted:
            for token in split:
                expected[token] += count * weight / sum(weight for _, weight in weighted)

    table = ids_by_code_point("ab")
    bounds = np.cumsum([0, *map(len, counts)])
    words = Words(table[list(map(ord, "".join(counts)))], bounds, np.array(list(counts.values())))
    model = unigram._Model(list(scores), table)
    score_array = np.array(list(scores.values()))
    assert model.expected_uses(score_array, words, 1) == pytest.approx(list(expected.values()), abs=1e-4)
    replacements = [
        max(sum(map(scores.get, split)) for split in splits(token, scores) if len(split) > 1)
        for token in sorted(longer)
    ]
    assert model.replacement_scores(score_array, 2)[2:] == pytest.approx(replacements)
