"""GGUF in and out. The oracles are llama.cpp, and the tokenizers that the files are made from."""

import json
import random
import shutil
import struct
import subprocess
import types
import warnings

import pytest
import sentencepiece

import tok
from tests import helpers
from tok.app.logic import uploads
from tok.base import limits
from tok.pretokens import patterns
from tok.tokenizer.io.formats.gguf import pretokenizers

TEXT = "\n".join(helpers.VARIED)
ENGLISH = [document for document in helpers.DOCUMENTS if document.isascii()]


def llama_cpp(path, text, *, allow_special=False):
    if not shutil.which("llama-tokenize"):
        pytest.skip("llama.cpp's llama-tokenize is not on PATH")
    flags = ["--stdin", "--ids", "--no-bos", "--no-escape", *([] if allow_special else ["--no-parse-special"])]
    done = subprocess.run(["llama-tokenize", "-m", path, *flags], input=text.encode(), capture_output=True)
    assert done.returncode == 0, done.stderr[-1000:]
    return json.loads(done.stdout)


def write_gguf(path, order="<", template=None, tool_template=None, name=None, **keys):
    def encoded(value):
        if isinstance(value, list):
            items = list(map(encoded, value))
            return 9, struct.pack(f"{order}IQ", items[0][0], len(items)) + b"".join(data for _, data in items)
        if isinstance(value, str):
            return 8, struct.pack(f"{order}Q", len(value.encode())) + value.encode()
        kind, code = {bool: (7, "?"), int: (5, "i"), float: (6, "f")}[type(value)]
        return kind, struct.pack(order + code, value)

    entries = {"general.architecture": "llama", "general.name": name, "tokenizer.chat_template": template}
    entries["tokenizer.chat_template.tool_use"] = tool_template
    entries |= {f"tokenizer.ggml.{key}": value for key, value in keys.items()}
    entries = {key: encoded(value) for key, value in entries.items() if value is not None}
    data = b"GGUF" + struct.pack(f"{order}IQQ", 3, 0, len(entries))
    for key, (kind, value) in entries.items():
        data += encoded(key)[1] + struct.pack(f"{order}I", 4 if key.endswith("_id") else kind) + value
    path.write_bytes(data)
    return path


def bpe_gguf(path, tokenizer, **changes):
    model = json.loads(tokenizer.backend.data)["model"]
    tokens = sorted(model["vocab"], key=model["vocab"].get)
    kinds = [3 if token in tokenizer.special_tokens else 1 for token in tokens]
    keys = {"model": "gpt2", "pre": "gpt-4o", "tokens": tokens, "token_type": kinds}
    return write_gguf(path, **keys | {"merges": list(map(" ".join, model["merges"]))} | changes)


def refusal(*arguments, verb=tok.load, **options):
    with pytest.raises(tok.TokError) as caught:
        verb(*arguments, **options)
    return str(caught.value)


def finding(tokenizer):
    return next(found for found in tok.check(tokenizer).findings if found.code == "llama-cpp")


@pytest.fixture(scope="module")
def unsplit():
    """Its tokens span every cut that a pattern might make, so a wrong cut shows in the ids."""
    return tok.train([*helpers.DOCUMENTS, *helpers.VARIED[:8] * 30], 2500, pattern=r"[\s\S]{1,7}", val_frac=0)


@pytest.mark.parametrize("order", "<>")
def test_a_model_is_read_without_its_tensors(order, tiny, tmp_path):
    template = "{{ messages[0].content }}{{ eos_token }}"
    path = bpe_gguf(tmp_path / "model", tiny, order=order, template=template, eos_token_id=0, padding_token_id=5)
    with path.open("r+b") as file:
        file.truncate(50 * 10**9)
    loaded = tok.load(path)
    assert loaded.encode(TEXT) == tiny.encode(TEXT)
    assert (loaded.special_tokens, loaded.eos_id, loaded.pad_id) == (tiny.special_tokens, 0, 5)
    assert (loaded.config.chat_template, loaded.pattern) == (template, patterns.NAMED["o200k"])


