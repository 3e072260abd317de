"""tokenizers 0.23 has the trainer and the offsets that Tok's own must equal."""

import json
import unicodedata

import numpy as np
import pytest
import tokenizers
from tokenizers import models, pre_tokenizers, trainers

import tok
from tests import helpers
from tok.kernels import character_classes
from tok.pretokens.patterns import NAMED


def test_the_class_table_is_that_of_every_code_point():
    assert np.array_equal(character_classes.table(), character_classes.ask_tokenizers())


@pytest.mark.parametrize("pattern", [*NAMED.values(), r"\w+"], ids=[*NAMED, "custom"])
def test_merges_equal_its_trainers(pattern):
    texts, oracle = [*helpers.VARIED, *helpers.DOCUMENTS], tokenizers.Tokenizer(models.BPE())
    split = pre_tokenizers.Split(tokenizers.Regex(pattern), "isolated")
    oracle.pre_tokenizer = pre_tokenizers.Sequence(
        [split, pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)]
    )
    settings = {
        "special_tokens": ["<|endoftext|>"],
        "initial_alphabet": pre_tokenizers.ByteLevel.alphabet(),
        "show_progress": False,
    }
    oracle.train_from_iterator(texts, trainers.BpeTrainer(vocab_size=3000, min_frequency=2, **settings))
    expected = json.loads(oracle.to_str())["model"]
    ours = json.loads(tok.train(texts, 3000, pattern=pattern, max_piece_bytes=0, val_frac=0).backend.data)["model"]
    assert (ours["merges"], ours["vocab"]) == (expected["merges"], expected["vocab"])


def trimmed(text, span):
    """Less the spaces and combining marks at either end, where 0.23 is itself off."""
    solid = [at for at in range(*span) if not (text[at].isspace() or unicodedata.category(text[at])[0] == "M")]
    return (solid[0], solid[-1]) if solid else None


@pytest.mark.parametrize(
    "repository", ["google-bert/bert-base-uncased", "FacebookAI/xlm-roberta-base", "google-t5/t5-small"]
)
def test_offsets_agree_on_flores(repository, reference):
    oracle, agreement = tokenizers.Tokenizer.from_file(str(helpers.hub_file(repository, "tokenizer.json"))), {}
    for path in sorted((reference / "flores").iterdir()):
        text = path.read_text(encoding="utf-8")[:60_000]
        expected, ours = oracle.encode(text, add_special_tokens=False), helpers.real(repository).offsets(text)
        assert [token.id for token in ours] == expected.ids
        rows = zip(ours, expected.offsets, expected.tokens, strict=True)
        agreement[path.stem] = np.mean(
            [
                token.chars == span or trimmed(text, token.chars) == trimmed(text, span)
                for token, span, name in rows
                if name != "▁"
            ]
        )
    assert min(agreement.values()) >= 0.999, agreement
