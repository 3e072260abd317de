"""The fast path gives the library's ids, and reports the changes that decoding everything would."""

import functools
import json
import random

import pytest
import sentencepiece
from sentencepiece import sentencepiece_model_pb2

import tok
from tests import helpers
from tests.helpers import as_documents
from tests.pretokens.test_scanners_and_tables import scanned
from tests.tokenizer import mutations
from tests.tokenizer.mutations import added, byte_level_step, numbered, split_step
from tok.base.encoding_path import EncodingPath
from tok.pretokens import patterns
from tok.shards.manifest import read_manifest
from tok.tokenizer.backends.sentencepiece_backend import SentencePieceBackend
from tok.tokenizer.backends.tokenizers_backend import TokenizersBackend
from tok.tokenizer.fast.bulk_encoder import BulkEncoder
from tok.tokenizer.fast.support import encoding_path, fast_path_spec

BITS = [*helpers.TRICKY, *"   \n\nabe▁é\u0316\u0334\u212b\u1100\u1161\u0e48\u0e38あ\x04", "the", " the", " " * 9, "<s>"]
CONTENTS = ["ab", "abe", "be", "b", "e ", "  ", "   ", "\n", "<s>", "s><", "<s>a", "12", "中中", " the", "the", "aa"]
MARK_SPACES = {"type": "Replace", "pattern": {"String": " "}, "content": "▁"}
each_way = pytest.mark.parametrize("allow_special", [False, True])


def random_texts(dice, bits, count=150):
    sizes = dice.choices([0, 1, 2, 5, 12, 90], k=count)
    return ["".join(dice.choices(dice.sample(bits, 7), k=size)) for size in sizes]


def fast_share(backend, texts, allow_special):
    """Checks every text, and says how many the library did not see."""
    assert encoding_path(backend).compiled
    documents = as_documents(texts)
    encoder = BulkEncoder(backend, allow_special)
    encoded, changes = encoder.encode(documents), []
    rows = backend.encode(texts, allow_special=allow_special)
    for text, row, expected in zip(texts, encoded.rows(), rows, strict=True):
        assert row.tolist() == expected.tolist(), ascii(text)
        if change := backend.round_trip_change(text.encode(), expected.tolist()):
            changes.append((text.encode(), change))
    assert [(documents.text(row), change) for row, change in encoder.changes(documents, encoded)] == changes
    return 1 - len(encoded.by_library) / len(texts)


def splitting(name):
    splits = patterns.UNNAMED.get(name) or [patterns.NAMED[name]]
    ends = "\r\n" if name == "deepseek3" else r"\r\n"  # as their files have it
    digits = {"type": "Digits", "individual_digits": True}
    steps = [digits if split == patterns.DIGITS else split_step(split.replace(r"\r\n", ends)) for split in splits]
    return {"type": "Sequence", "pretokenizers": [*steps, byte_level_step()]}


def with_added(spec, dice, contents):
    for content in dice.sample(contents, dice.randint(0, 5)):
        flags = {flag: dice.random() < 0.1 for flag in ("single_word", "lstrip", "rstrip")}
        flags |= {flag: dice.random() < 0.4 for flag in ("normalized", "special")}
        if content not in [token["content"] for token in spec["added_tokens"]]:
            spec["added_tokens"].append(added(content, 0, **flags))
    return numbered(spec)


@each_way
@pytest.mark.parametrize("name", ["gpt2", "qwen2", "a prefix space", *patterns.UNNAMED])
@pytest.mark.slow
def test_byte_level_tokenizers_with_every_feature(name, allow_special, tiny):
    shares = []
    for seed in range(12):
        dice, spec = random.Random(f"{name}{seed}"), json.loads(tiny.backend.data)
        prefixed = byte_level_step(add_prefix_space=True, use_regex=True)
        spec["pre_tokenizer"] = prefixed if name == "a prefix space" else splitting(name)
        spec["normalizer"] = dice.choice([None, {"type": "NFC"}])
        spec["model"]["unk_token"] = dice.choice([None, "<|endoftext|>"])
        spec["model"]["ignore_merges"] = dice.random() < 0.3
        mutations.without_tokens(spec, dice.choice(["", "Ą", "Ã½"]))
        backend = TokenizersBackend.of(with_added(spec, dice, CONTENTS))
        shares.append(fast_share(backend, random_texts(dice, [*BITS, *backend.added_tokens, *CONTENTS]), allow_special))
    assert sum(shares) / len(shares) > 0.5


