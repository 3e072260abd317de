"""Models' folders and their bare files. tests/oracle/test_folders.py compares each class with transformers."""

import json
import shutil
import warnings

import pytest
import sentencepiece

import tok
from tests import helpers
from tests.helpers import VARIED, codes, real
from tok.tokenizer.config import Config
from tok.tokenizer.tokenizer_json.alphabet import CHARACTERS

GPT2, BERT, T5 = "openai-community/gpt2", "google-bert/bert-base-uncased", "google-t5/t5-small"
XLM_R = "FacebookAI/xlm-roberta-base"
PAIR = "vocab.json merges.txt"


def folder_of(folder, repository, names, **side_files):
    for name in names.split():
        shutil.copyfile(helpers.hub_file(repository, name), folder / name)
    for stem, content in side_files.items():
        (folder / f"{stem}.json").write_text(json.dumps(content))
    return folder


@pytest.mark.parametrize(
    ("repository", "names", "settings", "ids"),
    [
        pytest.param(XLM_R, "sentencepiece.bpe.model config.json", {}, [18621, 5155], marks=pytest.mark.slow),
        ("albert/albert-base-v2", "spiece.model config.json", {"do_lower_case": True}, [254, 208]),
        (GPT2, PAIR, {"add_prefix_space": True}, [4599, 1110]),
        (GPT2, "tokenizer.json config.json", {"add_prefix_space": True}, [4599, 1110]),
        (BERT, "vocab.txt config.json", {}, [2204, 2154]),
        (BERT, "vocab.txt", {}, [2204, 2154]),
        ("google-bert/bert-base-cased", "vocab.txt", {}, [2750, 1285]),
        ("openai/whisper-tiny", PAIR, {"tokenizer_class": "WhisperTokenizer"}, [14649, 786]),
        ("facebook/wav2vec2-base-960h", "vocab.json", {}, [21, 3, 3, 3, 4, 3, 3, 3]),
    ],
)
def test_a_folder_gives_its_models_ids_and_keeps_them_when_saved(repository, names, settings, ids, tmp_path):
    loaded = tok.load(folder_of(tmp_path, repository, names, tokenizer_config=settings))
    again = tok.load(loaded.save(tmp_path / "saved"))
    assert loaded.encode("Good day") == again.encode("Good day") == ids
    assert again.config == loaded.config


def test_clips_pair_is_known_by_its_word_ends(tmp_path):
    tokens = [*CHARACTERS, *(f"{c}</w>" for c in CHARACTERS), "da", "day</w>", "<|startoftext|>", "<|endoftext|>"]
    (tmp_path / "vocab.json").write_text(json.dumps({token: i for i, token in enumerate(tokens)}))
    (tmp_path / "merges.txt").write_text("#version: 0.2\nd a\nda y</w>\n")
    clip = tok.load(tmp_path / "merges.txt")
    assert [(t.id, t.chars) for t in clip.offsets("A  Day", eos=True)] == [(353, (0, 1)), (513, (3, 6)), (515, (6, 6))]
    assert clip.decode(clip.encode("A  Day, é")) == "a day , é"
    assert [token.chars for token in clip.offsets_of_ids([353, 513])] == [(0, 1), (2, 5)]


def test_wav2vec2s_delimiter_stands_for_a_space(tmp_path):
    loaded = tok.load(folder_of(tmp_path, "facebook/wav2vec2-base-960h", "vocab.json"))
    assert [token.chars for token in loaded.offsets("A B C")] == [(at, at + 1) for at in range(5)]


@pytest.mark.parametrize("special", [True, False])
@pytest.mark.parametrize("names", [PAIR, "tokenizer.json"])
def test_a_token_that_only_the_settings_have(names, special, tmp_path):
    settings = {"added_tokens_decoder": {"50257": {"content": "zorbl", "special": special}}}
    loaded = tok.load(folder_of(tmp_path, GPT2, names, tokenizer_config=settings))
    assert loaded.encode("zorbl", allow_special=True) == [50257]
    assert (loaded.encode("zorbl") == [50257]) != special


def test_added_tokens_beside_a_sentencepiece_model(tmp_path):
    folder_of(tmp_path, T5, "spiece.model", added_tokens={"zorbl": 32000})
    assert tok.load(tmp_path).encode("Good zorbl") == [1804, 32000]