@pytest.mark.parametrize("known", pretokenizers.KNOWN, ids=lambda known: known.name)
@pytest.mark.slow
def test_each_pretokenizer_splits_as_in_llama_cpp(known, unsplit, tmp_path):
    path = bpe_gguf(tmp_path / "a.gguf", unsplit, pre=known.name)
    text = "\n".join(filter(str.isascii, TEXT.split("\n"))) if known.flaw else TEXT
    loaded = tok.load(path)
    assert known.name in finding(loaded).message
    if known.name == "glm4":  # older builds lack its whole-piece lookup
        path = bpe_gguf(path, unsplit, pre="llama-bpe")
    assert loaded.encode(text) == llama_cpp(path, text)


@pytest.mark.parametrize("name", ["brand-new", None])
def test_an_unknown_pretokenizer_needs_a_pattern(name, tiny, tmp_path):
    path = bpe_gguf(tmp_path / "a.gguf", tiny, pre=name)
    assert "`pattern`" in refusal(path) and (name or "does not name") in refusal(path)
    assert uploads.needs_pattern(str(path)) and not uploads.needs_pattern(str(bpe_gguf(tmp_path / "b.gguf", tiny)))
    assert tok.load(path, pattern="o200k").encode(TEXT) == tiny.encode(TEXT)


@pytest.mark.parametrize("kind", ["llama", "t5"])
def test_sentencepiece(kind, tmp_path):
    as_llama = {"model_type": "bpe", "byte_fallback": True, "remove_extra_whitespaces": False}
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(ENGLISH),
        model_prefix=str(tmp_path / "m"),
        vocab_size=450,
        hard_vocab_limit=False,
        normalization_rule_name="identity",
        minloglevel=2,
        **(as_llama if kind == "llama" else {}),
    )
    model = sentencepiece.SentencePieceProcessor(str(tmp_path / "m.model"))
    ids = list(range(len(model)))
    kinds = [2, 3, 3, *(6 if model.is_byte(i) else 1 for i in ids[3:])]
    keys = {"tokens": model.id_to_piece(ids), "scores": list(map(model.get_score, ids)), "token_type": kinds}
    spacing = {"add_space_prefix": True, "remove_extra_whitespaces": True} if kind == "t5" else {}
    path = write_gguf(tmp_path / "a.gguf", model=kind, unknown_token_id=0, **keys, **spacing)
    loaded = tok.load(path)
    assert (loaded.encode(TEXT), loaded.bos_id, loaded.eos_id) == (model.encode(TEXT), 1, 2)
    assert loaded.encode(TEXT + "</s>a", allow_special=True) == llama_cpp(path, TEXT + "</s>a", allow_special=True)
    added = {"tokens": "<tool>", "scores": 0.0, "token_type": 4}
    keys = {key: [*values, added[key]] for key, values in keys.items()}
    path = write_gguf(tmp_path / "b.gguf", model=kind, unknown_token_id=0, **keys, **spacing)
    text = f"<tool>the<tool> end  <tool><tool>  of</s> {TEXT}"
    for allow in (False, True):
        assert tok.load(path).encode(text, allow_special=allow) == llama_cpp(path, text, allow_special=allow)


@pytest.mark.parametrize("name", ["Mistral", "Phi-3 mini"])
def test_spaces_after_added_tokens_are_as_in_llama_cpp(name, tmp_path):
    model = sentencepiece.SentencePieceProcessor(str(helpers.packaged("mistral_common", "data/tokenizer.model.v1")))
    ids = list(range(len(model)))
    keys = {
        "tokens": [*model.id_to_piece(ids), "<|endoftext|>", "<|user|>", "<tool>"],
        "scores": [*map(model.get_score, ids), 0.0, 0.0, 0.0],
        "token_type": [2, 3, 3, *(6 if model.is_byte(i) else 1 for i in ids[3:]), 3, 3, 4],
    }
    path = write_gguf(tmp_path / "a.gguf", name=name, model="llama", **keys)
    loaded, text = tok.load(path), f"<s> a<|user|>\n b<tool>c<tool>  d<|endoftext|> e</s> {TEXT}"
    for allow in (False, True):
        assert loaded.encode(text, allow_special=allow) == llama_cpp(path, text, allow_special=allow)


