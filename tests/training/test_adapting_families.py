"""What extending and pruning guarantee, for each family. The saved files are run by their own libraries."""

import functools
import io
import json
import random
import tempfile
from pathlib import Path

import pytest
import sentencepiece

import tok
from tests import helpers
from tests.helpers import DOCUMENTS, LANGUAGES, count
from tok.tokenizer.comparison.texts import AWKWARD

pytestmark = pytest.mark.filterwarnings("ignore::tok.TokWarning")


def sentences(*languages):
    return [line for language in languages for line in LANGUAGES[language].splitlines()]


KNOWN = sentences("eng_Latn", "deu_Latn", "rus_Cyrl")
NEW = sentences("hin_Deva", "pol_Latn", "ell_Grek")
BENGALI = "আমি বাংলায় গান গাই। ที่นี่ 中文"  # Its bytes begin as Devanagari's do, and it has the same full stop.


def random_texts(tokenizer, how_many=300):
    dice = random.Random(0)
    units = [token.decode(errors="ignore") for token in tokenizer.backend.token_bytes] + [" "] * 100
    return ["".join(dice.choices(units, k=dice.randint(1, 6))) for _ in range(how_many)]


def opened(name, data):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, name).write_bytes(data)
        return tok.load(Path(folder, name))


def by_sentencepiece(**settings):
    """Its roles have ids in the middle, so that a pruning must renumber them."""
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(KNOWN),
        model_writer=model,
        vocab_size=560 if settings.get("byte_fallback") else 300,
        user_defined_symbols=["<sep>"],
        unk_id=299,
        eos_id=298,
        num_threads=1,
        minloglevel=2,
        **settings,
    )
    return opened("tokenizer.model", model.getvalue())


def as_json(tokenizer):
    with tempfile.TemporaryDirectory() as folder:
        tok.convert(tokenizer, folder, to="hf", allow_changes=True)
        return tok.load(folder)


