"""A conversion keeps every id or is refused. The oracles are sentencepiece, tiktoken and llama.cpp."""

import io
import json
import re
import subprocess
import unicodedata

import pytest
import sentencepiece

import tok
from tests import helpers
from tests.tokenizer.test_gguf import ENGLISH, bpe_gguf, llama_cpp, refusal, write_gguf
from tok.pretokens import patterns
from tok.tokenizer.comparison import encoders as compare_encoders
from tok.tokenizer.comparison.texts import around_added_tokens, seeded_texts
from tok.tokenizer.io import gguf_metadata
from tok.tokenizer.io.formats.gguf import added_tokens
from tok.tokenizer.tokenizer_json import building
from tok.tokenizer.tokenizer_json import spec as specs
from tok.tokenizer.vocabulary import vocabulary_of

END = "<|endoftext|>"


@pytest.fixture(scope="module")
def plain():
    return tok.train(ENGLISH, 400, pattern="gpt2", special=[END, "<s>", "</s>"], val_frac=0)


def variant(tokenizer, folder, *, added=(), special=False, steps=None, **settings):
    def edit(spec):
        for token_id, content in enumerate(added, tokenizer.vocab_size):
            spec["added_tokens"].append(building.added_token(content, token_id) | {"special": special})
        spec.update(steps or {})

    helpers.edited(tokenizer, folder / "tokenizer.json", edit)
    (folder / "tokenizer_config.json").write_text(json.dumps(settings))
    return tok.load(folder)


def wrapped(template):
    marks = {"end": (END, 0), "bos": ("<s>", 1), "eos": ("</s>", 2)}
    return {"post_processor": building.template_processor(template, f"{template} B", marks)}


def put_around(folder):
    [processor] = specs.steps(json.loads((folder / "tokenizer.json").read_bytes())["post_processor"])
    return [item.get("SpecialToken", {}).get("id", "A") for item in processor["single"]]


def llama_cpp_run(path, *flags):
    llama_cpp(path, "a")  # which skips the test where there is no llama.cpp
    command = ["llama-tokenize", "-m", path, "--ids", "-p", "a", *flags]
    return subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace", check=True)


def sentencepiece_model(path, **options):
    model, lines = io.BytesIO(), iter([*ENGLISH, "パン 한국어 ハ"] * 3)
    usual = {"vocab_size": 500, "hard_vocab_limit": False, "character_coverage": 1, "minloglevel": 2, "num_threads": 1}
    sentencepiece.SentencePieceTrainer.train(sentence_iterator=lines, model_writer=model, **usual, **options)
    path.write_bytes(model.getvalue())
    return path


def test_a_normalizer_that_tokenizers_runs_otherwise_is_refused_and_diff_finds_it(tmp_path):
    model = sentencepiece_model(tmp_path / "a.model")
    assert "allow_changes=True" in refusal(model, tmp_path / "out", to="hf", verb=tok.convert)
    assert not (tmp_path / "out").exists()

    with pytest.warns(tok.TokWarning, match="gives some text other ids.*For example"):
        written = tok.convert(model, tmp_path / "out", to="hf", allow_changes=True)
    oracle, found = sentencepiece.SentencePieceProcessor(str(model)), tok.diff(model, tmp_path / "out")
    assert not found.same_ids
    assert found.example.ids == [oracle.encode(found.example.text), written.encode(found.example.text)]
    for text in ("ﾊﾟﾝ", unicodedata.normalize("NFD", "한국어")):
        assert oracle.encode(text) != written.encode(text) and text in seeded_texts(written.backend)


@pytest.mark.slow
def test_xlm_roberta_is_refused(tmp_path):
    model = tmp_path / "a.model"
    model.write_bytes(helpers.hub_file("FacebookAI/xlm-roberta-base", "sentencepiece.bpe.model").read_bytes())
    assert "encode differently. For example" in refusal(model, tmp_path / "out", to="hf", verb=tok.convert)


