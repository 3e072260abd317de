"""A model's folder gives the ids that transformers gives, and so does what Tok saves of it."""

import io
import json
import shutil

import pytest
import sentencepiece
from transformers import AutoTokenizer, PreTrainedTokenizerFast
from transformers.models.auto import tokenization_auto

import tok
from tests.helpers import DOCUMENTS, VARIED, codes, real, write_ranks
from tok.tokenizer.backends.tokenizers_backend import TokenizersBackend
from tok.tokenizer.comparison.texts import varied_texts
from tok.tokenizer.io.loading import MAIN_FILES, SIDE_FILES
from tok.tokenizer.published.hub import model_files
from tok.tokenizer.tokenizer_json.alphabet import CHARACTERS
from tok.tokenizer.transformers_classes import classes

TEXTS = [*varied_texts(), *VARIED, "Good day", " Good  day ", "a zorbl, Zorbls<x> b <x>c", "``Straße'' 中文 <turn>hi"]
ROLES = [f"{role}_token" for role in ("bos", "eos", "unk", "sep", "pad", "cls", "mask")]
ADDED = {"zorbl": {"special": False}, "<x>": {"special": True, "lstrip": True}}


def assert_as_transformers(folder, *, saved_too=True):
    theirs, ours = AutoTokenizer.from_pretrained(folder), tok.load(folder)
    marks = list(theirs.get_added_vocab())
    texts = [*TEXTS, *(f"a {mark} b{mark}c" for mark in marks[:8] + marks[-8:])]
    expected = theirs(texts, add_special_tokens=False).input_ids
    assert ours.encode_batch(texts, allow_special=True) == expected
    assert ours.vocab_size == max(theirs.get_vocab().values()) + 1
    assert [getattr(ours.config, role) for role in ROLES] == [getattr(theirs, role) for role in ROLES]
    if saved_too:
        tok.convert(folder, folder / "saved", to="hf")
        assert tok.load(folder / "saved").encode_batch(texts, allow_special=True) == expected
        again = AutoTokenizer.from_pretrained(folder / "saved")
        assert again(texts, add_special_tokens=False).input_ids == expected
        assert [getattr(again, role) for role in ROLES] == [getattr(theirs, role) for role in ROLES]
        if "Whisper" not in type(theirs).__name__:  # whose prefix depends on a task and a language
            assert again("a day", "b").input_ids == theirs("a day", "b").input_ids


def configure(folder, added=(), **settings):
    path = folder / "tokenizer_config.json"
    stored = json.loads(path.read_bytes()) if path.exists() else {}
    path.write_text(json.dumps(stored | settings))
    if added:
        theirs = AutoTokenizer.from_pretrained(folder)
        tokens = {i: token.__getstate__() for i, token in theirs.added_tokens_decoder.items()}
        tokens |= {i: {"content": content, **added[content]} for i, content in enumerate(added, len(theirs))}
        path.write_text(json.dumps(stored | settings | {"added_tokens_decoder": tokens}))
    return folder


def published(repository, folder, *, without=("tokenizer.json",)):
    real(repository)
    names, fetch, _ = model_files(repository)  # from one commit, where the cache may hold parts of several
    for name in {*MAIN_FILES, *SIDE_FILES}.intersection(names).difference(without):
        shutil.copyfile(fetch(name), folder / name)
    return folder


@pytest.mark.parametrize(
    "repository",
    [
        "openai-community/gpt2",
        "FacebookAI/roberta-base",
        "openai/whisper-tiny",
        "google-bert/bert-base-uncased",
        "google-bert/bert-base-multilingual-cased",
        "sentence-transformers/all-mpnet-base-v2",
        "google-t5/t5-small",
        "albert/albert-base-v2",
        "facebook/wav2vec2-base-960h",
        pytest.param("FacebookAI/xlm-roberta-base", marks=pytest.mark.slow),
    ],
)
def test_published_folders_without_their_tokenizer_json(repository, tmp_path):
    assert_as_transformers(published(repository, tmp_path), saved_too="xlm" not in repository)


