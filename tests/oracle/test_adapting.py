"""Extending gains at least as much as the usual recipe, and transformers opens what extending and pruning save."""

import io
import json
import re

import pytest
import sentencepiece
import tokenizers
from sentencepiece import sentencepiece_model_pb2
from tokenizers import models, trainers
from transformers import AutoTokenizer

import tok
from tests import helpers
from tests.helpers import DOCUMENTS, LANGUAGES, count, real

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::tok.TokWarning")]

ADDED = 2000


def with_second_sentencepiece(old, sentences):
    """Train a second model of the same type, and append its new characters and then its best new pieces."""
    first = sentencepiece_model_pb2.ModelProto.FromString(old.backend.data)
    written = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(sentences),
        model_writer=written,
        model_type="bpe" if first.trainer_spec.model_type == first.trainer_spec.BPE else "unigram",
        normalization_rule_name=first.normalizer_spec.name,
        split_digits=first.trainer_spec.split_digits,
        vocab_size=6000,
        hard_vocab_limit=False,
        num_threads=1,
        minloglevel=2,
    )
    second = sentencepiece_model_pb2.ModelProto.FromString(written.getvalue())
    new = [piece for piece in second.pieces if piece.piece not in old.backend.vocab]
    first.pieces.extend(sorted(new, key=lambda piece: len(piece.piece) > 1)[:ADDED])
    return sentencepiece.SentencePieceProcessor(model_proto=first.SerializeToString()).encode


def with_second_json(old, sentences):
    """Train a second tokenizer with the same steps, and append its first new tokens, with any merges for them."""
    second = tokenizers.Tokenizer.from_str(old.backend.data.decode())
    second.model = models.BPE() if old.backend.has_merges else models.WordPiece()
    trainer = trainers.BpeTrainer if old.backend.has_merges else trainers.WordPieceTrainer
    second.train_from_iterator(sentences, trainer(vocab_size=8000, show_progress=False))
    learned = json.loads(second.to_str())["model"]
    new = [token for token in sorted(learned["vocab"], key=learned["vocab"].get) if token not in old.backend.vocab]

    spec = json.loads(old.backend.data)
    vocab = spec["model"]["vocab"]
    vocab |= {token: token_id for token_id, token in enumerate(new[:ADDED], old.vocab_size)}
    if old.backend.has_merges:
        merges = [merge.split(" ") if isinstance(merge, str) else merge for merge in spec["model"]["merges"]]
        known = set(map(tuple, merges))
        more = [pair for pair in learned["merges"] if {*pair, "".join(pair)} <= vocab.keys()]
        spec["model"]["merges"] = merges + [pair for pair in more if tuple(pair) not in known]
    joined = tokenizers.Tokenizer.from_str(json.dumps(spec))
    return lambda text: joined.encode(text, add_special_tokens=False).ids


def published(name):
    if name == "mistral":
        return tok.load(helpers.packaged("mistral_common", "data/tokenizer.model.v1"))
    if name == "t5":
        return tok.load(helpers.hub_file("google-t5/t5-small", "spiece.model"))
    return real(name)


@pytest.mark.parametrize("language", ["hin_Deva", "pol_Latn"])
@pytest.mark.parametrize("name", ["mistral", "t5", "google-bert/bert-base-cased", "smollm2"])
def test_extending_gains_as_much_as_appending_a_second_tokenizer(name, language, reference):
    sentences = re.split(r"(?<=[.।]) ", (reference / "flores" / f"{language}.txt").read_text(encoding="utf-8"))
    cut = len(sentences) * 4 // 5
    seen, unseen = sentences[:cut], sentences[cut:]
    old = published(name)
    # The recipe's trainers have no minimum frequency, so Tok gets none.
    recipe = with_second_sentencepiece if old.kind == "SentencePiece" else with_second_json
    theirs = sum(map(len, map(recipe(old, seen), unseen)))
    ours = count(tok.extend(old, iter(seen), ADDED, min_frequency=1, val_frac=0), unseen)
    assert ours <= theirs


@pytest.mark.parametrize("name", ["google-bert/bert-base-cased", "google-t5/t5-small"])
def test_transformers_wraps_and_splits_as_before(name, tmp_path):
    old = real(name)
    pruned = tok.prune(old, iter(DOCUMENTS), 4000, val_frac=0)
    both = tok.extend(pruned, iter(DOCUMENTS), 60, script=["Devanagari"], special=["<|new|>"], val_frac=0)
    before, after = AutoTokenizer.from_pretrained(name), AutoTokenizer.from_pretrained(both.save(tmp_path))
    assert len(after) == 4061
    assert after.all_special_tokens == before.all_special_tokens
    for text in (*LANGUAGES["pol_Latn"].splitlines(), " ".join(old.special_tokens)):
        assert after(text, text).tokens() == before(text, text).tokens()
        assert after.convert_ids_to_tokens(after.encode(text)) == before.convert_ids_to_tokens(before.encode(text))
    for text in (*LANGUAGES["hin_Deva"].splitlines(), "a<|new|>"):
        assert after.encode(text, add_special_tokens=False) == both.encode(text, allow_special=True)