def test_added_ids_are_not_moved_in_silence(tiny, tmp_path):
    (tiny.save(tmp_path) / "added_tokens.json").write_text('{"zorbl": 2000}')
    with pytest.warns(tok.TokWarning, match="skip ids"):
        assert tok.load(tmp_path).encode("zorbl") == [2000]
    (tmp_path / "added_tokens.json").write_text('{"zorbl": 5}')
    with pytest.raises(tok.TokError, match=r"'zorbl' has id 5, and so has.*give .*tokenizer\.json"):
        tok.load(tmp_path)
    with pytest.warns(tok.TokWarning, match="read on its own"):
        assert tok.load(tmp_path / "tokenizer.json").vocab_size == tiny.vocab_size


@pytest.mark.parametrize(
    ("side_files", "reason"),
    [
        ({"tokenizer_config": {"tokenizer_class": "PegasusTokenizer"}}, "PegasusTokenizer"),
        ({"tokenizer_config": {"tokenizer_class": "PreTrainedTokenizerFast"}}, "reads tokenizer.json"),
        ({"config": {"model_type": "mbart"}}, "mbart"),
        ({"tokenizer_config": {"tokenizer_class": "BertTokenizer"}}, "reads vocab.txt"),
        ({"tokenizer_config": {"auto_map": {"AutoTokenizer": ["own.Own", None]}}}, "code of its own"),
        ({"tokenizer_config": {"sp_model_kwargs": {"enable_sampling": True}}}, "sp_model_kwargs"),
        ({"tokenizer_config": {"tokenizer_class": "AlbertTokenizer", "keep_accents": "no"}}, "keep_accents"),
    ],
)
def test_what_is_not_known_is_refused_and_the_bare_file_opens(side_files, reason, tmp_path):
    with pytest.raises(tok.TokError, match=reason) as refusal:
        tok.load(folder_of(tmp_path, T5, "spiece.model", **side_files))
    with pytest.warns(tok.TokWarning, match="read on its own.*give the folder"):
        assert tok.load(str(refusal.value).rpartition(" ")[2][:-1]).encode("Good day") == [1804, 239]


def test_a_saved_sentencepiece_model_stays_bare(tmp_path):
    saved = tok.load(helpers.hub_file(T5, "spiece.model")).save(tmp_path)
    (saved / "config.json").write_text('{"model_type": "xlm-roberta", "limit": Infinity}')
    with warnings.catch_warnings(action="error", category=tok.TokWarning):
        assert [tok.load(path).encode("Good day") for path in (saved, saved / "tokenizer.model")] == [[1804, 239]] * 2


@pytest.mark.parametrize("to", ["hf", "gpt2", "tiktoken"])
def test_a_conversion_wins_over_an_older_model_in_its_folder(to, tmp_path):
    new = tok.train(helpers.DOCUMENTS[:20], 300, pattern="gpt2", val_frac=0)
    tok.convert(new, folder_of(tmp_path, T5, "spiece.model"), to=to)
    assert tok.load(tmp_path).encode_batch(VARIED) == new.encode_batch(VARIED)


def test_converting_keeps_berts_roles(tmp_path):
    tok.convert(real("bert-base-uncased"), tmp_path, to="hf", rename={"[MASK]": "[GAP]"})
    settings = json.loads((tmp_path / "tokenizer_config.json").read_bytes())
    assert [settings[f"{role}_token"] for role in ("mask", "cls", "sep")] == ["[GAP]", "[CLS]", "[SEP]"]


def test_sentencepiece_becomes_a_tokenizer_json(tmp_path):
    path = helpers.packaged("mistral_common", "data/mistral_instruct_tokenizer_240323.model.v3")
    tok.convert(path, tmp_path, to="hf")
    texts = [*VARIED, "a </s><0x41> [REFERENCE_DOC_1]b"]
    own = sentencepiece.SentencePieceProcessor(model_file=str(path))
    assert tok.load(tmp_path / "tokenizer.json").encode_batch(texts) == own.encode(texts)