@pytest.mark.parametrize(
    ("repository", "settings"),
    [
        ("openai-community/gpt2", {"add_prefix_space": True}),
        ("google-bert/bert-base-uncased", {"do_lower_case": False}),
        ("albert/albert-base-v2", {"keep_accents": True}),
    ],
)
def test_side_files_count_beside_a_tokenizer_json(repository, settings, tmp_path):
    folder = configure(published(repository, tmp_path, without=()), ADDED, **settings)
    assert_as_transformers(folder, saved_too=False)


def trained(**options):
    model = io.BytesIO()
    lines = iter("\n".join([*DOCUMENTS, *TEXTS]).replace("<", "").splitlines())
    usual = {"vocab_size": 1500, "hard_vocab_limit": False, "character_coverage": 0.98, "num_threads": 1}
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=lines, model_writer=model, minloglevel=2, **usual, **options
    )
    return model.getvalue()


@pytest.fixture(scope="module")
def vocabularies(tiny):
    model = tiny.backend.spec["model"]
    merges = "".join(f"{left} {right}\n" for left, right in model["merges"])
    ends = [*CHARACTERS, *(f"{c}</w>" for c in CHARACTERS), "da", "day</w>", "<|startoftext|>", "<|endoftext|>"]
    letters = ["<pad>", "<s>", "</s>", "<unk>", "|", *"ABDEGORSTYé", "CH"]
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "good", "Good", "da", "##y", "中", "é", "e", ","]
    as_llama = {"byte_fallback": True, "normalization_rule_name": "identity", "remove_extra_whitespaces": False}
    unigram = trained()
    return {
        "pair": {"vocab.json": json.dumps(model["vocab"]).encode(), "merges.txt": f"#version: 0.2\n{merges}".encode()},
        "clip": {"vocab.json": numbered(ends), "merges.txt": b"#version: 0.2\nd a\nda y</w>\n"},
        "letters": {"vocab.json": numbered(letters)},
        "lines": {"vocab.txt": "\n".join(pieces).encode()},
        "fairseq": {"sentencepiece.bpe.model": unigram},
        "t5": {"spiece.model": trained(pad_id=0, eos_id=1, unk_id=2, bos_id=-1)},
        "albert": {"spiece.model": trained(pad_id=0, unk_id=1, bos_id=-1, eos_id=-1, control_symbols="[CLS],[SEP]")},
        "bpe": {"tokenizer.model": trained(model_type="bpe", user_defined_symbols="<turn>", **as_llama)},
    }


def numbered(tokens):
    return json.dumps({token: i for i, token in enumerate(tokens)}).encode()


@pytest.mark.parametrize(
    ("files", "name", "settings"),
    [
        ("pair", "GPT2", {"add_prefix_space": True, "pad_token": "[PAD]"}),
        ("pair", "Roberta", {}),
        ("pair", "GPTNeoX", {}),
        ("pair", "Qwen2", {"additional_special_tokens": ["<|im_start|>"]}),
        ("clip", "CLIP", {}),
        ("letters", "Wav2Vec2CTC", {}),
        ("letters", "Wav2Vec2CTC", {"do_lower_case": True}),
        ("lines", "Bert", {"strip_accents": False, "tokenize_chinese_chars": False}),
        ("lines", "DistilBert", {"do_lower_case": False}),
        ("fairseq", "XLMRoberta", {"add_prefix_space": False}),
        ("fairseq", "Camembert", {}),
        ("t5", "T5", {"extra_ids": 3}),
        ("albert", "Albert", {"do_lower_case": False}),
        ("albert", "Albert", {"keep_accents": True}),
        ("bpe", "Llama", {"add_bos_token": True}),
        ("bpe", "Llama", {"legacy": True, "additional_special_tokens": []}),
        ("bpe", "Llama", {"add_prefix_space": False}),
        ("bpe", "Gemma", {"add_bos_token": True}),
    ],
)
def test_small_folders_of_each_class(files, name, settings, vocabularies, tmp_path):
    for file, data in vocabularies[files].items():
        (tmp_path / file).write_bytes(data)
    assert_as_transformers(configure(tmp_path, tokenizer_class=f"{name}Tokenizer", **settings))
    if files != "letters":
        assert_as_transformers(configure(tmp_path, ADDED), saved_too=False)