def like_bert():
    words = sorted({word for text in KNOWN for word in text.lower().split() if word.isalpha()})
    characters = sorted(set("".join(KNOWN).lower()) - {" "})
    tokens = [*characters, *(f"##{each}" for each in characters), *words, *(f"##{word[-3:]}" for word in words)]
    tokens = [*dict.fromkeys(tokens), "[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
    return opened("vocab.txt", "\n".join(tokens).encode())


FAMILIES = {
    "bpe.model": lambda: by_sentencepiece(model_type="bpe", byte_fallback=True, normalization_rule_name="identity"),
    "lossy-bpe.model": lambda: by_sentencepiece(model_type="bpe", normalization_rule_name="identity"),
    "unigram.model": lambda: by_sentencepiece(model_type="unigram"),
    "bpe.json": lambda: as_json(family("bpe.model")),
    "unigram.json": lambda: as_json(family("unigram.model")),
    "bert": like_bert,
    "own bpe": lambda: tok.train(iter(KNOWN), 520, method="sentencepiece", val_frac=0),
    "own unigram": lambda: tok.train(iter(KNOWN), 520, method="unigram", val_frac=0),
    "own wordpiece": lambda: tok.train(iter(KNOWN), 420, method="wordpiece", val_frac=0),
}


@functools.cache
def family(name):
    return FAMILIES[name]()


@pytest.fixture(params=FAMILIES)
def old(request):
    return family(request.param)


def saved(tokenizer, folder):
    return tok.load(tokenizer.save(folder) / tokenizer.backend.file_name)


def id_map(tokenizer):
    return json.loads(tokenizer.files()["id_map.json"])


def can_produce(tokenizer, token_id):
    text = tokenizer.token_bytes(token_id).decode()
    return any(token_id in ids for ids in tokenizer.encode_batch(lead + text for lead in ("", "0", "\n", "q", "я")))


@pytest.mark.slow
def test_extending_keeps_old_ids_and_every_new_token_can_be_produced(old, tmp_path):
    made = tok.extend(old, iter(NEW), 250, special=["<|new|>"], added_token=["<think>"], val_frac=0)
    new = saved(made, tmp_path)
    assert (new.kind, new.vocab_size) == (old.kind, old.vocab_size + 252)
    assert new.backend.token_strings[: old.vocab_size] == old.backend.token_strings
    assert new.special_tokens == old.special_tokens | {"<|new|>": new.vocab_size - 1}
    assert old.vocab_size in new.encode("a<think>b")
    assert [token for token in range(old.vocab_size, new.vocab_size - 1) if not can_produce(new, token)] == []

    texts = [text for text in (*DOCUMENTS, *random_texts(old)) if old.backend.unknown_id not in old.encode(text)]
    assert new.decode_batch(new.encode_batch(texts)) == old.decode_batch(old.encode_batch(texts))
    assert count(new, texts) <= count(old, texts)
    for token, spelled in id_map(made)["new_tokens"].items():
        if old.backend.unknown_id not in spelled and int(token) not in (old.vocab_size, new.vocab_size - 1):
            assert b"".join(map(old.token_bytes, spelled)) == new.token_bytes(int(token))


@pytest.mark.parametrize("name", [*FAMILIES, "byte-level", "byte-level with marks"])
@pytest.mark.slow
def test_text_without_the_script_keeps_its_ids(name):
    old = family(name) if name in FAMILIES else tok.train(iter([*KNOWN, BENGALI] * 2), 500, pattern="gpt2", val_frac=0)
    corpus = [*NEW, *[BENGALI] * 9]
    new = tok.extend(old, iter(corpus), 80, script=["Devanagari"], keep_marks="marks" in name, val_frac=0)
    assert new.vocab_size == old.vocab_size + 80
    others = [*(set(DOCUMENTS) - set(sentences("hin_Deva"))), BENGALI, "। ॥", *AWKWARD, *random_texts(old)]
    assert new.encode_batch(others) == old.encode_batch(others)
    changed = {language: each["changed"] for language, each in new.training["other_text"].items() if each["changed"]}
    assert list(changed) == ["hin_Deva"]


@pytest.mark.slow
def test_pruning_makes_no_unknown_tokens(old, tmp_path):
    vocabulary = old.vocabulary
    texts = [*DOCUMENTS, *random_texts(old)]
    before = old.encode_batch(texts)
    for size in (vocabulary.smallest_size + 3, (vocabulary.smallest_size + old.vocab_size) // 2):
        made = tok.prune(old, KNOWN[:6], size, val_frac=0)
        new = saved(made, tmp_path / str(size))
        assert (new.kind, new.vocab_size) == (old.kind, size)
        new_ids = id_map(made)["old_to_new"]
        assert new.special_tokens == {name: new_ids[token] for name, token in old.special_tokens.items()}
        assert new.backend.unknown_id == new_ids[old.backend.unknown_id]
        for was, now in zip(before, new.encode_batch(texts), strict=True):
            assert old.backend.unknown_id in was or new.backend.unknown_id not in now
            assert new.decode(now) == old.decode(was)
            renumbered = [new_ids[token] for token in was]
            assert None in renumbered or now == renumbered


def test_a_pruned_model_file_names_its_roles_by_their_new_ids(tmp_path):
    old = family("unigram.model")
    folder = tok.prune(old, KNOWN[:6], 200, val_frac=0).save(tmp_path)
    theirs = sentencepiece.SentencePieceProcessor(model_file=str(folder / "tokenizer.model"))
    assert (theirs.eos_id(), theirs.unk_id()) == (198, 199)
    assert theirs.encode("Ｔ<sep>", out_type=str)[-2:] == ["T", "<sep>"]  # It still normalizes.


def test_words_become_one_token_each(old):
    new = tok.extend(old, words=["kubernetes", "kube", "γεια"])
    for word in ("kubernetes", "kube", "γεια"):
        assert len(new.encode(f"a {word}")) == len(new.encode("a")) + 1
        assert new.decode(new.encode(f"a {word}")) == f"a {word}"


def test_an_extension_can_be_extended(old):
    first = tok.extend(old, special=["<|new|>"], added_token=["<think>"])
    second = tok.extend(first, iter(NEW), 20, val_frac=0)
    assert second.backend.token_strings[: first.vocab_size] == first.backend.token_strings
    assert first.special_tokens["<|new|>"] not in second.encode("a <|new|>")
    assert second.encode("<|new|>", allow_special=True) == first.encode("<|new|>", allow_special=True)


def test_secrets_are_not_learned_though_the_model_never_sees_them_whole():
    corpus = [f"{text} Write to zqxjkvbw@example.org" for text in NEW]
    new = tok.extend(family("bert"), iter(corpus), 200, val_frac=0)
    assert not any("zq" in token or "xj" in token for token in new.backend.vocab)


@pytest.mark.slow
def test_the_result_counts_unknown_tokens_and_other_text(tmp_path):
    folder = family("bert").save(tmp_path / "bert")
    corpus = helpers.write_jsonl(tmp_path / "hindi.jsonl", sentences("hin_Deva"))
    arguments = "--add", 100, "--script", "Deva", "--val-frac", 0, "-o", tmp_path / "out"
    status, printed = helpers.cli("extend", folder, corpus, *arguments)
    unknown = tok.load(tmp_path / "out").training["effect"]["unknown"]
    assert status == 0 and unknown["after"] < unknown["before"] / 3
    assert f"Unknown tokens: {unknown['before']} before" in printed
    assert "24 get other tokens: 24 in hin_Deva" in " ".join(printed.split())


def test_a_named_token_is_removed_as_the_file_spells_it():
    old = family("bert")
    new = tok.prune(old, remove=["the"])
    assert old.backend.vocab.keys() - new.backend.vocab.keys() == {"the"}
    assert "##the" in new.backend.vocab


def test_pruning_is_refused_where_a_character_has_no_token_of_its_own():
    old = opened("vocab.txt", b"[UNK]\n[CLS]\n[SEP]\na\n##a\naa\n##ab")
    with pytest.raises(tok.TokError, match="no token for '##b' alone"):
        tok.prune(old, ["aa"], 6)


def test_a_character_that_the_normalizer_replaces_does_not_stop_pruning():
    # all-mpnet-base-v2 lowercases text, and has "[CLS]" as an ordinary token.
    spec = opened("vocab.txt", b"[UNK]\n[CLS]\n[SEP]\na\n##a\naa\naB").backend.spec
    old = opened("tokenizer.json", json.dumps(spec | {"normalizer": {"type": "Lowercase"}}).encode())
    assert old.backend.vocab.keys() - tok.prune(old, ["aa"], 6, val_frac=0).backend.vocab.keys() == {"aB"}


def test_a_pattern_that_cuts_at_vowel_signs_is_named_and_can_be_widened():
    old, hindi = tok.train(iter(KNOWN), 400, pattern="qwen2", val_frac=0), sentences("hin_Deva")
    stalled = tok.extend(old, hindi, 2000, val_frac=0)
    [warning] = stalled.training["warnings"]
    assert "cuts words at vowel signs" in warning and "Use more text" not in warning
    widened = tok.extend(old, hindi, 2000, keep_marks=True, val_frac=0)
    assert widened.training["settings"]["keep_marks"] and "it is qwen35" in widened.training["warnings"][-1]
    assert count(widened, hindi) < 0.9 * count(stalled, hindi)
    assert "cuts-marks" in helpers.codes(old).keys() - helpers.codes(widened).keys()
    assert tok.extend(old, iter(sentences("pol_Latn")), 20, val_frac=0).training["warnings"] == []


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("bert", {"script": ["Hindi"]}, "takes a Unicode script"),
        ("bert", {"script": ["Common"]}, "takes a Unicode script"),
        ("bert", {"script": ["Latin"], "add": None, "special": ["<a>"]}, "needs `add`"),
        ("bert", {"keep_marks": True}, "is not needed"),
        ("bert", {"method": "superbpe"}, "only for extending a byte-level BPE"),
        ("bert", {"words": ["covid-19"]}, "cuts or drops"),
        ("bpe.model", {"special": ["中"]}, "would also stand for ordinary text"),
        ("bpe.model", {"added_token": [" the"]}, "already defined"),
        ("own bpe", {"words": ["<unk>x"]}, "that name is reserved"),
    ],
)
def test_what_cannot_be_honoured_is_refused(name, options, message):
    with pytest.raises(tok.TokError, match=message):
        tok.extend(family(name), iter(NEW), **{"add": 5, "val_frac": 0} | options)


@pytest.mark.slow
@pytest.mark.parametrize(("script", "text"), [("Devanagari", "हिन्दी में लिखिए"), ("Thai", "ที่นี่มีน้ำ")])
def test_a_pattern_that_llama_cpp_lacks_is_said_to_cost_gguf_and_does(script, text, tmp_path):
    old = tok.train(iter(KNOWN), 400, pattern="qwen2", val_frac=0)
    new = tok.extend(old, iter([text] * 3), 20, script=[script], keep_marks=True, val_frac=0)
    assert "does not convert to GGUF" in " ".join(new.training["warnings"])
    with pytest.raises(tok.TokError, match="cannot become a GGUF"):
        tok.convert(new, tmp_path, to="gguf")
