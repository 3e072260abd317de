"""Encoding, decoding and offsets."""

import re

import numpy as np
import pytest
from hypothesis import given, strategies

import tok
from tests import helpers
from tests.helpers import VARIED, as_documents, real
from tok.app.explore import token_data
from tok.tokenizer.fast.bulk_encoder import BulkEncoder


def assert_tiles(tokenizer, text):
    data, at = text.encode(), 0
    for token in tokenizer.offsets(text):
        start, end = token.bytes
        assert (start, data[start:end]) == (at, tokenizer.token_bytes(token.id))
        first, last = len(data[:start].decode(errors="ignore")), len(text) - len(data[end:].decode(errors="ignore"))
        assert token.chars == (first, last)
        at = end
    assert at == len(data)


@pytest.mark.parametrize("name", ["tiny", "bytes", "gpt2", "roberta-base"])
@given(text=helpers.texts)
@pytest.mark.slow
def test_byte_level_spans_tile_the_text(name, tiny, text):
    assert_tiles(tiny if name == "tiny" else real(name), text)


def letters(text):
    return re.findall("[a-z0-9]", text.encode("ascii", "ignore").decode().lower())


@pytest.mark.parametrize("name", ["bert-base-uncased", "xlm-roberta-base", "t5-small", "pythia", "smollm2"])
@given(text=strategies.just("Żółw and 12 Foxes,  ran\n") | helpers.texts)
def test_aligned_spans_lie_in_order_on_their_own_text(name, text):
    tokens = real(name).offsets(text)
    assert [token.id for token in tokens] == real(name).encode(text)
    assert all(0 <= token.chars[0] <= token.chars[1] <= len(text) for token in tokens)
    assert all(0 <= token.bytes[0] <= token.bytes[1] <= len(text.encode()) for token in tokens)
    assert [token.chars[1] for token in tokens] == sorted(token.chars[1] for token in tokens)
    covered = {at for token in tokens for at in range(*token.chars)}
    assert {at for at, character in enumerate(text) if letters(character)} <= covered
    for token in tokens:
        before, own = text[: token.chars[0]], text[slice(*token.chars)]
        assert len(before.encode()) <= token.bytes[0] <= token.bytes[1] <= len((before + own).encode())
        if own.isascii() and own and (spelled := real(name).decode([token.id], skip_special=True)):
            assert letters(own) == letters(spelled)


@pytest.mark.parametrize("name", ["tiny", "gpt2", "roberta-base", "cl100k_base", "o200k_base", "llama3"])
def test_the_compiled_encoder_gives_the_librarys_ids(name, tiny, monkeypatch):
    monkeypatch.setattr("tok.pretokens.blocks.BLOCK_PRETOKENS", 500)
    monkeypatch.setattr("tok.tokenizer.fast.pretoken_encoder._CACHED_PRETOKENS", 1500)
    monkeypatch.setattr(BulkEncoder, "_with_library", lambda *_: pytest.fail("the fast path was not taken"))
    tokenizer = tiny if name == "tiny" else helpers.llama3() if name == "llama3" else real(name)
    own_tokens = [surface.decode(errors="ignore") or "-" for surface in tokenizer.backend.token_bytes[-3000:]]
    texts = [*VARIED, *own_tokens, "".join(own_tokens).replace(" ", ""), "ACGT" * 3000]
    rows = BulkEncoder(tokenizer.backend).encode(as_documents(texts)).rows()
    assert [row.tolist() for row in rows] == tokenizer.encode_batch(texts)


def test_gpt2_on_an_emoji():
    tokens = real("gpt2").offsets("a🦊b")
    assert [token.chars for token in tokens] == [(0, 1), (1, 2), (1, 2), (1, 2), (2, 3)]
    page = token_data.of_text(real("gpt2"), "a🦊b").page(0, with_pretokens=False)
    assert " ".join(page["hex"][str(token.id)] for token in tokens[1:4]) == "f0 9f a6 8a"


def test_roberta_keeps_its_spaces():
    assert [token.chars for token in real("roberta-base").offsets("a   b")] == [(0, 1), (1, 2), (2, 3), (3, 5)]


def test_normalised_characters_map_to_the_original():
    assert [token.chars for token in real("bert-base-uncased").offsets("한")] == [(0, 1)] * 3
    text = "½ ﬁn  狐"
    covered = [text[slice(*token.chars)].strip() for token in real("xlm-roberta-base").offsets(text)]
    assert [part for part in covered if part] == ["½", "ﬁn", "狐"]


