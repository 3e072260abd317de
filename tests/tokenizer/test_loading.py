"""Tokenizers in and out."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import sentencepiece
import tiktoken
import tokenizers

import tok
from tests import helpers
from tests.helpers import VARIED, codes, edited, read_ranks, real, write_ranks
from tok.pretokens.patterns import NAMED
from tok.tokenizer.published import reserved
from tok.tokenizer.tokenizer_json.engine import IS_VERSION_1

FLORES = {  # Petrov et al. 2023: GPT-2, cl100k and XLM-R
    "eng_Latn": (52567, 52835, 59656),
    "deu_Latn": (112600, 83450, 69727),
    "pol_Latn": (141182, 101102, 70891),
    "rus_Cyrl": (301727, 131496, 70031),
    "hin_Deva": (392092, 253270, 74861),
    "jpn_Jpan": (157858, 121627, 66414),
    "arb_Arab": (231316, 160485, 70160),
    "shn_Mymr": (986091, 795074, 263999),
}
SIZES = {  # added tokens included, so that relatives differ
    "gpt2": 50257,
    "gpt-4o": 200019,
    "gpt-4": 100277,
    "gpt-3.5-turbo": 100277,
    "gpt-oss": 201088,
    "llama-3": 128256,
    "qwen2.5": 151665,
    "qwen3": 151669,
    "deepseek-v3": 128815,
    "phi-4": 100352,
    "smollm2": 49152,
    "pythia": 50277,
    "roberta-base": 50265,
    "bert-base-uncased": 30522,
    "xlm-roberta-base": 250002,
    "t5-small": 32100,
}
PLAIN = [text for text in VARIED if "<|" not in text]


def test_published_flores_counts(reference):
    results = tok.compare(reference / "flores", map(real, ["gpt2", "cl100k_base", "xlm-roberta-base"])).results
    assert {name: tuple(result.groups[name].tokens for result in results) for name in FLORES} == FLORES


def test_published_shakespeare_counts(reference):
    results = tok.compare(reference / "tinyshakespeare.txt", map(real, ["gpt2", "cl100k_base", "o200k_base"])).results
    assert [result.tokens for result in results] == [338025, 301829, 297606]


@pytest.mark.parametrize("repository", helpers.HUB_TOKENIZERS)
def test_hub_tokenizers_give_their_librarys_ids(repository, tmp_path):
    path = helpers.hub_file(repository, "tokenizer.json")
    own = tokenizers.Tokenizer.from_str(
        json.dumps({**json.loads(path.read_bytes()), "truncation": None, "padding": None})
    )
    own = own.compile() if IS_VERSION_1 else own
    assert real(repository).encode_batch(PLAIN) == [own.encode(text, add_special_tokens=False).ids for text in PLAIN]
    assert (real(repository).save(tmp_path) / "tokenizer.json").read_bytes() == path.read_bytes()


@pytest.mark.parametrize("name", ["cl100k_base", "o200k_base"])
def test_tiktoken_encodings_give_tiktokens_ids(name):
    ours, own = real(name), tiktoken.get_encoding(name)
    assert ours.encode_batch(VARIED) == own.encode_ordinary_batch(VARIED)
    assert ours.encode("a<|endofprompt|>", allow_special=True) == own.encode("a<|endofprompt|>", allowed_special="all")
    assert [ours.decode([token]) for token in ours.encode("1234567")] == ["123", "456", "7"]


@pytest.mark.parametrize("name", reserved.MODELS)
def test_well_known_names(name):
    assert real(name).vocab_size == SIZES[name]
    assert "fox" in real(name).decode(real(name).encode("a red fox"))


def test_llama3_and_blt_presets():
    own = tiktoken.Encoding(
        "own", pat_str=NAMED["llama3"], mergeable_ranks=read_ranks(helpers.llama3_file()), special_tokens={}
    )
    texts = [*VARIED, " việc", "word " * 90_000]  # the last crosses where BLT's wrapper would cut
    blt = tok.load(helpers.llama3_file(), preset="blt")
    assert helpers.llama3().encode_batch(texts) == blt.encode_batch(texts) == own.encode_ordinary_batch(texts)
    assert helpers.llama3().special_tokens["<|eot_id|>"] == 128009
    names = {"fim_prefix": 2, "reserved_special_token_4": 4, "fim_end_fill": 253, "fim_suffix": 255}
    assert {name: blt.special_tokens[f"<|{name}|>"] - 128000 for name in names} == names
    assert (blt.vocab_size, blt.bos_id, blt.eos_id) == (128256, 128000, 128001)


def test_talkie_presets(tmp_path):
    (tmp_path / "vocab.txt").write_bytes(b"".join(helpers.llama3_file().read_bytes().splitlines(True)[:66000]))
    base = tok.load(tmp_path, preset="talkie")
    assert (base.vocab_size, base.eos_id, base.bos_id, base.pattern) == (65536, 65535, None, NAMED["o200k"])
    tok.convert(tmp_path / "vocab.txt", tmp_path / "chat", preset="talkie-chat")
    chat = tok.load(tmp_path / "chat")
    assert (chat.eos_id, chat.special_tokens["<|system|>"], chat.config.model_max_length) == (65536, 65539, 2048)
    assert chat.encode("<|user|>", allow_special=True) == [65537]


def test_sentencepiece_models(tmp_path):
    paths = [
        helpers.packaged("mistral_common", "data/tokenizer.model.v1"),
        helpers.hub_file("google-t5/t5-small", "spiece.model"),
    ]
    for path in [*paths, helpers.hub_file("FacebookAI/xlm-roberta-base", "sentencepiece.bpe.model")]:
        tok.convert(path, tmp_path, force=True)
        own, ours = sentencepiece.SentencePieceProcessor(model_file=str(path)), tok.load(tmp_path)
        assert ours.encode_batch(VARIED) == own.encode(VARIED)
        assert ours.decode(ours.encode("a red fox", eos=True)) == "a red fox</s>"
        assert (tmp_path / "tokenizer.model").read_bytes() == path.read_bytes()


def test_tekken():
    from mistral_common.tokens.tokenizers.tekken import Tekkenizer

    path = helpers.packaged("mistral_common", "data/tekken_240911.json")
    own, ours = Tekkenizer.from_file(path), tok.load(path)
    assert ours.encode_batch(VARIED, bos=True, eos=True) == [own.encode(text, bos=True, eos=True) for text in VARIED]
    assert (ours.vocab_size, ours.special_tokens["[INST]"]) == (own.n_words, 3)


def test_vocab_json_with_merges_txt(tmp_path):
    for name in ("vocab.json", "merges.txt"):
        data = helpers.hub_file("openai-community/gpt2", name).read_bytes()
        (tmp_path / name).write_bytes(data.replace(b"\n", b"\r\n"))
    for path in (tmp_path, tmp_path / "vocab.json", tmp_path / "merges.txt"):
        assert tok.load(path).encode_batch(VARIED) == real("gpt2").encode_batch(VARIED)
    assert tok.load(tmp_path).eos_id == 50256


def test_ceno_folder(tmp_path):
    (tmp_path / "vocab.json").write_text('{"A": 99}')
    config = {"tokenizer_class": "CENOCharLevelTokenizer", "vocab_size": 384, "eos_id": 0, "pad_id": 1}
    (tmp_path / "tokenizer_config.json").write_text(json.dumps(config))
    (tmp_path / "special_tokens_map.json").write_text('{"eos_token": {"content": "<stop>"}}')
    loaded = tok.load(tok.load(tmp_path).save(tmp_path / "again"))
    assert (loaded.vocab_size, loaded.encode("A\t", eos=True), loaded.config.eos_token) == (384, [65, 9, 0], "<stop>")


def test_word_level(tmp_path):
    model = {"type": "WordLevel", "vocab": {"[UNK]": 0, "red": 1}, "unk_token": "[UNK]"}
    (tmp_path / "any.name").write_text(
        json.dumps({"version": "1.0", "pre_tokenizer": {"type": "Whitespace"}, "model": model})
    )
    assert [(token.id, token.chars) for token in tok.load(tmp_path / "any.name").offsets("red fox")] == [
        (1, (0, 3)),
        (0, (4, 7)),
    ]


@pytest.mark.skipif(not IS_VERSION_1, reason="only tokenizers 1.x writes format 2.0")
def test_format_2_is_read_and_converted_to_format_1(tiny, tmp_path):
    tokenizers.Tokenizer.from_str(tiny.backend.data.decode()).save(tmp_path / "new.json")
    tok.convert(tmp_path / "new.json", tmp_path / "old", to="hf")
    assert json.loads((tmp_path / "old" / "tokenizer.json").read_text())["version"] == "1.0"
    assert tok.load(tmp_path / "old").encode_batch(VARIED) == tiny.encode_batch(VARIED)


def test_stored_truncation_and_padding_are_off():
    mini = real("sentence-transformers/all-MiniLM-L6-v2")
    assert [len(mini.encode("cat")), len(mini.encode("cat " * 1000))] == [1, 1000]
    assert codes(mini)["truncation"] == "warning"


def test_an_added_token_after_a_gap_keeps_its_id(tiny, tmp_path):
    path = edited(
        tiny,
        tmp_path / "gap.json",
        lambda spec: spec["added_tokens"].append({**spec["added_tokens"][0], "id": 1000, "content": "<x>"}),
    )
    assert tok.load(path).encode("<x>", allow_special=True) == [1000]
    assert {"id-gaps", "added-ids"} <= codes(path).keys()


def test_a_rank_file_rewritten_in_place_is_read_again(tmp_path):
    assert tok.load(write_ranks(tmp_path / "r", b"ab"), pattern="gpt2").encode("abc") == [256, 99]
    assert tok.load(write_ranks(tmp_path / "r", b"bc"), pattern="gpt2").encode("abc") == [97, 256]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (None, {}, "`pattern`"),
        (None, {"pattern": r"\w+"}, "must match every character"),
        (None, {"pattern": "gpt2", "special": {"<s>": 5}}, "cannot have id 5"),
        (None, {"pattern": "gpt2", "special": {"<s>": 10**9}}, "limit is 2,000,000"),
        (b"YQ== 0\n", {"pattern": "gpt2"}, "255 are missing"),
        (b"YQ== 0\nYg== 0\n", {"pattern": "gpt2"}, "Line 2 repeats"),
        (b'{"model": {"type": "BPE"}}', {}, "not laid out"),
        (b'{"model": ', {}, "not valid JSON"),
        (b"", {}, "not that of a tokenizer"),
        (b"hello", {}, "not that of a tokenizer"),
    ],
)
def test_bad_files_get_a_message(content, options, message, tmp_path):
    path = write_ranks(tmp_path / "file")
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(tok.TokError, match=message):
        tok.load(path, **options)


@pytest.fixture
def mock_hub():
    """Answers as the Hub does for a gated or an unknown repository, and records what was asked."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_response(403 if "gated" in self.path else 404)
            self.send_header("X-Error-Code", "GatedRepo" if "gated" in self.path else "RepoNotFound")
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", asked
        server.shutdown()