def test_a_sentencepiece_model_that_converts_keeps_its_ids_and_its_bos(tmp_path):
    as_llama = {"byte_fallback": True, "normalization_rule_name": "identity", "remove_extra_whitespaces": False}
    model = sentencepiece_model(tmp_path / "tokenizer.model", model_type="bpe", **as_llama)
    (tmp_path / "tokenizer_config.json").write_text('{"add_bos_token": true}')
    tok.convert(tmp_path, tmp_path / "out", to="hf")
    written = tok.load(tmp_path / "out")
    texts = seeded_texts(written.backend)
    assert written.encode_batch(texts) == sentencepiece.SentencePieceProcessor(str(model)).encode(texts)
    assert put_around(tmp_path / "out") == ["<s>", "A"]


def test_gguf_asks_for_an_eos_and_llama_cpp_takes_it(tmp_path):
    source = tok.train(ENGLISH, 300, pattern="gpt2", special=["<pad>", "<stop>"], val_frac=0)
    assert "`eos_token`: <pad>, <stop>" in refusal(source, tmp_path, to="gguf", allow_changes=True, verb=tok.convert)
    assert "not 'a'" in refusal(source, tmp_path, to="gguf", eos_token="a", verb=tok.convert)

    tok.convert(source, tmp_path, to="gguf", eos_token="<stop>")
    assert (tok.load(tmp_path).eos_id, tok.load(tmp_path).bos_id) == (1, None)
    said = [line.split() for line in llama_cpp_run(tmp_path / "tokenizer.gguf").stderr.splitlines()]
    assert {words[-1] for words in said if words[1:2] in (["BOS"], ["EOS"], ["EOG"])} == {"'<stop>'"}


@pytest.mark.parametrize("to", ["gguf", "gpt2", "tiktoken"])
@pytest.mark.parametrize("template", ["bos A", "A eos", "bos A eos"])
@pytest.mark.slow
def test_what_is_put_around_a_text_is_kept_there_and_back(template, to, plain, tmp_path):
    source = variant(plain, tmp_path, steps=wrapped(template), bos_token="<s>", eos_token="</s>")
    tok.convert(source, tmp_path / "there", to=to)
    tok.convert(tmp_path / "there", tmp_path / "back", to="hf")
    assert put_around(tmp_path / "back") == put_around(tmp_path)
    if to == "gguf" and "bos" in template:  # llama-tokenize wraps a text only for a model that adds BOS
        ids = json.loads(llama_cpp_run(tmp_path / "there" / "tokenizer.gguf").stdout)
        assert ids == source.encode("a", bos=True, eos="eos" in template)


@pytest.mark.parametrize("to", ["gguf", "gpt2"])
@pytest.mark.parametrize("template", ["bos bos A", "A end"])
def test_other_tokens_around_a_text_are_refused(template, to, plain, tmp_path):
    source = variant(plain, tmp_path, steps=wrapped(template), bos_token="<s>", eos_token="</s>")
    assert "only its BOS and EOS" in refusal(source, tmp_path / "out", to=to, verb=tok.convert)


@pytest.mark.parametrize("keys", [{"pre": "gpt-2", "add_bos_token": True}, {"pre": "llama-bpe"}])
def test_a_gguf_files_bos_reaches_the_folder(keys, plain, tmp_path):
    path = bpe_gguf(tmp_path / "a.gguf", plain, bos_token_id=1, eos_token_id=2, **keys)
    tok.convert(path, tmp_path / "out")
    assert put_around(tmp_path / "out") == ["<s>", "A"]
    assert json.loads(llama_cpp_run(path).stdout) == plain.encode("a", bos=True)


def test_berts_gguf_file_gives_a_pair_of_texts_one_cls(tmp_path):
    roles = {"unknown_token_id": 0, "cls_token_id": 1, "seperator_token_id": 2}
    tokens = {"tokens": ["[UNK]", "[CLS]", "[SEP]", "▁a"], "token_type": [3, 3, 3, 1]}
    tok.convert(write_gguf(tmp_path / "a.gguf", model="bert", **tokens, **roles), tmp_path / "out", to="hf")
    pair = json.loads((tmp_path / "out" / "tokenizer.json").read_bytes())["post_processor"]["pair"]
    parts = [(part["id"], part["type_id"]) for item in pair for part in item.values()]
    assert parts == [("[CLS]", 0), ("A", 0), ("[SEP]", 0), ("B", 1), ("[SEP]", 1)]


