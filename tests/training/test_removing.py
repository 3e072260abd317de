import pytest

import tok
from tests.helpers import DOCUMENTS, codes
from tok.options.training import PruningOptions


def tokens(tokenizer):
    return {tokenizer.token_bytes(token_id) for token_id in range(tokenizer.vocab_size)}


@pytest.mark.parametrize("more", [(), (DOCUMENTS,), (DOCUMENTS, 500)])
def test_a_named_token_goes_with_what_is_built_from_it(more, tiny):
    named = b"he"
    pruned = tok.prune(tiny, *more, remove=[named.decode()])
    gone = tokens(tiny) - tokens(pruned)
    assert named in gone
    assert pruned.vocab_size == 500 if 500 in more else all(named in token for token in gone)
    assert "unreachable" not in codes(pruned)
    assert [pruned.decode(ids) for ids in pruned.encode_batch(DOCUMENTS)] == DOCUMENTS


def test_bytes_and_specials_stay(tiny):
    with pytest.warns(tok.TokWarning, match="these ids stay: 0, 70"):
        assert tokens(tiny) - tokens(tok.prune(tiny, remove_ids=[0, 70, 899])) == {tiny.token_bytes(899)}


def test_ids_are_pasted_as_they_are_for_decode():
    assert PruningOptions.from_words({"remove_ids": "tensor([[300, 412]])"}).remove_ids == (300, 412)
    with pytest.raises(tok.TokError, match="not a token id"):
        PruningOptions.from_words({"remove_ids": "1k"})


@pytest.mark.parametrize("options", [{}, {"remove": ["no such"]}, {"remove_ids": [900]}, {"vocab_size": 500}])
def test_what_cannot_be_done_is_refused(options, tiny):
    with pytest.raises(tok.TokError, match=f"`{next(iter(options), 'vocab_size')}`"):
        tok.prune(tiny, **options)