def test_a_sentencepiece_model_that_tokenizers_cannot_match_is_refused(tmp_path):
    options = {"vocab_size": 900, "hard_vocab_limit": False, "treat_whitespace_as_suffix": True, "minloglevel": 2}
    lines = iter(helpers.DOCUMENTS)
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=lines, model_prefix=tmp_path / "own", character_coverage=0.98, model_type="bpe", **options
    )
    with pytest.raises(tok.TokError, match=r"encode differently\. For example"):
        tok.convert(tmp_path / "own.model", tmp_path / "out", to="hf")


def test_a_rank_file_whose_last_token_is_empty(tmp_path):
    path = helpers.write_ranks(tmp_path / "multilingual.tiktoken", b"ab")
    path.write_bytes(path.read_bytes() + b"= 257\n")
    loaded = tok.load(path, pattern="gpt2", special={"<|endoftext|>": 258})
    assert (loaded.encode("abc", eos=True), loaded.token_bytes(257)) == ([256, 99, 258], b"")


def test_a_templates_markers_that_are_not_tokens(tiny):
    def with_template(marker):
        template = "{% for m in messages %}" + marker + "{{ m.content }}{{ eos_token }}{% endfor %}"
        return tok.Tokenizer(tiny.backend, Config(eos_token="<|endoftext|>", chat_template=template), "chat")

    for marker in ("<|im_start|>", "<start_of_turn>", "[INST]"):
        [found] = (f for f in tok.check(with_template(marker)).findings if f.code == "template-markers")
        assert f"own: {marker}." in found.message
    assert "template-markers" not in codes(with_template("User: "))


def test_an_export_never_takes_a_folders_other_ids_for_its_own(tiny, tmp_path):
    (folder := tmp_path / "model").mkdir()
    (folder / "tokenizer.json").write_bytes(tiny.backend.data)
    (folder / "added_tokens.json").write_text('{"zorbl": 900}')
    with pytest.warns(tok.TokWarning):
        bare = tok.load(folder / "tokenizer.json")
    with pytest.raises(tok.TokError, match="did not write"):
        tok.export(["a text"], bare, folder, val_frac=0)


def rank_folder(folder, name="tiktoken.model", **settings):
    helpers.write_ranks(folder / name, b"ab")
    added = {257: ("[BOS]", True), 258: ("[EOS]", True), 262: ("<think>", False)}
    decoder = {i: {"content": content, "special": special} for i, (content, special) in added.items()}
    stored = {"added_tokens_decoder": decoder, "bos_token": "[BOS]", "eos_token": "[EOS]", "chat_template": "x"}
    (folder / "tokenizer_config.json").write_text(json.dumps(stored | settings))
    return folder


@pytest.mark.parametrize("name", ["tiktoken.model", "tokenizer.model", "qwen.tiktoken"])
def test_a_rank_file_keeps_its_folders_added_tokens(name, tmp_path):
    for path in (rank_folder(tmp_path, name), tmp_path / name):
        loaded = tok.load(path, pattern="gpt2")
        assert loaded.special_tokens == {"[BOS]": 257, "[EOS]": 258}
        assert loaded.encode("ab<think>", bos=True, eos=True) == [257, 256, 262, 258]
        assert loaded.config.chat_template == "x"
    assert tok.load(loaded.save(tmp_path / "saved")).encode("<think>[EOS]", allow_special=True) == [262, 258]


def test_a_folders_added_tokens_rename_a_presets_slots(tmp_path):
    loaded = tok.load(rank_folder(tmp_path), preset="llama3")
    names = [loaded.id_to_token(i) for i in (257, 259, 262)]
    assert names == ["[BOS]", "<|reserved_special_token_0|>", "<think>"]
    assert (loaded.vocab_size, loaded.eos_id, loaded.pad_id) == (257 + 256, 258, 261)
    assert not loaded.config.settings


def test_ids_that_only_a_models_code_has_are_not_guessed(tmp_path):
    rank_folder(tmp_path, pad_token="[PAD]", auto_map={"AutoTokenizer": ["own.Tokenizer", None]})
    with pytest.raises(tok.TokError, match=r"ids of \[PAD\]"):
        tok.load(tmp_path, pattern="gpt2")
    assert tok.load(tmp_path, pattern="gpt2", special={"[PAD]": 300}).pad_id == 300
