"""A method that learns no merges gets the counting, the split and the record from the driver."""

import pytest

import tok
from tests import helpers
from tok.tokenizer.backends.tokenizers_backend import TokenizersBackend
from tok.training.methods import METHODS
from tok.training.methods.method import Method


class CommonestWords(Method):
    """A Unigram of the commonest pre-tokens, with byte fallback."""

    def learn(self, start, size, corpus):
        counted = self.count(start, corpus)
        counts = counted.for_training()[0].learnable()
        numbers = [number for number in (-counts.counts).argsort(kind="stable") if counts.counts[number]]
        words = [counts.table.pretoken(number).decode() for number in numbers]
        tokens = [*start.special_tokens, *(f"<0x{byte:02X}>" for byte in range(256)), *words][:size]
        model = {"type": "Unigram", "vocab": [[token, -1.0] for token in tokens], "unk_id": 0, "byte_fallback": True}
        steps = {
            "pre_tokenizer": start.backend.spec["pre_tokenizer"]["pretokenizers"][0],
            "decoder": {"type": "Sequence", "decoders": [{"type": "ByteFallback"}, {"type": "Fuse"}]},
            "post_processor": None,
        }
        return self.result(start, TokenizersBackend.of({**start.backend.spec, **steps, "model": model}), size, counted)

    def too_few_tokens(self, reached, size):
        return f"There are only {reached} words."


@pytest.fixture(autouse=True)
def listed_method(monkeypatch):
    monkeypatch.setitem(METHODS, "words", CommonestWords)


def test_a_unigram_method_is_trained_and_recorded():
    texts = helpers.DOCUMENTS[:20]
    tokenizer = tok.train(texts, 300, method="words", val_frac=0)
    assert (tokenizer.backend.kind, tokenizer.vocab_size) == ("Unigram", 300)
    assert tokenizer.training["train"]["tokens"] == sum(len(tokenizer.encode(text)) for text in texts)


def test_the_method_words_the_warning_of_a_small_vocabulary():
    tokenizer = tok.train(["one two"], 300, method="words", val_frac=0)
    assert tokenizer.training["warnings"] == ["There are only 259 words."]
