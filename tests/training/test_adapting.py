import json

import pytest
from hypothesis import given, strategies

import tok
from tests import helpers
from tests.helpers import DOCUMENTS, VARIED, count, real
from tests.reference_bpe import merges_of

corpora = strategies.lists(strategies.text("aabc é\n", min_size=1, max_size=80), min_size=1, max_size=6)


def id_map(tokenizer):
    return json.loads(tokenizer.files()["id_map.json"])


@given(corpora, corpora, helpers.texts)
@pytest.mark.slow
def test_extending_keeps_old_ids_and_adds_only_reachable_tokens(first, second, text):
    old = tok.train(iter(first), 275, min_frequency=1, val_frac=0)
    new = tok.extend(old, iter(second), 15, min_frequency=1, val_frac=0)
    assert new.backend.token_bytes[: old.vocab_size] == old.backend.token_bytes
    assert new.special_tokens == old.special_tokens
    assert new.decode(new.encode(text)) == text
    assert new.backend.bpe.unreachable() == []
    assert len(new.encode(text)) <= len(old.encode(text))
    for token, spelled in id_map(new)["new_tokens"].items():
        assert old.decode_bytes(spelled) == new.token_bytes(int(token))


def test_extending_on_the_same_text_is_training_further(tiny):
    assert merges_of(tok.extend(tiny.at_size(600), DOCUMENTS, 300, val_frac=0)) == merges_of(tiny)


@given(corpora, corpora, helpers.texts, strategies.floats(0, 1))
@pytest.mark.slow
def test_pruning_keeps_bytes_specials_and_parts(first, second, text, share):
    old = tok.train(iter(first), 290, min_frequency=1, val_frac=0)
    size = 257 + round(share * (old.vocab_size - 257))
    new = tok.prune(old, iter(second), size, val_frac=0)
    assert (new.vocab_size, new.special_tokens, len(merges_of(new))) == (size, old.special_tokens, size - 257)
    assert new.decode(new.encode(text)) == text
    assert new.backend.bpe.unreachable() == []
    kept = {before: after for before, after in enumerate(id_map(new)["old_to_new"]) if after is not None}
    assert [old.token_bytes(token) for token in kept] == [new.token_bytes(token) for token in kept.values()]


def test_pruning_beats_cutting_on_the_text_it_was_pruned_for(tiny, tmp_path):
    polish = helpers.LANGUAGES["pol_Latn"].splitlines()
    pruned = tok.prune(tiny, helpers.write_jsonl(tmp_path / "pl.jsonl", polish), 400, val_frac=0)
    assert count(pruned, polish) < count(tiny.at_size(400), polish)
    assert (pruned.training["effect"]["before"], pruned.training["effect"]["after"]) == (
        count(tiny, polish),
        count(pruned, polish),
    )


@pytest.mark.parametrize("name", ["gpt2", "cl100k_base", "pythia", "smollm2", "llama3"])
def test_real_tokenizers_extend_and_the_gain_curve_is_exact(name, corpus_file):
    old = helpers.llama3() if name == "llama3" else real(name)
    new = tok.extend(old, corpus_file, 150, min_frequency=1, val_frac=0)
    assert new.vocab_size == old.vocab_size + 150
    assert new.backend.token_bytes[: old.vocab_size] == old.backend.token_bytes
    assert [new.encode(special, allow_special=True) for special in old.special_tokens] == [
        [i] for i in old.special_tokens.values()
    ]
    assert new.decode_batch(new.encode_batch(VARIED)) == old.decode_batch(old.encode_batch(VARIED))
    gain = {point["added"]: point["tokens"] for point in new.training["gain"]}
    assert (gain[0], gain[150]) == (count(old, DOCUMENTS), count(new, DOCUMENTS))
    assert gain[60] == count(tok.extend(old, iter(DOCUMENTS), 60, min_frequency=1, val_frac=0), DOCUMENTS) < gain[0]
    added = range(old.vocab_size, new.vocab_size)
    assert all(new.backend.bpe.tree(token, new.id_to_token(token)).rank is not None for token in added)


def test_llama3_prunes_to_the_size_and_stays_lossless(corpus_file):
    pruned = tok.prune(helpers.llama3(), corpus_file, 4000, val_frac=0)
    assert (pruned.vocab_size, len(pruned.special_tokens)) == (4000, 256)
    assert pruned.decode_batch(pruned.encode_batch(VARIED)) == VARIED


def test_a_tokenizer_with_no_vocabulary_to_edit_is_refused():
    for verb in (tok.extend, tok.prune):
        with pytest.raises(tok.TokError, match="is a bytes tokenizer, and only a"):
            verb("bytes", DOCUMENTS, 300)
