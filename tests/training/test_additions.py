"""What is asked for by name: digits, NFC, presets, words and specials."""

import json

import pytest

import tok
from tests import helpers
from tests.helpers import DOCUMENTS
from tok.app.explore.token_data import of_chat
from tok.tokenizer.fast.support import capabilities_of

WORDS = ["Kubernetes", "Kube", "PyTorch", "COVID-19", "C++", "źdźbło", "New York"]
pytestmark = [pytest.mark.engine, pytest.mark.filterwarnings("ignore::tok.TokWarning")]


def texts_of(tokenizer, text):
    return [tokenizer.decode([token]) for token in tokenizer.encode(text)]


@pytest.mark.parametrize("pattern", ["o200k", "gpt2"])
@pytest.mark.parametrize(
    ("digits", "expected"), [(1, "1 2 3 4 5 6 7"), (2, "12 34 56 7"), (3, "123 456 7"), ("3-right", "1 234 567")]
)
def test_digits(pattern, digits, expected):
    trained = tok.train(["1234567"] * 3, 300, pattern=pattern, digits=digits, val_frac=0)
    assert texts_of(trained, "1234567") == expected.split()
    assert capabilities_of(trained.backend).scanner


def test_digits_need_a_named_pattern():
    with pytest.raises(tok.TokError, match="`digits` changes a named pattern"):
        tok.train(DOCUMENTS, 300, pattern=r"\w+", digits=1)


def test_nfc_learns_one_spelling():
    trained = tok.train(["cafe\u0301", "caf\xe9"], 300, normalize="nfc", val_frac=0)
    assert texts_of(trained, "cafe\u0301") == ["caf\xe9"]
    assert trained.training["train"]["tokens"] == 2


def test_presets_keep_their_specials_beside_those_given():
    chatml = tok.train(DOCUMENTS, 300, preset="chatml", special=["<|tool|>"])
    chat = of_chat(chatml, [{"role": "user", "content": "Hi"}], add_generation_prompt=True)
    assert chat.text == "<|im_start|>user\nHi<|im_end|>\n<|im_start|>assistant\n"
    assert (chat.spans.ids[0], chatml.eos_id, chatml.pad_id, chatml.special_tokens["<|tool|>"]) == (1, 2, 0, 3)
    fim = tok.train(DOCUMENTS, 300, preset="fim")
    assert (fim.eos_id, fim.encode("<|fim_prefix|><|fim_suffix|>", allow_special=True)) == (0, [1, 3])


@pytest.mark.parametrize("pattern", ["o200k", "gpt2", "llama3"])
@pytest.mark.parametrize("learning", [{}, {"corpus": DOCUMENTS}, {"corpus": DOCUMENTS, "add": 20}])
def test_a_word_is_one_token_and_only_where_it_is_a_word(pattern, learning):
    old = tok.train(DOCUMENTS, 400, pattern=pattern)
    new = tok.extend(old, words=WORDS, special=["<|tool|>"], **learning)
    first_word = old.vocab_size + learning.get("add", 0)
    for word in WORDS:
        found = texts_of(new, text := f'{word} or {word}, "{word}" and {word}\'s')
        assert (found.count(word), found.count(f" {word}"), "".join(found)) == (2, 2, text)
    assert max(new.encode("Kubernetesque unKubed Kubes źdźbłom New Yorker")) < first_word
    assert new.encode("<|tool|>", allow_special=True) == [first_word + 2 * len(WORDS)]
    assert new.training["settings"]["pattern"] == new.pattern != old.pattern
    assert ("effect" in new.training) == bool(learning)
    if "add" not in learning:
        assert new.encode_batch(DOCUMENTS) == old.encode_batch(DOCUMENTS)
    spelled = json.loads(new.files()["id_map.json"])["new_tokens"]
    for token in range(old.vocab_size, new.vocab_size):
        assert old.decode_bytes(spelled[str(token)]) == new.token_bytes(token)


def test_words_that_are_pieces_leave_the_pattern_and_the_compiled_path(tmp_path):
    old = tok.train(DOCUMENTS, 400, pattern="gpt2")
    (tmp_path / "words.txt").write_text("Kubernetes\r\n\r\nKubernetes\r\n")
    helpers.run("extend", old.save(tmp_path / "old"), "--words", tmp_path / "words.txt", "-o", tmp_path / "new")
    new = tok.load(tmp_path / "new")
    assert (new.pattern, new.vocab_size, capabilities_of(new.backend).scanner) == (old.pattern, 402, "gpt2")
    assert tok.compare(["Kubernetes Kubernetes"], new).results[0].tokens == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "`add` is needed, or else"),
        ({"add": 5}, "name one"),
        ({"special": ["<|endoftext|>"]}, "a token already"),
        ({"words": "absent.txt"}, "absent.txt"),
        ({"words": ["fox"], "min_frequency": 5}, "needs `add`"),
    ],
)
def test_what_cannot_be_added_is_refused(options, message):
    with pytest.raises(tok.TokError, match=message):
        tok.extend(tok.train(DOCUMENTS, 300), **options)