@pytest.mark.parametrize("name", ["google-bert/bert-base-uncased", "google-bert/bert-base-cased"])
def test_word_piece(name, tmp_path):
    bert = helpers.real(name)
    tokens = list(map(bert.id_to_token, range(bert.vocab_size)))
    kinds = [3 if token in bert.special_tokens else 1 for token in tokens]
    tokens = [t if t in bert.special_tokens else t[2:] if t[:2] == "##" else f"▁{t}" for t in tokens]
    with warnings.catch_warnings(record=True, action="always") as caught:
        loaded = tok.load(write_gguf(tmp_path / "a.gguf", model="bert", tokens=tokens, token_type=kinds))
    assert (loaded.encode(TEXT), loaded.special_tokens) == (bert.encode(TEXT), bert.special_tokens)
    assert any("keeps case" in str(warning.message) for warning in caught) == name.endswith("-cased")


def test_a_folder_of_quantisations_opens_and_one_of_two_models_does_not(tiny, tmp_path):
    for name in ("m-Q4_K_M.gguf", "m.f16.gguf", "m-BF16-00001-of-00002.gguf"):
        bpe_gguf(tmp_path / name, tiny)
    for name in ("a-mmproj-f16.gguf", "m-BF16-00002-of-00002.gguf"):
        assert "no vocabulary" in refusal(write_gguf(tmp_path / name))
    assert tok.load(tmp_path).encode(TEXT) == tiny.encode(TEXT)
    bpe_gguf(tmp_path / "other-Q4_K_M.gguf", tiny)
    assert "several models" in refusal(tmp_path)
    assert tok.load(tmp_path / "other-Q4_K_M.gguf").vocab_size == tiny.vocab_size
    (tmp_path / "tokenizer.json").write_bytes(tiny.backend.data)
    assert tok.load(tmp_path).sha256 == tiny.sha256


def test_a_hub_repository_of_gguf_files_is_refused_with_the_way_out(monkeypatch):
    files = [types.SimpleNamespace(rfilename="m-Q8_0.gguf", size=10**10)]
    monkeypatch.setattr("huggingface_hub.model_info", lambda *_, **__: types.SimpleNamespace(siblings=files, sha="0"))
    assert "hf download some/m-GGUF m-Q8_0.gguf" in refusal("some/m-GGUF")


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"model": "rwkv"}, "of the kind 'rwkv'"),
        ({"merges": None}, "no list of merges"),
        ({"merges": ["a nothing"]}, "merge is malformed"),
        ({"token_type": [1]}, "one type for each"),
        ({"tokens": ["a", "a"], "token_type": None}, "'a' twice"),
        ({"tokens": [1, 2], "token_type": None}, "damaged"),
        ({"model": "llama"}, "one score for each"),
    ],
)
def test_a_wrong_vocabulary_is_refused(changes, said, tiny, tmp_path):
    assert said in refusal(bpe_gguf(tmp_path / "a.gguf", tiny, **changes))


