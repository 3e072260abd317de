"""Unigram, WordPiece and other tokenizers that work word by word get the library's ids from the fast path."""

import os
import random
import unicodedata
from itertools import pairwise

import numpy as np
import pytest
import regex

import tok
from tests import helpers
from tests.helpers import as_documents
from tests.tokenizer import word_mutations
from tests.tokenizer.mutations import Library
from tests.tokenizer.test_fast_path import fast_share
from tests.tokenizer.word_mutations import CHARACTERS, MUTATIONS, SHAPES, File, step
from tok.tokenizer.backends.tokenizers_backend import TokenizersBackend
from tok.tokenizer.fast.bulk_encoder import BulkEncoder
from tok.tokenizer.fast.support import encoding_path
from tok.tokenizer.fast.words import character_map, encoder

ROUNDS = int(os.environ.get("MUTATION_ROUNDS", "2"))


@pytest.fixture
def few_characters(monkeypatch):
    """Only the characters of the test texts are mapped, since asking about all would take most of the time."""
    all_of_them = character_map.independent_characters
    codes = list(map(ord, CHARACTERS))
    monkeypatch.setattr(
        character_map, "independent_characters", lambda **how: np.intersect1d(all_of_them(**how), codes)
    )


@pytest.fixture
def library_words(monkeypatch):
    """The number of words in each call to the library."""
    counts, encode = [], encoder._Library.encode

    def counting(self, data, starts, lengths):
        counts.append(len(starts))
        return encode(self, data, starts, lengths)

    monkeypatch.setattr(encoder._Library, "encode", counting)
    return counts


@pytest.mark.slow
@pytest.mark.parametrize("mutation", MUTATIONS, ids=lambda mutation: mutation.__name__)
def test_mutated_files_give_the_librarys_ids_and_say_what_is_lost(mutation, few_characters):
    shares = []
    for seed, shape in enumerate(SHAPES * ROUNDS):
        dice = random.Random(f"{mutation.__name__}{seed}")
        spec, texts = word_mutations.mutated(shape, mutation, dice), word_mutations.texts(dice, 150)
        backend = TokenizersBackend.of(spec)
        try:
            Library(spec).encode(texts)
        except Exception:
            with pytest.raises(tok.TokError):
                BulkEncoder(backend).encode(as_documents(texts))
            continue
        if mutation is word_mutations.unchanged or encoding_path(backend).compiled:
            shares.append(fast_share(backend, texts, allow_special=dice.random() < 0.3))
    assert sum(shares) > 0.15 * len(SHAPES) * ROUNDS


@pytest.mark.slow
@pytest.mark.parametrize("name", ["bert-base-uncased", "t5-small"])
def test_published_tokenizers_need_the_library_for_few_words(name, library_words):
    backend = helpers.real(name).backend
    assert fast_share(backend, helpers.DOCUMENTS, allow_special=False) == 1
    assert 0 < sum(library_words) < len({word for text in helpers.DOCUMENTS for word in text.split()}) / 3
    assert fast_share(backend, [*helpers.VARIED, *word_mutations.texts(random.Random(0), 500)], False) > 0.9


@pytest.mark.slow
@pytest.mark.parametrize("shape", ["BERT", "XLM-R", "Flan-T5"])
def test_every_character_beside_others(shape):
    dice = random.Random(0)
    file = File(shape, dice)
    characters = list(
        map(chr, [*range(0x4E80), *range(0x9F80, 0xAD00), *range(0xD700, 0xD800), *range(0xF900, 0x10100)])
    )
    characters.remove("\ufdd0")
    if shape == "BERT":
        tokens = dict.fromkeys([*file.model["vocab"], *characters, *(f"##{each}" for each in characters)])
        file.model["vocab"] = {token: token_id for token_id, token in enumerate(tokens)}
    else:
        file.model = word_mutations.unigram(dice, exact=True)
    words = [f"a{one}{other} {one}" for one, other in pairwise(characters)]
    texts = [" ".join(words[at : at + 20]) for at in range(0, len(words), 20)]
    assert fast_share(TokenizersBackend.of(file.spec()), texts, allow_special=False) > 0.99


@pytest.mark.slow
def test_unicode_joins_no_independent_character_to_another():
    codes = character_map.independent_characters(normalizes=True).tolist()
    characters = [character for character in map(chr, codes) if unicodedata.category(character) != "Cn"]
    between_letters = "".join(f"{character}{character}가" for character in characters)
    assert len(regex.findall(r"\X", between_letters)) == len(between_letters)

    decomposed = (unicodedata.normalize("NFD", chr(code)) for code in range(0x10000))
    second_parts = {part for parts in decomposed for part in parts[1:]}
    starts = {unicodedata.normalize("NFKD", character)[0] for character in characters}
    assert starts.isdisjoint(second_parts)
    assert not any(map(unicodedata.combining, starts))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("method", "pattern"),
    [("unigram", "o200k"), ("unigram", "none"), ("sentencepiece", "gpt2"), ("wordpiece", "qwen35")],
)
def test_what_tok_trains_takes_the_fast_path(method, pattern, few_characters):
    backend = tok.train(helpers.DOCUMENTS[:60], 1000, method=method, pattern=pattern, val_frac=0).backend
    assert fast_share(backend, [*helpers.DOCUMENTS[::3], *word_mutations.texts(random.Random(0), 200)], False) > 0.9


def test_equal_scores_need_no_library(few_characters, library_words):
    dice = random.Random(0)
    file = File("Unigram after a pattern", dice)
    file.model["vocab"] = [[token, -1.0] for token, _ in file.model["vocab"]]
    texts = ["".join(dice.choices(word_mutations.ORDINARY, k=30)) for _ in range(200)]
    assert fast_share(TokenizersBackend.of(file.spec()), texts, allow_special=False) == 1
    assert not library_words


def test_a_text_may_have_far_more_ids_than_bytes(few_characters):
    file = File("XLM-R", random.Random(0))
    file.model = word_mutations.unigram(random.Random(0), exact=True)
    file.normalizers = [step("NFKC")]
    backend, texts = TokenizersBackend.of(file.spec()), ["ﷺ" * 2000, "ﷺ " * 2000]
    assert fast_share(backend, texts, allow_special=False) == 1
    assert len(backend.encode(texts, allow_special=False)[0]) > 10 * len(texts[0].encode())


@pytest.mark.parametrize("part", ["model", "normalizer", "pre_tokenizer"])
def test_unknown_settings_leave_the_fast_path(part):
    spec = File("BERT", random.Random(0)).spec()
    spec[part]["novel"] = True
    assert encoding_path(TokenizersBackend.of(spec)).why_not