@pytest.mark.parametrize("legacy", [True, False])
@pytest.mark.parametrize("model_type", ["llama", "mistral", "phi3", "olmo2", "granite", "stablelm"])
def test_the_models_type_can_overrule_its_class(model_type, legacy, vocabularies, tmp_path):
    (tmp_path / "tokenizer.model").write_bytes(vocabularies["bpe"]["tokenizer.model"])
    (tmp_path / "config.json").write_text(json.dumps({"model_type": model_type}))
    (tmp_path / "added_tokens.json").write_text(json.dumps({"zorbl": tok.load(tmp_path).vocab_size}))
    assert_as_transformers(configure(tmp_path, tokenizer_class="LlamaTokenizer", legacy=legacy))


@pytest.mark.parametrize("model_type", ["unigram", "bpe"])
def test_a_sentencepiece_model_leaves_as_a_folder_for_transformers(model_type, tmp_path):
    data = trained(model_type=model_type, normalization_rule_name="identity")
    (tmp_path / "any.model").write_bytes(data)
    tok.convert(tmp_path / "any.model", tmp_path / "out", to="hf")
    theirs = AutoTokenizer.from_pretrained(tmp_path / "out", split_special_tokens=True)
    assert theirs(TEXTS).input_ids == sentencepiece.SentencePieceProcessor(model_proto=data).encode(TEXTS)


def test_the_types_that_overrule_a_class_are_those_of_transformers():
    registered = tokenization_auto.TOKENIZER_MAPPING_NAMES
    assert {registered[name] for name in classes.GENERIC_TYPES} <= {"TokenizersBackend", "MistralCommonBackend"}
    for name in classes.OVERRULING_TYPES:
        assert name in tokenization_auto.MODELS_WITH_INCORRECT_HUB_TOKENIZER_CLASS
        assert classes.class_of("LlamaTokenizer", name).name == registered[name]


@pytest.mark.parametrize(
    ("model_type", "name", "is_replaced"),
    [
        ("qwen2", None, True),
        ("qwen3_5", None, True),
        ("qwen3", None, False),
        ("gpt2", None, False),
        ("gpt2", "GPT2Tokenizer", True),
        ("granite", "GPT2Tokenizer", False),
        ("llama", "LlamaTokenizerFast", False),
    ],
)
def test_check_finds_where_transformers_replaces_the_pattern(model_type, name, is_replaced, tiny, tmp_path):
    (tiny.save(tmp_path) / "config.json").write_text(json.dumps({"model_type": model_type}))
    if name:
        configure(tmp_path, tokenizer_class=name)
    texts = varied_texts()
    theirs = AutoTokenizer.from_pretrained(tmp_path)(texts, add_special_tokens=False).input_ids
    assert (theirs != tiny.encode_batch(texts)) == ("transformers-class" in codes(tmp_path)) == is_replaced
    if is_replaced:
        _, spec = tok.load(tmp_path).backend.rebuilt_by_transformers()
        assert TokenizersBackend.of(spec).encode_ordinary(texts) == theirs
    assert PreTrainedTokenizerFast.from_pretrained(tmp_path)(texts).input_ids == tiny.encode_batch(texts)


def test_a_rank_folder_gives_the_ids_of_transformers(tiny, tmp_path):
    merged = [tiny.token_bytes(token_id) for token_id in range(300, 900)]
    folder = write_ranks(tmp_path / "tiktoken.model", *merged).parent
    decoder = {i: {"content": content, **ADDED[content]} for i, content in enumerate(ADDED, 256 + len(merged))}
    configure(folder, tokenizer_class="PreTrainedTokenizerFast", added_tokens_decoder=decoder, pad_token="[PAD]")
    theirs, ours = AutoTokenizer.from_pretrained(folder), tok.load(folder, pattern="llama3")
    texts = [*TEXTS, "a[PAD]"]
    assert ours.encode_batch(texts, allow_special=True) == theirs(texts, add_special_tokens=False).input_ids
