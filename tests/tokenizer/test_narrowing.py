import pytest

from tests import helpers
from tok.tokenizer.fast.narrowing import narrowed


@pytest.mark.parametrize("name", ["tiny", "wide", "gpt2", "FacebookAI/roberta-base"])
def test_a_narrowed_tokenizer_gives_the_same_ids(name, request):
    tokenizer = request.getfixturevalue(name) if name in ("tiny", "wide") else helpers.real(name)
    for texts in (helpers.VARIED[::3], ["a <mask> x<|endoftext|>y</s>"], [""]):
        backend, real_ids = narrowed(tokenizer.backend, "".join(texts).encode())
        assert len(backend.vocab) < len(tokenizer.backend.vocab)
        for allow_special in (False, True):
            found = [real_ids[ids].tolist() for ids in backend.encode(texts, allow_special=allow_special)]
            assert found == tokenizer.encode_batch(texts, allow_special=allow_special)
