"""Offsets on texts that spell specials and hold unknown characters, against those of tokenizers 0.23."""

import json
import random

import pytest
import tokenizers

import tok
from tests import helpers
from tests.oracle.test_tokenizers_023 import trimmed
from tests.tokenizer import mutations

WORDS = ["the", "fox", "Hello", "jumps", "unk", "UNK", "zażółć", "½", "ﬁn", "α", "狐", "42", ",", "<", "]", "!"]
UNKNOWN = ["🦊", "🦊🫠", "𓀀", "\U0010ffff", "ᏣᎳᎩ", "a\x04🦊"]


def texts_for(tokenizer, count=150):
    chance, specials = random.Random(0), sorted(tokenizer.special_tokens, key=tokenizer.special_tokens.get)
    pools = [WORDS, WORDS, UNKNOWN, specials[:5] + specials[-1:], [name for name in specials if "unk" in name.lower()]]
    for _ in range(count):
        parts = [chance.choice(chance.choice(pools) or WORDS) for _ in range(chance.randint(1, 8))]
        yield "".join(part + chance.choice(["", "", " ", " ", "  ", "\n"]) for part in parts)


def oracle_for(spec, allow_special):
    if not allow_special and isinstance(pieces := spec["model"]["vocab"], list):  # a Unigram would still find them
        for token in spec["added_tokens"]:
            pieces[token["id"]][0] = token["content"] = f"never in a text {token['id']}"
    oracle = tokenizers.Tokenizer.from_str(json.dumps({**spec, "post_processor": None}))
    oracle.encode_special_tokens = not allow_special
    return oracle


def assert_same_spans(tokenizer, oracle, text, allow_special):
    expected, ours = oracle.encode(text, add_special_tokens=False), tokenizer.offsets(text, allow_special=allow_special)
    assert [token.id for token in ours] == expected.ids
    rows = [row for row in zip(ours, expected.offsets, expected.tokens, strict=True) if row[2] != "▁"]
    assert [trimmed(text, token.chars) for token, _, _ in rows] == [trimmed(text, span) for _, span, _ in rows], text


@pytest.mark.parametrize("allow_special", [False, True])
@pytest.mark.parametrize("name", ["bert-base-uncased", "t5-small", "xlm-roberta-base", "pythia", "roberta-base"])
def test_spans_are_the_librarys(name, allow_special):
    tokenizer = helpers.real(name)
    oracle = oracle_for(json.loads(tokenizer.backend.data), allow_special)
    for text in ["Hello 🦊 world, BERT prints [UNK] for it", "the <unk> fox 🦊 jumps", *texts_for(tokenizer)]:
        assert_same_spans(tokenizer, oracle, text, allow_special)


@pytest.mark.parametrize("allow_special", [False, True])
@pytest.mark.parametrize("name", ["smollm2", "gpt2", "pythia"])
def test_dropped_bytes_shift_nothing(name, allow_special, tmp_path):
    """0.23 shifts spans after a byte that it drops, so it is given those bytes, as tokens that nothing merges."""
    spec = mutations.without_tokens(mutations.cut_down(name), "" if name == "smollm2" else "Î±¦")
    tokenizer, vocab = tok.load(mutations.written(spec, tmp_path)), spec["model"]["vocab"]
    lacked = [byte for byte in tokenizers.pre_tokenizers.ByteLevel.alphabet() if byte not in vocab]
    vocab |= {byte: len(vocab) + index for index, byte in enumerate(lacked)}
    oracle, compared = oracle_for(mutations.numbered(spec), allow_special), 0
    for text in ["α ½", "e\u0301α ½", *texts_for(tokenizer)]:
        whole, ours = oracle.encode(text), tokenizer.offsets(text, allow_special=allow_special)
        rows = zip(whole.ids, whole.offsets, strict=True)
        kept = [(oracle.id_to_token(i), span) for i, span in rows if oracle.id_to_token(i) not in lacked]
        if [name for name, _ in kept] == [tokenizer.id_to_token(token.id) for token in ours]:  # no merge over a gap
            assert [trimmed(text, token.chars) for token in ours] == [trimmed(text, span) for _, span in kept], text
            compared += len(kept) < len(whole.ids)
    assert compared > 10