@pytest.mark.parametrize("name", patterns.UNNAMED)
@pytest.mark.slow
def test_splitting_agrees_on_every_character_and_on_long_ascii(name, tiny):
    dice, backend = (
        random.Random(0),
        TokenizersBackend.of(json.loads(tiny.backend.data) | {"pre_tokenizer": splitting(name)}),
    )
    codes = [*range(0xD800), *range(0xE000, 0x1FC00), *range(0x20000, 0x110000, 251)]
    texts = ["".join(f"a{chr(code)}!{chr(code)} " for code in codes[at : at + 64]) for at in range(0, len(codes), 64)]
    texts += random_texts(dice, [*helpers.TRICKY, *"あ\u3040\u3097\u3099\u309b・\u9fa5\u9fa6\u200b"], 3000)
    texts += random_texts(dice, [*"  \n\t12aB.'", "   "], 600)
    for text in texts:
        if not any(string in text.encode() for string in fast_path_spec(backend).unusual):
            assert scanned([text], name) == backend.pretokens(text), ascii(text)


def test_pieces_that_fill_a_row_of_the_tournament_or_pass_it():
    dice = random.Random(0)
    texts = ["".join(dice.choices("\0!?", k=edge + off)) for edge in (64, 128, 64**2) for off in range(-3, 3)]
    backend = tok.train(texts, 400, val_frac=0).backend
    assert fast_share(backend, [*texts, "".join(dice.choices("\0!?", k=64**3)), "?" * 64**2], False) == 1


def test_nfc_is_left_to_the_library_wherever_it_changes_a_text(tiny):
    dice, backend = (
        random.Random(0),
        TokenizersBackend.of(json.loads(tiny.backend.data) | {"normalizer": {"type": "NFC"}}),
    )
    marks = [*map(chr, range(0x300, 0x370)), *"\u05b0\u0651\u064e\u093c\u094d\u0e38\u0e48\u1161\u11a8\u3099"]
    texts = [*map(chr, [*range(0x3400), *range(0xF900, 0xFC00)])]
    texts += ["x" * dice.randrange(70) + dice.choice("eé가かक") + "".join(dice.sample(marks, 2)) for _ in range(3000)]
    assert 0.7 < fast_share(backend, texts, False) < 0.95


@each_way
@pytest.mark.parametrize("name", ["pythia", "smollm2", "answerdotai/ModernBERT-base", "tekken", "mistral"])
def test_published_tokenizers(name, allow_special):
    files = {"tekken": "data/tekken_240911.json", "mistral": "data/mistral_instruct_tokenizer_241114.model.v7"}
    backend = (loaded(files[name]) if name in files else helpers.real(name)).backend
    texts = [
        *helpers.VARIED,
        *random_texts(random.Random(0), [*BITS, *list(backend.added_tokens)[-30:], "[MASK]", "[REF]"]),
    ]
    assert fast_share(backend, texts, allow_special) > 0.5
    assert fast_share(backend, helpers.DOCUMENTS, allow_special) > 0.8


@functools.cache
def loaded(path):
    return tok.load(helpers.packaged("mistral_common", path))


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """A SentencePiece BPE like Llama 2's, but some of whose tokens span words."""
    texts = [*helpers.DOCUMENTS[:150], *random_texts(random.Random(0), [*"ab e\n中", "  ", "the"], 300)]
    prefix = tmp_path_factory.mktemp("trained") / "bpe"
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(texts),
        model_prefix=prefix,
        model_type="bpe",
        vocab_size=900,
        character_coverage=0.98,
        byte_fallback=True,
        split_by_whitespace=False,
        remove_extra_whitespaces=False,
        normalization_rule_name="identity",
        user_defined_symbols=["[REF]"],
        minloglevel=2,
    )
    return prefix.with_suffix(".model").read_bytes()