def test_a_cut_or_changed_file_never_gives_a_traceback(tiny, tmp_path):
    data, chance = (path := bpe_gguf(tmp_path / "a.gguf", tiny)).read_bytes(), random.Random(0)
    for size in (*range(4, 200, 7), len(data) // 2, len(data) - 1):
        path.write_bytes(data[:size])
        assert "cut short" in refusal(path)
    for at in (*range(4, 8), *range(16, 56)):
        path.write_bytes(data[:at] + b"\xff" + data[at + 1 :])
        assert "damaged" in refusal(path)
    for at in chance.sample(range(len(data)), 100):
        path.write_bytes(data[:at] + bytes([data[at] ^ 0x80]) + data[at + 1 :])
        try:
            tok.load(path).encode("text")
        except tok.TokError as error:
            assert str(path) in str(error)


@pytest.mark.parametrize(
    ("value", "said"),
    [(struct.pack("<IQ", 8, limits.GGUF_METADATA_BYTES), "over 100 MB"), (struct.pack("<IIQ", 9, 8, 10**7), "items")],
)
def test_oversized_metadata_is_refused(value, said, tmp_path):
    with (tmp_path / "a.gguf").open("wb") as file:
        file.write(b"GGUF" + struct.pack("<IQQQ", 3, 0, 1, 1) + b"k" + value)
        file.truncate(10**10)
    assert said in refusal(tmp_path / "a.gguf")


@pytest.mark.filterwarnings("ignore::tok.TokWarning")
@pytest.mark.parametrize("documents", [ENGLISH, helpers.DOCUMENTS], ids=["english", "twelve"])
@pytest.mark.parametrize("pattern", patterns.NAMED)
@pytest.mark.slow
def test_a_trained_tokenizer_keeps_its_ids_or_is_refused(pattern, documents, tmp_path):
    trained = tok.train(documents, 400 if documents is ENGLISH else 1500, pattern=pattern, val_frac=0)
    assert finding(trained).severity == ("warning" if pattern == "nanochat" else "info")
    if pattern in ("nanochat", "o200k"):
        said = "none that Tok knows" if pattern == "nanochat" else "only approximates it"
        assert said in refusal(trained, tmp_path, to="gguf", verb=tok.convert)
        return
    tok.convert(trained, tmp_path, to="gguf")
    back = tok.load(tmp_path)
    assert back.encode_batch(helpers.VARIED) == trained.encode_batch(helpers.VARIED)
    assert (back.special_tokens, back.config) == (trained.special_tokens, trained.config)
    for allow in (False, True):
        expected = trained.encode(TEXT, allow_special=allow)
        assert llama_cpp(tmp_path / "tokenizer.gguf", TEXT, allow_special=allow) == expected


@pytest.mark.filterwarnings("ignore::tok.TokWarning")
def test_llama_cpp_places_combining_marks_as_qwen35_does(tmp_path):
    """Training on the text itself gives most neighbours a merge, so that a pre-token's other end changes ids."""
    units = [*"\u0301\u093f\u094d\ufe0f\u200d\u0915\u0e19\u0e49aS1!' \n\r\t\xa0\u2764", "'s", "'LL"]
    text = "".join(random.Random(0).choices(units, k=20_000))
    trained = tok.train([text], 3000, pattern="qwen35", min_frequency=1, val_frac=0)
    tok.convert(trained, tmp_path, to="gguf")
    assert llama_cpp(tmp_path / "tokenizer.gguf", text) == trained.encode(text)


def test_cl100k_is_refused_where_a_token_spans_the_end_of_a_text(tmp_path):
    trained = tok.train([f"{line} x\n " for line in ENGLISH * 3], 400, pattern="cl100k", val_frac=0)
    assert r"'\n '" in refusal(trained, tmp_path, to="gguf", verb=tok.convert)


def test_gaps_added_tokens_and_the_template_are_written(tmp_path):
    def edit(spec):
        spec["model"]["vocab"]["<think>"] = 500
        spec["added_tokens"].append(spec["added_tokens"][0] | {"id": 500, "content": "<think>", "special": False})

    helpers.edited(tok.train(ENGLISH, 400, pattern="qwen2", val_frac=0), tmp_path / "tokenizer.json", edit)
    (tmp_path / "chat_template.jinja").write_text("{{ messages }}")
    source, back = tok.convert(tmp_path, tmp_path / "out", to="gguf"), tok.load(tmp_path / "out")
    assert (back.backend.vocab, back.config.chat_template) == (source.backend.vocab, "{{ messages }}")
    assert back.encode("a<think> b") == source.encode("a<think> b")
    assert llama_cpp(tmp_path / "out" / "tokenizer.gguf", "a<think> b") == source.encode("a<think> b")


@pytest.mark.parametrize(
    ("edit", "said"),
    [
        (lambda spec: spec.update(normalizer={"type": "NFC"}), "normalises"),
        (lambda spec: spec["added_tokens"][0].update(lstrip=True), "lstrip"),
        (lambda spec: spec["pre_tokenizer"]["pretokenizers"][0].update(pattern={"Regex": " "}), "none that Tok knows"),
    ],
)
def test_what_the_file_cannot_say_is_refused(edit, said, tiny, tmp_path):
    path = helpers.edited(tiny, tmp_path / "t.json", edit)
    assert said in refusal(path, tmp_path / "out", to="gguf", verb=tok.convert)


@pytest.mark.filterwarnings("ignore::tok.TokWarning")
def test_a_pattern_that_names_words_is_not_llama_cpps():
    plain = tok.train(["Some plain text."] * 9, 260, pattern=f"(?:{patterns.NAMED['llama3']})", val_frac=0)
    assert finding(plain).severity == "info"
    assert finding(tok.extend(plain, words=["Zyxwort"])).severity == "warning"