@pytest.mark.slow
def test_hub_failures_say_which(mock_hub):
    def error(name, endpoint=mock_hub[0]):
        return helpers.run(
            "encode", "-t", name, "--text", "a", ok=False, env=helpers.environment(HF_ENDPOINT=endpoint)
        ).stderr.decode()

    assert "Did you mean gpt2?" in error("gpt22")
    assert mock_hub[1] == []
    assert "is gated" in error("someone/gated")
    assert "unknown or private" in error("someone/absent")
    assert "cannot be reached" in error("someone/model", f"http://127.0.0.1:{helpers.free_port()}")


def test_a_folder_from_a_later_version_is_refused(tiny, tmp_path):
    record = tiny.save(tmp_path) / "training.json"
    record.write_text(json.dumps({**json.loads(record.read_text()), "version": 99}))
    with pytest.raises(tok.TokError, match="Upgrade Tok"):
        tok.load(tmp_path)


def test_an_open_tokenizer_takes_no_settings_of_a_rank_file(tiny, tmp_path):
    with pytest.raises(tok.TokError, match="are for rank files"):
        tok.convert(tiny, tmp_path, special={"<|tool|>": tiny.vocab_size})


def test_each_vocabulary_of_a_folder_takes_its_own_merges(tmp_path):
    vocab = json.dumps({**tok.train(["a"], 257, val_frac=0).backend.vocab, "ab": 257, "bc": 258})
    for name, text in {"vocab.json": vocab, "merges.txt": "a b", "encoder.json": vocab, "vocab.bpe": "b c"}.items():
        (tmp_path / name).write_text(text)
    assert 257 in tok.load(tmp_path / "vocab.json").encode("abc")
    assert 258 in tok.load(tmp_path / "encoder.json").encode("abc")


def test_a_folder_that_a_reserved_name_hides_gets_a_warning(tiny, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "bytes").mkdir()
    assert "Warning" not in helpers.cli("encode", "-t", "bytes", "--text", "a")[1]
    tiny.save(tmp_path / "bytes")
    with pytest.warns(tok.TokWarning, match=r"give \./bytes"):
        assert tok.load("bytes").vocab_size < tiny.vocab_size
    assert tok.load("./bytes").sha256 == tiny.sha256
