import pytest

import tok
from tests import helpers
from tests.reference_bpe import merges_of

TEXTS = ["ab" * 100, "abc" * 33 + " żółć" + "ż" * 40]


def test_extending_caps_pieces_in_bytes_as_training_does():
    settings = {"max_piece_bytes": 16, "min_frequency": 1, "val_frac": 0}
    whole = tok.train(TEXTS, 300, **settings)
    extended = tok.extend(whole.at_size(262), TEXTS, 38, **settings)
    assert max(len(extended.token_bytes(token_id)) for token_id in range(extended.vocab_size)) == 16
    assert merges_of(extended) == merges_of(whole)


@pytest.mark.parametrize("cap", [0, 2, 5])
def test_an_extension_counts_the_tokens_of_whole_pieces(cap, tiny):
    texts = list(helpers.LANGUAGES.values())
    extended = tok.extend(tiny, texts, 150, max_piece_bytes=cap, val_frac=0)
    assert extended.training["train"]["tokens"] == sum(map(len, extended.encode_batch(texts)))