def test_a_gguf_file_of_sentencepiece_adds_bos_unless_it_says_otherwise(tmp_path):
    tokens = ["<unk>", "<s>", "</s>", "▁", "a", *(f"<0x{byte:02X}>" for byte in range(256))]
    keys = {"tokens": tokens, "scores": [-float(i) for i in range(261)], "token_type": [2, 3, 3, 1, 1, *[6] * 256]}
    path = write_gguf(tmp_path / "a.gguf", model="llama", **keys)
    tok.convert(path, tmp_path / "out", to="hf")
    assert (put_around(tmp_path / "out"), json.loads(llama_cpp_run(path).stdout)) == (["<s>", "A"], [1, 3, 4])


@pytest.mark.parametrize("to", ["gguf", "gpt2", "tiktoken"])
def test_settings_come_back(to, plain, tmp_path):
    templates = [{"name": name, "template": name} for name in ("default", "tool_use", "rag")]
    settings = {"eot_token": "</s>", "image_token": "<s>", "padding_side": "left", "model_max_length": 77}
    source = variant(plain, tmp_path, chat_template=templates, **settings)
    tok.convert(source, tmp_path / "out", to=to)
    back = json.loads(tok.load(tmp_path / "out").files()["tokenizer_config.json"])
    assert {key: back[key] for key in (*settings, "chat_template")} == settings | {"chat_template": templates}
    if to == "gguf":
        with (tmp_path / "out" / "tokenizer.gguf").open("rb") as file:
            metadata = gguf_metadata.parse(file)
        assert (metadata["tokenizer.ggml.eot_token_id"], metadata["tokenizer.chat_template.rag"]) == (2, "rag")


@pytest.mark.parametrize(
    ("added", "special", "text"),
    [
        (["abc", "bcde"], False, "abcde"),
        (["abc", "bcde"], True, "abcde"),
        (["<|im_end|>"], False, "<|im_end|>"),
        (["<|channel|>"], True, "<|channel|>"),
        (["<|end|>", "<|return|>", "<|call|>"], True, "<|end|>"),
        (["<|end|>", "<|calls|>", "<|flush|>"], True, "<|end|>"),
        (["▁<PRE>"], False, "▁<PRE>"),
    ],
)
def test_added_tokens_that_llama_cpp_finds_otherwise_are_refused(added, special, text, plain, tmp_path):
    source = variant(plain, tmp_path, added=added, special=special)
    assert f"{text!r} gives" in refusal(source, tmp_path / "out", to="gguf", verb=tok.convert)
    with pytest.warns(tok.TokWarning, match="For example"):
        tok.convert(source, tmp_path / "out", to="gguf", allow_changes=True)
    path, modes = tmp_path / "out" / "tokenizer.gguf", (False, True)
    theirs = [llama_cpp(path, text, allow_special=mode) for mode in modes]
    assert theirs != [source.encode(text, allow_special=mode) for mode in modes]
    assert theirs == [added_tokens.encoder(source.backend)([text], allow_special=mode)[0] for mode in modes]


def test_overlapping_tokens_of_one_length_are_refused(plain, tmp_path):
    source = variant(plain, tmp_path, added=["xyz", "yzq"])
    assert "'xyzq' gives" in refusal(source, tmp_path / "out", to="gguf", verb=tok.convert)


def test_added_tokens_that_only_contain_each_other_convert(plain, tmp_path):
    source = variant(plain, tmp_path, added=["  ", "   ", "<think>", "</think>", "think"])
    tok.convert(source, tmp_path / "out", to="gguf")
    text = "|".join(around_added_tokens(source.backend.added_tokens))
    assert llama_cpp(tmp_path / "out" / "tokenizer.gguf", text) == source.encode(text)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::tok.TokWarning")