def test_dropped_text_has_no_token_and_composed_text_keeps_its_marks():
    assert [token.chars for token in real("smollm2").offsets("a\x04b")] == [(0, 1), (2, 3)]
    assert [token.chars for token in real("pythia").offsets("e\u0301 x")] == [(0, 2), (2, 4)]


def test_sentencepiece_bytes_share_their_character():
    tokens = tok.load(helpers.packaged("mistral_common", "data/tokenizer.model.v1")).offsets("a🦊b")
    assert [(token.chars, token.bytes) for token in tokens[1:5]] == [((1, 2), (byte, byte + 1)) for byte in range(1, 5)]


def test_special_strings_are_plain_text_unless_allowed(tiny):
    assert 0 not in tiny.encode("x<|endoftext|>y")
    assert [(token.id == 0, token.chars) for token in tiny.offsets("x<|endoftext|>y", allow_special=True)][1] == (
        True,
        (1, 14),
    )


def test_bos_and_eos_are_opt_in_and_shift_nothing():
    llama = helpers.llama3()
    marked = llama.offsets("zażółć", bos=True, eos=True)
    assert marked[1:-1] == llama.offsets("zażółć")
    assert (marked[0], marked[-1]) == (tok.Token(128000, (0, 0), (0, 0)), tok.Token(128001, (10, 10), (6, 6)))
    assert real("roberta-base").encode("hi") == [3592]


def test_offsets_of_given_ids_cope_with_a_broken_character():
    tokens = tok.load("bytes").offsets_of_ids([97, 0xF0, 0x9F, 98, 0xC5, 0xBC])
    assert [token.chars[0] for token in tokens] == [0, 1, 1, 2, 3, 3]


def test_tokens_and_ids(tiny):
    assert tiny.id_to_token(tiny.token_to_id("Ġ")) == "Ġ"
    assert tiny.decode([0, *tiny.encode("a")], skip_special=True) == "a"
    assert tiny.decode(tiny.encode("🦊")[:2]) == "\ufffd"
    for bad in (
        lambda: tiny.token_to_id("no such"),
        lambda: tiny.decode([900]),
        lambda: tiny.decode([-1]),
        lambda: tiny.encode("\ud83d"),
    ):
        with pytest.raises(tok.TokError):
            bad()


def test_the_byte_tokenizer():
    plain = tok.load("bytes")
    assert (plain.vocab_size, plain.special_tokens) == (512, {"<eos>": 0, "<pad>": 1, "<unk>": 2})
    assert plain.encode("ż<eos>")[:3] == [0xC5, 0xBC, ord("<")]
    assert plain.decode_batch([[0xC5, 0xBC, 0]]) == ["ż\0"]
    assert plain.decode([65, 0, 1, 2], skip_special=True) == "A"
    assert [token.bytes for token in plain.offsets("a<eos>b", allow_special=True)] == [(0, 1), (1, 6), (6, 7)]
    with pytest.raises(tok.TokError, match="256"):
        plain.decode([256])


def test_padded_batches_never_truncate_unasked():
    plain = tok.load("bytes")
    batch = plain.encode_padded(["ACGT", "A"], length=4, truncate=True, eos=True)
    assert batch.input_ids.tolist() == [[65, 67, 71, 0], [65, 0, 1, 1]]
    assert (batch.attention_mask.tolist(), batch.truncated.tolist()) == ([[1, 1, 1, 1], [1, 1, 0, 0]], [1, 0])
    assert np.array_equal(plain.encode_padded(["AC", "A"], side="left").attention_mask, [[1, 1], [0, 1]])
    with pytest.raises(tok.TokError, match="truncate=True"):
        plain.encode_padded(["ACGT"], length=3)


def test_cutting_renumbers_without_gaps():
    small = real("gpt2").at_size(1000)
    assert (small.vocab_size, small.special_tokens) == (1000, {"<|endoftext|>": 999})
    assert small.backend.token_bytes[:999] == real("gpt2").backend.token_bytes[:999]
    assert tok.load("gpt2@1k").sha256 == small.sha256
    with pytest.raises(tok.TokError, match="from 257 to 50257"):
        tok.load("gpt2@100")
