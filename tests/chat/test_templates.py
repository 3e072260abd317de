import itertools
import json
import zipfile
from types import SimpleNamespace

import pytest

import tok
from tests.tokenizer.test_gguf import bpe_gguf
from tok.app.explore.token_data import of_chat
from tok.base import limits
from tok.chat.template import ChatTemplate
from tok.tokenizer.config import Config


def with_template(tokenizer, template):
    return tok.Tokenizer(tokenizer.backend, Config(eos_token="<|endoftext|>", chat_template=template), "chat")


def test_chat_tells_template_from_content_and_keeps_quoted_specials_plain(tiny):
    chatty = with_template(
        tiny, "{% for m in messages %}{{ m.role }}: {{ m.content | trim }}{{ eos_token }}{% endfor %}"
    )
    chat = of_chat(chatty, [{"role": "user", "content": " user <|endoftext|> "}], add_generation_prompt=False)
    assert [chat.text[start:end] for start, end in chat.message_spans] == ["user <|endoftext|>"]
    assert (chat.message_spans[0][0], chat.spans.ids.count(0), tiny.decode(chat.spans.ids)) == (6, 1, chat.text)


def test_a_template_cannot_reach_into_python(tiny):
    template = "{{ messages.__class__.__mro__[1].__subclasses__() }}"
    with pytest.raises(tok.TokError, match=r"failed: .*'__class__'.* is unsafe"):
        of_chat(with_template(tiny, template), [{"role": "user", "content": "hi"}], add_generation_prompt=True)


@pytest.mark.parametrize("inner_loop", ["for b in r", "for b in r if false"])
def test_an_endless_template_is_stopped_after_one_time_limit(inner_loop, tiny, monkeypatch):
    template = "{% set r = range(99999) %}{% for a in r %}{% " + inner_loop + " %}{% endfor %}{% endfor %}"
    seconds = itertools.count()  # This clock goes on by a second each time that it is read.
    monkeypatch.setattr("tok.chat.sandbox.time", SimpleNamespace(thread_time=lambda: next(seconds)))
    with pytest.raises(tok.TokError, match="failed: it ran for more than 2 seconds"):
        of_chat(with_template(tiny, template), [{"role": "user", "content": "hi"}], add_generation_prompt=True)
    assert next(seconds) < 3 * limits.TEMPLATE_SECONDS


@pytest.mark.parametrize(
    "expression",
    [
        "'a' * 10**9",
        "'a' | center(3000000000)",
        "'a'.ljust(3000000000)",
        "'a\\nb' | indent(3000000000)",
        "'\\t'.expandtabs(2000000000)",
        "'%3000000000s' % 'a'",
        "'%*s' | format(3000000000, 'a')",
        "'{:>3000000000}'.format('a')",
        "'{:{}}'.format('a', 3000000000)",
        "long | replace('a', long)",
        "long.replace('a', long)",
        "long.join(long)",
        "long.join(long | map('upper'))",
        "long | join(long)",
        "long.translate({97: long})",
        "long | wordwrap(1, wrapstring=long)",
        "[long] * 100000",
        "[[1]] | tojson(indent=3000000000)",
        "[1] | batch(3000000000, 0) | list",
        "1 | round(3000000000, 'ceil')",
        "9 ** (9 ** 9)",
        "(1).to_bytes(3000000000, 'big')",
    ],
)
def test_a_template_cannot_build_a_huge_value(expression, tiny):
    template = ChatTemplate.of(with_template(tiny, "{% set long = 'a' * 100000 %}{{ " + expression + " }}"))
    with pytest.raises(tok.TokError, match="failed: it builds"):
        template.run([])


@pytest.mark.parametrize("doubled", ["ns.value ~ ns.value", "ns.value + ns.value", "[ns.value, ns.value]"])
def test_a_template_cannot_double_a_value_for_ever(doubled, tiny, monkeypatch):
    monkeypatch.setattr("tok.base.limits.TEMPLATE_CHARACTERS", 100_000)
    loop = "{% set ns = namespace(value='a') %}{% for _ in range(40) %}{% set ns.value = " + doubled + " %}{% endfor %}"
    with pytest.raises(tok.TokError, match="failed: it builds"):
        ChatTemplate.of(with_template(tiny, loop + "{{ ns.value }}")).run([])


def test_a_conversation_with_tools_gets_the_template_for_them(tiny, tmp_path):
    plain, with_tools = "\nplain\n  \n", "  {% macro f() %}{{ tools[0] }}{% endmacro %}\n{{ f() }}\n\n"
    listed, files = tiny.save(tmp_path / "listed"), tiny.save(tmp_path / "files")
    named = [{"name": "tool_use", "template": with_tools}, {"name": "default", "template": plain}]
    (listed / "tokenizer_config.json").write_text(json.dumps({"chat_template": named}))
    (files / "chat_template.jinja").write_text(plain)
    (files / "additional_chat_templates").mkdir()
    (files / "additional_chat_templates" / "tool_use.jinja").write_text(with_tools)
    with zipfile.ZipFile(tmp_path / "files.zip", "w") as archive:
        for path in files.rglob("*"):
            archive.write(path, path.relative_to(tmp_path))
    gguf = bpe_gguf(tmp_path / "a.gguf", tiny, template=plain, tool_template=with_tools)
    for source in (listed, files, tmp_path / "files.zip", gguf, tok.load(files).save(tmp_path / "saved")):
        render = ChatTemplate.of(tok.load(source)).run
        assert (render([]), render([], tools=["search"])) == ("\nplain\n  ", "search\n")