@pytest.mark.parametrize("pattern", ["gpt2", "llama3", "qwen2"])
def test_llama_cpp_agrees_on_the_seeded_texts(pattern, plain, tmp_path):
    texts = seeded_texts(plain.backend)
    # Its tokens span every cut that a pattern might make, so a wrong cut shows in the ids.
    unsplit = tok.train(texts * 2, 4000, pattern=r"[\s\S]{1,7}", special=list(plain.special_tokens), val_frac=0)
    source = tok.Tokenizer(
        vocabulary_of(unsplit.backend).with_pattern(patterns.NAMED[pattern]), unsplit.config, pattern
    )
    tok.convert(source, tmp_path, to="gguf")
    text = END.join(texts)
    assert llama_cpp(tmp_path / "tokenizer.gguf", text, allow_special=True) == source.encode(text, allow_special=True)


def test_special_tokens_that_tiktoken_finds_otherwise_are_refused(plain, tmp_path):
    source = variant(plain, tmp_path, added=["<a>", "<a>>"], special=True)
    assert "'<a>>' starts with '<a>'" in refusal(source, tmp_path / "out", to="tiktoken", verb=tok.convert)
    stripping = helpers.edited(plain, tmp_path / "a.json", lambda spec: spec["added_tokens"][1].update(lstrip=True))
    assert "with special tokens matched" in refusal(stripping, tmp_path / "out", to="tiktoken", verb=tok.convert)


@pytest.mark.parametrize("to", ["gguf", "gpt2", "tiktoken"])
def test_allowed_changes_are_written_and_shown(to, plain, tmp_path):
    variant(plain, tmp_path, steps={"normalizer": {"type": "Lowercase"}})
    arguments = ("convert", tmp_path, "--to", to, "-o", tmp_path / "out")
    assert "--allow-changes" in helpers.run(*arguments, ok=False).stderr.decode()
    assert "For example" in helpers.run(*arguments, "--allow-changes").stderr.decode()
    assert tok.load(tmp_path / "out").encode("Hello") == plain.encode("Hello")


def test_a_pattern_that_llama_cpp_lacks_can_be_allowed(tmp_path):
    source = tok.train(ENGLISH, 400, pattern="nanochat", val_frac=0)
    with pytest.warns(tok.TokWarning, match="The nearest is"):
        tok.convert(source, tmp_path, to="gguf", allow_changes=True)
    assert llama_cpp(tmp_path / "tokenizer.gguf", "Hello there") == source.encode("Hello there")


def test_a_vocabulary_that_lacks_a_byte_is_refused(plain, tmp_path):
    def without_byte_4(spec):
        spec["model"]["vocab"]["unused"] = spec["model"]["vocab"].pop("Ą")

    trained = tok.train([*ENGLISH, "... " * 200], 400, pattern="gpt2", special=[END], val_frac=0)
    helpers.edited(trained, tmp_path / "tokenizer.json", without_byte_4)
    source, text = tok.load(tmp_path), ".\x04."
    assert "no token for the byte 0x04" in refusal(source, tmp_path / "out", verb=tok.convert, to="gguf")
    with pytest.warns(tok.TokWarning, match="For example"):
        tok.convert(source, tmp_path / "out", to="gguf", allow_changes=True)
    [simulated] = added_tokens.encoder(source.backend)([text], allow_special=False)
    assert source.encode(text) != llama_cpp(tmp_path / "out" / "tokenizer.gguf", text) == simulated


@pytest.mark.parametrize(("length", "change"), [(12, 1), (13, -1), (40, -1), (40, 1)])
def test_the_example_shows_the_ids_that_differ(length, change):
    backend = tok.load("bytes").backend

    def other(texts, *, allow_special):
        return [[97] * (len(text) + (change if len(text) == length else 0)) for text in texts]

    one, two = re.findall(r"\[.*?\]", compare_encoders.first_difference(backend, other, ["a" * length]))
    assert one != two
