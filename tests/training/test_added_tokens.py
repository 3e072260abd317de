"""Added tokens that are not special, and the rule that no learned token spells an added one."""

import shutil
import subprocess

import pytest

import tok
from tests import helpers
from tests.helpers import DOCUMENTS
from tests.tokenizer.test_gguf import llama_cpp
from tok.tokenizer.io.formats.tiktoken_ranks import usage_lines

pytestmark = pytest.mark.filterwarnings("ignore::tok.TokWarning")

TEXT = "Hm.<think>\nSo <tool_call>it</tool_call>\n</think><think> <|im_end|> <thin नमस्ते 123"


@pytest.fixture(scope="module")
def with_tools():
    return tok.train(DOCUMENTS, 600, preset="chatml-tools", added_token=["<note>"], val_frac=0)


def test_an_added_token_is_matched_and_survives_skipping(with_tools):
    assert with_tools.encode("<think><note>") == [3, 9]
    ids = with_tools.encode(TEXT, allow_special=True)
    assert with_tools.decode(ids, skip_special=True) == TEXT.replace("<|im_end|>", "")


def test_the_scanner_trains_around_added_tokens_as_the_library_does():
    texts = [f"{text[:40]}<think>{text[40:]} </think></think>ann@exam<think>ple.org" for text in DOCUMENTS]
    options = {"preset": "chatml-tools", "val_frac": 0}
    scanned = tok.train(texts, 600, pattern="qwen35", **options)
    by_library = tok.train(texts, 600, pattern=f"(?:{scanned.pattern})", **options)
    assert scanned.backend.vocab == by_library.backend.vocab
    assert scanned.training["train"]["tokens"] == sum(map(len, scanned.encode_batch(texts)))


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::ResourceWarning")
def test_tiktoken_gives_its_ids_when_used_as_the_printed_lines_say(tiny, with_tools, tmp_path):
    for tokenizer in (tiny, with_tools):  # The second replaces the first, which no cache may bring back.
        tok.convert(tokenizer, tmp_path, to="tiktoken", force=True)
        names = {"text": TEXT}
        exec(usage_lines(tokenizer.backend, tmp_path), names)
        assert names["ids"] == tokenizer.encode(TEXT) == tok.load(tmp_path).encode(TEXT)
    assert (tok.load(tmp_path).special_tokens, tok.load(tmp_path).config) == (
        with_tools.special_tokens,
        with_tools.config,
    )


@pytest.mark.slow
def test_llama_cpp_gives_its_ids(with_tools, tmp_path):
    tok.convert(with_tools, tmp_path, to="gguf")
    assert tok.load(tmp_path).special_tokens == with_tools.special_tokens
    for allow in (False, True):
        expected = with_tools.encode(TEXT, allow_special=allow)
        assert llama_cpp(tmp_path / "tokenizer.gguf", TEXT, allow_special=allow) == expected


@pytest.mark.skipif(not shutil.which("llama-debug-template-parser"), reason="needs llama.cpp's programs on PATH")
def test_llama_cpp_finds_reasoning_and_tool_calls_in_the_template(with_tools, tmp_path):
    (tmp_path / "template.jinja").write_text(with_tools.config.chat_template)
    command = ["llama-debug-template-parser", tmp_path / "template.jinja"]

    def whole_analysis():
        """On a busy machine, the program may exit before its logging thread has written everything."""
        printed = subprocess.check_output(command, stderr=subprocess.STDOUT, text=True)
        return "per_call_end:" in printed and printed

    analysis = helpers.wait_for(whole_analysis)
    for fact in ("reasoning_start: '<think>", "per_call_start: '<tool_call>", "supports_parallel_calls: true"):
        assert fact in analysis


def test_extend_adds_them_before_it_learns(tiny):
    texts = [f"zyx<think>zyxwort {text}" for text in DOCUMENTS]
    new = tok.extend(tiny, texts, 30, added_token=["<think>"], special=["<|new|>"], val_frac=0)
    assert (new.encode("<think>"), new.vocab_size) == ([tiny.vocab_size], tiny.vocab_size + 32)
    assert not any(b"think" in token for token in new.backend.token_bytes[tiny.vocab_size + 1 :])
    assert tok.extend(tiny, added_token=["<think>"]).encode("<think>") == [tiny.vocab_size]


@pytest.mark.parametrize(
    ("names", "said"),
    [
        ([""], "empty"),
        (["<a>", "<a>"], "twice"),
        (["a"], "already"),
        (["<|endoftext|>"], "special"),
        (["<é>"], "decode"),
    ],
)
def test_bad_names_are_refused(names, said, tiny):
    with pytest.raises(tok.TokError, match=said):
        tok.train(DOCUMENTS, 300, added_token=names)
    with pytest.raises(tok.TokError, match=said):
        tok.extend(tiny, added_token=names)


@pytest.mark.parametrize("method", ["bpe", "superbpe", "parity"])
def test_no_learned_token_spells_a_special_token(method, tiny, tmp_path):
    names = ["zyx", " qux", "żółw", "Ġwub"]
    for group in "ab":
        (tmp_path / f"{group}.txt").write_text(f"zyx qux\nżółw wub\n{DOCUMENTS[0]}\n" * 20, encoding="utf-8")
    trained = tok.train(tmp_path, 330, special=names, method=method, val_frac=0)
    extended = tok.extend(tiny, tmp_path, 100, special=names, method=method, val_frac=0)
    for tokenizer in (trained, extended):
        for name in names:
            assert tokenizer.backend.token_bytes.count(name.encode()) == 1
        assert set(tokenizer.encode("zyx qux\nżółw wub")).isdisjoint(tokenizer.special_tokens.values())