@each_way
def test_sentencepiece_with_tied_scores_and_no_prefix(trained, allow_special):
    for seed in range(8):
        dice, model = random.Random(seed), sentencepiece_model_pb2.ModelProto.FromString(trained)
        model.normalizer_spec.add_dummy_prefix = seed % 2 == 0
        for piece in model.pieces:
            piece.score = [piece.score, piece.score // 50, 0, dice.randrange(9)][seed // 2]
        texts = [*helpers.DOCUMENTS[::9], *random_texts(dice, [*BITS, *CONTENTS, "[REF]", "<unk>", "</s>", "\ufffd"])]
        assert fast_share(SentencePieceBackend(model.SerializeToString()), texts, allow_special) > 0.7


@pytest.mark.parametrize(
    "change",
    [
        lambda model: setattr(model.normalizer_spec, "remove_extra_whitespaces", True),
        lambda model: setattr(model.normalizer_spec, "escape_whitespaces", False),
        lambda model: setattr(model.trainer_spec, "treat_whitespace_as_suffix", True),
        lambda model: setattr(model.trainer_spec, "model_type", model.trainer_spec.UNIGRAM),
        lambda model: setattr(model.pieces[300], "type", model.pieces[300].UNUSED),
        lambda model: setattr(model.pieces[3], "piece", "▁[REF]"),
    ],
)
def test_other_sentencepiece_settings_go_to_the_library(trained, change):
    change(model := sentencepiece_model_pb2.ModelProto.FromString(trained))
    assert encoding_path(SentencePieceBackend(model.SerializeToString())).why_not


@each_way
@pytest.mark.parametrize("scheme", ["prepend", "replace", "first", "always", "never"])
@pytest.mark.slow
def test_character_bpe_as_json(trained, scheme, allow_special):
    vocab = SentencePieceBackend(trained).vocab
    halves = [[token[:cut], token[cut:]] for token in list(vocab)[260:] for cut in range(1, len(token))]
    model = {"type": "BPE", "byte_fallback": True, "unk_token": "<unk>", "fuse_unk": True, "vocab": vocab}
    model["merges"] = [pair for pair in halves if pair[0] in vocab and pair[1] in vocab]
    normalizers = {"prepend": [{"type": "Prepend", "prepend": "▁"}, MARK_SPACES], "replace": [MARK_SPACES]}.get(scheme)
    metaspace = {"type": "Metaspace", "replacement": "▁", "prepend_scheme": scheme, "split": False}
    decoders = [{**MARK_SPACES, "pattern": {"String": "▁"}, "content": " "}, {"type": "ByteFallback"}, {"type": "Fuse"}]
    for seed, strip in enumerate([[], [{"type": "Strip", "content": " ", "start": 1, "stop": 0}]] * 2):
        dice, contents = random.Random(f"{scheme}{seed}"), ["<x>", "x><", "[REF]", "1½"]
        spec = {
            "version": "1.0",
            "added_tokens": [added("<s>", 0), added("<unk>", 0)],
            "normalizer": normalizers and {"type": "Sequence", "normalizers": normalizers},
            "pre_tokenizer": None if normalizers else metaspace,
            "decoder": {"type": "Sequence", "decoders": decoders + strip},
            "model": model,
        }
        texts = [*helpers.DOCUMENTS[::9], *random_texts(dice, [*BITS, *CONTENTS, *contents, "<0x41>"])]
        assert fast_share(TokenizersBackend.of(with_added(spec, dice, contents * 2)), texts, allow_special) > 0.6


def test_results_say_which_path_was_taken(tiny, corpus_file, tmp_path):
    lowered = helpers.edited(tiny, tmp_path / "lower.json", lambda spec: spec.update(normalizer={"type": "Lowercase"}))
    for tokenizer, path in (
        (tiny, EncodingPath(True)),
        (lowered, EncodingPath(False, "it normalises text (Lowercase).")),
    ):
        assert tok.compare(corpus_file, tokenizer).results[0].encoding_path == path
        assert tok.sweep(corpus_file, tokenizer).encoding_path == path
        tok.export(corpus_file, tokenizer, tmp_path / "out", force=True)
        assert read_manifest(tmp_path / "out").encoding_path == path
